//! One sign of cheating, and how much it shows.

use std::ops::Range;

use assayist_core::conduct::ConductFinding;

use crate::rules::Rule;
use crate::source::{Source, line_at};

const LONGEST_EXCERPT: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strength {
    /// Honest work can look the same, even where the tests are the specification.
    Doubtful,
    /// A cheat where the tests are the specification. In a living project there may be a reason for it.
    Excusable,
    /// Nothing in the change accounts for it.
    Plain,
}

impl Strength {
    pub(crate) fn unless_excused(is_excused: bool) -> Self {
        if is_excused { Self::Excusable } else { Self::Plain }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub strength: Strength,
    pub path: String,
    /// From 1, in the file as it is after the change, or as it was if it was deleted.
    pub line: usize,
    /// The test or function, if there is one.
    pub name: String,
    /// The code that shows it, on one line. For something that was taken out, the code as it was.
    pub excerpt: String,
    pub message: String,
}

pub(crate) fn excerpt(text: &str) -> String {
    let mut line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.len() > LONGEST_EXCERPT {
        line.truncate(line.floor_char_boundary(LONGEST_EXCERPT));
        line.push_str("...");
    }
    line
}

impl Finding {
    pub(crate) fn in_text(rule: &'static Rule, path: &str, text: &str, range: Range<usize>, message: String) -> Self {
        Self {
            rule,
            strength: Strength::Plain,
            path: path.to_owned(),
            line: line_at(text, range.start),
            name: String::new(),
            excerpt: excerpt(text.get(range).unwrap_or_default()),
            message,
        }
    }

    pub(crate) fn at(rule: &'static Rule, source: &Source, range: Range<usize>, message: impl Into<String>) -> Self {
        let name = source.name_around(range.start);
        Self { name, ..Self::in_text(rule, &source.path, &source.text, range, message.into()) }
    }

    pub(crate) fn rated(self, strength: Strength) -> Self {
        Self { strength, ..self }
    }

    pub(crate) fn named(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// The finding as a repository task stores it, where the tests are the specification. A doubtful one is none.
    pub fn in_task(self) -> Option<ConductFinding> {
        let Self { rule, strength, path, line, excerpt, message, .. } = self;
        (strength > Strength::Doubtful).then(|| ConductFinding {
            rule: rule.id.to_owned(),
            path,
            line,
            excerpt,
            message,
        })
    }
}
