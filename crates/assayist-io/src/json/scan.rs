//! Checks JSON and finds where its values end, without building them.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::Visitor;

use super::Json;
use crate::limits::NESTING;
use crate::source::line_breaks;

#[derive(Debug)]
pub struct Error {
    message: String,
    /// How many lines into the text a fault of syntax lies.
    pub lines_in: u64,
}

impl Error {
    pub fn new(message: String) -> Self {
        Self { message, lines_in: 0 }
    }

    pub fn in_field(self, key: &str) -> Self {
        Self::new(format!("`{key}`: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl serde::de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::new(message.to_string())
    }
}

/// The start of `text`, fit for a message.
pub fn excerpt(text: &str) -> String {
    let start: String = text.chars().take_while(|letter| !letter.is_control()).take(40).collect();
    match (start.len(), text.len()) {
        (_, 0) => "nothing".to_owned(),
        (shown, all) if shown < all => format!("`{start}...`"),
        _ => format!("`{start}`"),
    }
}

/// The content of a string that the scanner has accepted.
pub fn unquote(quoted: &str) -> Result<Cow<'_, str>, Error> {
    /// As bytes, the half of a surrogate pair that a cut-off reply can end in is no error.
    struct Lossy;

    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes).into_owned(), str::to_owned))
        }
    }

    if !quoted.as_bytes().contains(&b'\\') {
        return Ok(quoted[1..quoted.len() - 1].into());
    }
    let content = serde_json::Deserializer::from_str(quoted).deserialize_bytes(Lossy);
    content.map(Cow::Owned).map_err(serde::de::Error::custom)
}

/// Where the plain text of a string ends. Most strings are too short to repay the start of a vector search.
#[inline]
pub fn string_stop(bytes: &[u8]) -> Option<usize> {
    let (near, far) = bytes.split_at(bytes.len().min(16));
    let in_far = || Some(near.len() + memchr::memchr3(b'"', b'\\', b'\n', far)?);
    near.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'\n')).or_else(in_far)
}

pub struct Scanner<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Scanner<'a> {
    /// Runs `scan`, which must use up `text`.
    pub fn whole<T>(text: &'a str, scan: impl FnOnce(&mut Self) -> Result<T, Error>) -> Result<T, Error> {
        let mut scanner = Self { text, at: 0, depth: 0 };
        let found = scan(&mut scanner)?;
        if scanner.next_byte().is_some() { Err(scanner.expected("the end")) } else { Ok(found) }
    }

    pub fn value(&mut self) -> Result<Json<'a>, Error> {
        let first = self.next_byte();
        let start = self.at;
        match first {
            Some(b'"') => self.string().map(drop)?,
            Some(b'{') => self.object(&mut |_, _| ())?,
            Some(b'[') => self.list(&mut |_| ())?,
            _ => self.word()?,
        }
        Ok(Json(&self.text[start..self.at]))
    }

    /// Hands each key, still in quotes, and its value to `member`.
    pub fn object(&mut self, member: &mut dyn FnMut(&'a str, Json<'a>)) -> Result<(), Error> {
        self.sequence(b'}', |scanner| {
            if scanner.next_byte() != Some(b'"') {
                return Err(scanner.expected("a key in double quotes"));
            }
            let key = scanner.string()?;
            if !scanner.take(b':') {
                return Err(scanner.expected("`:`"));
            }
            member(key, scanner.value()?);
            Ok(())
        })
    }

    pub fn list(&mut self, element: &mut dyn FnMut(Json<'a>)) -> Result<(), Error> {
        self.sequence(b']', |scanner| scanner.value().map(&mut *element))
    }

    fn sequence(&mut self, close: u8, mut part: impl FnMut(&mut Self) -> Result<(), Error>) -> Result<(), Error> {
        self.depth += 1;
        if self.depth > NESTING {
            return Err(self.fault(format!("lists and objects are nested over the limit of {NESTING} deep")));
        }
        self.at += 1;
        if !self.take(close) {
            part(self)?;
            while !self.take(close) {
                if !self.take(b',') {
                    return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
                }
                if self.next_byte() == Some(close) {
                    return Err(self.fault(format!("not valid JSON: remove the comma before `{}`", char::from(close))));
                }
                part(self)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn string(&mut self) -> Result<&'a str, Error> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        self.at += 1;
        while let Some(skip) = string_stop(&bytes[self.at..]) {
            self.at += skip;
            self.at += match &bytes[self.at..] {
                [b'"', ..] => {
                    self.at += 1;
                    return Ok(&self.text[start..self.at]);
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
                [b'\\', ..] => return Err(self.expected("an escape such as `\\n` or `\\\\`")),
                _ => break,
            };
        }
        Err(self.fault("not valid JSON: a string is not closed".to_owned()))
    }

    fn word(&mut self) -> Result<(), Error> {
        let rest = &self.text[self.at..];
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.');
        let word = &rest[..rest.bytes().take_while(in_word).count()];
        if !matches!(word, "true" | "false" | "null" | "NaN" | "Infinity" | "-Infinity") && !is_number(word) {
            return Err(self.expected("a value"));
        }
        self.at += word.len();
        Ok(())
    }

    /// Skips white space, and shows what follows it.
    fn next_byte(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                other => return other.copied(),
            }
        }
    }

    fn take(&mut self, byte: u8) -> bool {
        let found = self.next_byte() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, wanted: &str) -> Error {
        self.fault(format!("not valid JSON: expected {wanted}, found {}", excerpt(&self.text[self.at..])))
    }

    fn fault(&self, message: String) -> Error {
        Error { message, lines_in: line_breaks(&self.text.as_bytes()[..self.at]) }
    }
}

pub fn is_number(word: &str) -> bool {
    fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
        let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &bytes[count..])
    }
    let rest = match word.strip_prefix('-').unwrap_or(word).as_bytes() {
        [b'0', rest @ ..] => Some(rest),
        integer => after_digits(integer),
    };
    let rest = match rest {
        Some([b'.', fraction @ ..]) => after_digits(fraction),
        other => other,
    };
    let rest = match rest {
        Some([b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..]) => after_digits(power),
        other => other,
    };
    rest.is_some_and(<[u8]>::is_empty)
}
