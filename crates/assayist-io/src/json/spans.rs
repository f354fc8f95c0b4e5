//! Finds the text of a JSON value and of its parts. jiter checks the syntax, and no value is built.

use std::borrow::Cow;

use jiter::{Jiter, JiterResult};
use serde::Deserialize;

use super::{Error, Json};

/// jiter refuses a longer integer.
const MOST_DIGITS: usize = 4300;

pub fn value(text: &str) -> Result<Json<'_>, Error> {
    walk(text, |parser| next_value(parser, text))
}

pub fn elements(text: &str) -> Result<Vec<Json<'_>>, Error> {
    walk(text, |parser| {
        let mut elements = Vec::new();
        let mut next = parser.next_array()?;
        while next.is_some() {
            elements.push(next_value(parser, text)?);
            next = parser.array_step()?;
        }
        Ok(elements)
    })
}

/// Each key is still in its quotes.
pub fn members(text: &str) -> Result<Vec<(&str, Json<'_>)>, Error> {
    walk(text, |parser| {
        let (mut members, mut rest) = (Vec::with_capacity(16), text);
        let mut key_length = parser.next_object_bytes()?.map(<[u8]>::len);
        while let Some(length) = key_length {
            let key = &rest.trim_start_matches(|letter| letter != '"')[..length + 2];
            members.push((key, next_value(parser, text)?));
            rest = &text[parser.current_index()..];
            key_length = parser.next_key_bytes()?.map(<[u8]>::len);
        }
        Ok(members)
    })
}

fn next_value<'a>(parser: &mut Jiter, text: &'a str) -> JiterResult<Json<'a>> {
    let (first, start) = (parser.peek()?, parser.current_index());
    parser.known_skip(first)?;
    Ok(Json(&text[start..parser.current_index()]))
}

/// Runs `take`, which must use up `text`.
fn walk<T>(text: &str, take: impl Fn(&mut Jiter) -> JiterResult<T>) -> Result<T, Error> {
    let run = |bytes: &[u8]| {
        let mut parser = Jiter::new(bytes).with_allow_inf_nan();
        let found = take(&mut parser)?;
        parser.finish().map(|()| found)
    };
    run(text.as_bytes()).or_else(|_| run(&masked(text))).map_err(|error| Error::syntax(text, &error))
}

/// `text` with every value in the same place, but without what users' files hold and jiter refuses: half of a
/// surrogate pair, a bare tab or other control character in a string, and an integer of very many digits.
fn masked(text: &str) -> Vec<u8> {
    let mut bytes = text.replace("\\ud", "\\u0").replace("\\uD", "\\u0").into_bytes();
    for control in bytes.iter_mut().filter(|byte| **byte < b' ' && **byte != b'\n') {
        *control = if matches!(*control, b'\t' | b'\r') { b' ' } else { b'?' };
    }
    for digits in bytes.split_mut(|byte| !byte.is_ascii_digit()).filter(|digits| digits.len() > MOST_DIGITS) {
        digits[1] = b'e';
    }
    bytes
}

/// The content of a string whose syntax has been checked.
pub fn unquote(quoted: &str) -> Result<Cow<'_, str>, Error> {
    /// As bytes, the half of a surrogate pair that a cut-off reply can end in is no error.
    #[derive(Deserialize)]
    struct Content<'a>(#[serde(borrow)] Cow<'a, [u8]>);

    if !quoted.as_bytes().contains(&b'\\') {
        return Ok(quoted[1..quoted.len() - 1].into());
    }
    let Content(bytes) = serde_json::from_str(quoted).map_err(serde::de::Error::custom)?;
    let text = String::from_utf8(bytes.into_owned());
    Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()).into())
}
