//! A qualified name in parts, so that an answer can be about just the part that was looked up.

use crate::{Kind, Reference, languages};

/// A module's or member's name in parts. In Go and JavaScript the first part is the whole import path.
pub(crate) struct Name<'r> {
    pub parts: Vec<&'r str>,
    separator: &'static str,
}

impl<'r> Name<'r> {
    pub fn of(reference: &'r Reference) -> Self {
        let dialect = languages::of(reference.language);
        let plain = || reference.name.split(dialect.separator).collect();
        Self { parts: dialect.split.map_or_else(plain, |split| split(reference)), separator: dialect.separator }
    }

    /// The first parts, joined.
    pub fn through(&self, depth: usize) -> String {
        let joined = self.parts[..depth.min(self.parts.len())].join(self.separator);
        if depth > 1 && self.parts.len() > 1 { joined.trim_start_matches("node:").to_owned() } else { joined }
    }

    /// The first parts, with the last of them replaced.
    pub fn ending_in(&self, depth: usize, last: &str) -> String {
        let mut parts = self.parts[..depth - 1].to_vec();
        parts.push(last);
        Name { parts, separator: self.separator }.through(depth)
    }

    /// What the first parts stand for, as far as their spelling and the reference tell.
    pub fn kind(&self, reference: &Reference, depth: usize) -> Kind {
        (languages::of(reference.language).kind)(self, depth).unwrap_or(reference.kind)
    }

    /// Whether the last of the first parts is spelt like a type.
    pub fn is_type(&self, depth: usize) -> bool {
        self.parts[depth.clamp(1, self.parts.len()) - 1].starts_with(char::is_uppercase)
    }
}
