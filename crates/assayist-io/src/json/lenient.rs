//! Fills our types from values as people and spreadsheets write them, where only one reading is possible.

use std::borrow::Cow;

use serde::de::value::{CowStrDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};

use super::{Error, Fields, Json, same_name};

impl<'a> Json<'a> {
    /// The text of a number or a truth value, whether or not it stands in quotes.
    fn bare(self) -> &'a str {
        self.0.trim_matches('"').trim()
    }

    fn strict(self) -> serde_json::Deserializer<serde_json::de::StrRead<'a>> {
        serde_json::Deserializer::from_str(self.0)
    }

    fn visit_number<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if let Ok(natural) = self.bare().parse() {
            visitor.visit_u64(natural)
        } else if let Ok(negative) = self.bare().parse() {
            visitor.visit_i64(negative)
        } else {
            visitor.visit_f64(self.bare().parse().map_err(|_| self.unexpected("a number"))?)
        }
    }

    /// A data frame writes the integers of a column with gaps as `3.0`.
    fn visit_integer<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        Self(self.bare().strip_suffix(".0").unwrap_or(self.0)).visit_number(visitor)
    }

    /// A table's cell holds a list or an object as JSON text.
    fn visit_cell<V: Visitor<'a>>(self, wanted: &str, visitor: V) -> Result<V::Value, Error> {
        let content = self.as_str().filter(|content| content.trim_start().starts_with(['[', '{']));
        let value: serde_json::Value =
            content.and_then(|content| serde_json::from_str(&content).ok()).ok_or_else(|| self.unexpected(wanted))?;
        value.deserialize_any(visitor).map_err(de::Error::custom)
    }
}

impl<'a> Fields<'a> {
    /// Drops the nulls, and respells each key that stands for one of `names`.
    fn for_struct(mut self, names: &'static [&'static str]) -> Self {
        self.0.retain(|(_, value)| !value.is_null());
        for index in 0..self.0.len() {
            let key = self.0[index].0.as_ref();
            if !names.contains(&key)
                && let Some(name) = names.iter().find(|name| same_name(name, key))
                && self.0.iter().all(|(other, _)| other != name)
            {
                self.0[index].0 = Cow::Borrowed(name);
            }
        }
        self
    }

    fn visit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(Members { rest: self.0.into_iter(), current: None })
    }
}

impl<'a> Deserializer<'a> for Fields<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.visit(visitor)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.for_struct(names).visit(visitor)
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct Members<'a> {
    rest: std::vec::IntoIter<(Cow<'a, str>, Json<'a>)>,
    current: Option<(Cow<'a, str>, Json<'a>)>,
}

impl<'a> MapAccess<'a> for Members<'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Error> {
        self.current = self.rest.next();
        self.current.as_ref().map(|(key, _)| seed.deserialize(CowStrDeserializer::new(key.clone()))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Error> {
        let (key, value) = self.current.take().ok_or_else(|| Error::new("a value without a key".to_owned()))?;
        seed.deserialize(value).map_err(|error| error.in_field(&key))
    }
}

impl<'a> IntoDeserializer<'a, Error> for Json<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! forward {
    ($target:ident: $($method:ident)*) => {$(
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            self.$target(visitor)
        }
    )*};
}

impl<'a> Deserializer<'a> for Json<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.as_bytes().first() {
            Some(b'"') => self.deserialize_str(visitor),
            Some(b'{') => self.deserialize_map(visitor),
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b't' | b'f') => self.deserialize_bool(visitor),
            Some(b'n') => visitor.visit_unit(),
            _ => self.visit_number(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let one_of = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(self.bare()));
        let truth = one_of(["true", "1", "1.0", "yes"]);
        if truth || one_of(["false", "0", "0.0", "no"]) {
            visitor.visit_bool(truth)
        } else {
            Err(self.unexpected("true or false"))
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let is_number = self.0.ends_with(|last: char| last.is_ascii_digit());
        if is_number {
            return visitor.visit_borrowed_str(self.0);
        }
        match self.as_str().ok_or_else(|| self.unexpected("text"))? {
            Cow::Borrowed(text) => visitor.visit_borrowed_str(text),
            Cow::Owned(text) => visitor.visit_string(text),
        }
    }

    /// A data frame writes a gap as `NaN`.
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.is_null() || self.0 == "NaN" { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.starts_with('"') {
            return self.visit_cell("a list", visitor);
        }
        SeqDeserializer::new(self.elements()?.into_iter()).deserialize_any(visitor)
    }

    fn deserialize_map<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.0.starts_with('"') { self.visit_cell("an object", visitor) } else { self.members()?.visit(visitor) }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.0.starts_with('"') {
            return self.visit_cell("an object", visitor);
        }
        self.members()?.for_struct(names).visit(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Some(given) = self.as_str() else {
            return self.strict().deserialize_enum(name, variants, visitor).map_err(de::Error::custom);
        };
        let known = variants.iter().find(|variant| **variant == given);
        let known = known.or_else(|| variants.iter().find(|variant| same_name(variant, &given)));
        visitor.visit_enum(CowStrDeserializer::new(known.map_or(given, |variant| Cow::Borrowed(*variant))))
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value, Error> {
        // `RawValue` asks under a name that only serde_json knows.
        if name.starts_with('$') {
            return self.strict().deserialize_newtype_struct(name, visitor).map_err(de::Error::custom);
        }
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward!(deserialize_str: deserialize_string deserialize_identifier);
    forward!(visit_number: deserialize_f32 deserialize_f64);
    forward!(visit_integer: deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    forward!(visit_integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);

    serde::forward_to_deserialize_any! { <W: Visitor<'a>> char bytes byte_buf unit unit_struct tuple tuple_struct }
}
