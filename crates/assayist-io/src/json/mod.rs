//! JSON as Python writes it, kept as text so that big integers, `NaN` and `Infinity` pass through unchanged.

mod error;
mod lenient;
mod spans;

use std::borrow::Cow;
use std::io::Write;

use anyhow::Result;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub(crate) use error::{Error, excerpt};

/// One value, by its exact text.
#[derive(Debug, Clone, Copy)]
pub struct Json<'a>(&'a str);

impl<'a> Json<'a> {
    /// Checks that `text` is one value.
    pub fn new(text: &'a str) -> Result<Self> {
        Ok(spans::value(text)?)
    }

    /// For an object or a list, which is checked when it is taken apart.
    pub(crate) fn container(text: &'a str) -> Self {
        Self(text)
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    /// Reads the value as [`crate::rows::Row::parse`] does.
    pub fn parse<T: Deserialize<'a>>(self) -> Result<T> {
        Ok(T::deserialize(self)?)
    }

    pub fn fields(self) -> Result<Fields<'a>> {
        Ok(self.members()?)
    }

    pub fn items(self) -> Result<Vec<Json<'a>>> {
        Ok(self.elements()?)
    }

    /// The content, if this is a string.
    pub fn as_str(self) -> Option<Cow<'a, str>> {
        self.0.starts_with('"').then(|| spans::unquote(self.0).ok())?
    }

    /// The text without the line breaks and indentation of a pretty-printed file.
    pub fn one_line(self) -> Cow<'a, str> {
        if memchr::memchr2(b'\n', b'\r', self.0.as_bytes()).is_none() {
            return self.0.into();
        }
        let (mut line, mut in_string, mut escaped) = (String::new(), false, false);
        // No string holds a bare line feed, so every line's ends lie outside of strings. One may hold a carriage return.
        for letter in self.0.split('\n').flat_map(|part| part.trim_ascii().chars()) {
            match letter {
                '\r' if in_string => line.push_str("\\r"),
                '\r' => {}
                _ => line.push(letter),
            }
            in_string ^= letter == '"' && !escaped;
            escaped = letter == '\\' && !escaped;
        }
        line.into()
    }

    fn is_null(self) -> bool {
        self.0 == "null"
    }

    pub(crate) fn members(self) -> Result<Fields<'a>, Error> {
        if !self.0.starts_with('{') {
            return Err(self.unexpected("an object"));
        }
        let members = spans::members(self.0)?.into_iter().map(|(key, value)| Ok((spans::unquote(key)?, value)));
        members.collect::<Result<_, _>>().map(Fields)
    }

    fn elements(self) -> Result<Vec<Json<'a>>, Error> {
        if !self.0.starts_with('[') {
            return Err(self.unexpected("a list"));
        }
        spans::elements(self.0)
    }

    fn unexpected(self, wanted: &str) -> Error {
        Error::new(format!("expected {wanted}, found {}", excerpt(self.0)))
    }
}

/// Whether two names differ only in letter case and word separators, as `Task ID` and `task_id` do.
fn same_name(left: &str, right: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| !matches!(byte, b'_' | b'-' | b' ')).map(|byte| byte.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}

/// An object's members, in order. A key is found by its exact spelling, or else in any letter case.
#[derive(Debug, Clone, Default)]
pub struct Fields<'a>(Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Fields<'a> {
    fn position(&self, key: &str) -> Option<usize> {
        let names = || self.0.iter().map(|(name, _)| name.as_ref());
        names().position(|name| name == key).or_else(|| names().position(|name| same_name(name, key)))
    }

    /// `None` for a null too.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        Some(self.0[self.position(key)?].1).filter(|value| !value.is_null())
    }

    /// True for a null too.
    pub fn has(&self, key: &str) -> bool {
        self.position(key).is_some()
    }

    /// Reads the object as [`crate::rows::Row::parse`] does, without scanning it again.
    pub fn parse<T: Deserialize<'a>>(&self) -> Result<T> {
        Ok(T::deserialize(self.clone())?)
    }

    /// Reads one member, if it is there and not null.
    pub fn field<T: Deserialize<'a>>(&self, key: &str) -> Result<Option<T>> {
        self.get(key).map_or(Ok(None), |value| Ok(Option::deserialize(value).map_err(|error| error.in_field(key))?))
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(name, _)| !same_name(name, key));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Json<'a>)> {
        self.0.iter().map(|(key, value)| (key.as_ref(), *value))
    }

    /// Writes one line: these fields exactly as they were read, then those of `added`, which replace their namesakes.
    pub fn write_with(&self, out: &mut impl Write, added: &impl Serialize) -> Result<()> {
        let added = serde_json::to_string(added)?;
        let added: IndexMap<String, &RawValue> = serde_json::from_str(&added)?;
        let kept = self.iter().filter(|(key, _)| !added.keys().any(|name| same_name(name, key)));
        let members = kept
            .map(|(key, value)| (key, value.one_line()))
            .chain(added.iter().map(|(key, value)| (key.as_str(), value.get().into())));
        out.write_all(b"{")?;
        for (index, (key, value)) in members.enumerate() {
            let comma = if index == 0 { "" } else { "," };
            write!(out, "{comma}{}:{value}", serde_json::to_string(key)?)?;
        }
        Ok(out.write_all(b"}\n")?)
    }
}
