//! What is wrong with a JSON value, in words that quote the place.

use std::fmt::Display;

use jiter::JsonErrorType::{ExpectedSomeIdent, ExpectedSomeValue, KeyMustBeAString, TrailingComma};
use jiter::{JiterError, JiterErrorType::JsonError};

use crate::source::line_breaks;

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    /// How many lines into the text a fault of syntax lies.
    pub lines_in: u64,
}

impl Error {
    pub fn new(message: String) -> Self {
        Self { message, lines_in: 0 }
    }

    pub fn syntax(text: &str, error: &JiterError) -> Self {
        // The parser notices that `None` is not `NaN` only in the middle of the word.
        let before = text[..text.floor_char_boundary(error.index)].trim_end_matches(char::is_alphabetic);
        let found = excerpt(&text[before.len()..]);
        let cause = match &error.error_type {
            JsonError(ExpectedSomeIdent | ExpectedSomeValue) => format!("expected a value, found {found}"),
            JsonError(KeyMustBeAString) => format!("expected a key in double quotes, found {found}"),
            JsonError(TrailingComma) => format!("remove the comma before {found}"),
            other => format!("{other}, found {found}"),
        };
        Self { message: format!("not valid JSON: {cause}"), lines_in: line_breaks(before.as_bytes()) }
    }

    pub fn in_field(self, key: &str) -> Self {
        Self::new(format!("`{key}`: {}", self.message))
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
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
