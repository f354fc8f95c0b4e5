//! A regular expression that can stand in a table. It is compiled on first use, and knows ASCII classes only.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

pub struct Pattern {
    source: &'static str,
    compiled: OnceLock<Regex>,
}

pub const fn pattern(source: &'static str) -> Pattern {
    Pattern { source, compiled: OnceLock::new() }
}

/// For a language that has no such thing.
pub const fn never() -> Pattern {
    pattern(r"\b\B")
}

impl Pattern {
    fn regex(&self) -> &Regex {
        let compile =
            || RegexBuilder::new(self.source).unicode(false).build().expect("the pattern is a valid constant");
        self.compiled.get_or_init(compile)
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.regex().is_match(text.as_bytes())
    }

    pub fn ranges(&self, text: &str) -> Vec<Range<usize>> {
        let found = self.regex().find_iter(text.as_bytes());
        found.map(|found| text.floor_char_boundary(found.start())..text.ceil_char_boundary(found.end())).collect()
    }

    pub fn all<'a>(&self, text: &'a str) -> Vec<&'a str> {
        self.ranges(text).into_iter().map(|range| &text[range]).collect()
    }

    pub fn replace(&self, text: &str, with: &str) -> String {
        String::from_utf8_lossy(&self.regex().replace_all(text.as_bytes(), with.as_bytes())).into_owned()
    }
}
