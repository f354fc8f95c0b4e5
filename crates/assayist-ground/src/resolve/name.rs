use assayist_core::Language;

use crate::{Kind, Reference};

/// A module's or member's name in parts. In Go and JavaScript the first part is the whole import path.
pub(super) struct Name<'r> {
    pub parts: Vec<&'r str>,
    separator: &'static str,
}

impl<'r> Name<'r> {
    pub fn of(reference: &'r Reference) -> Self {
        let name = reference.name.as_str();
        let with_members =
            |module: &'r str, rest: &'r str| [module].into_iter().chain(rest.split('.').skip(1)).collect();
        let (parts, separator) = match reference.language {
            Language::Rust | Language::C | Language::Cpp => (name.split("::").collect(), "::"),
            Language::Python | Language::Java => (name.split('.').collect(), "."),
            _ if reference.kind == Kind::Module => (vec![name], "."),
            Language::Go => {
                // An import path may hold dots too, but exported names start with a capital.
                let last = name.rfind('/').unwrap_or(0);
                let mut dots = name.match_indices('.').map(|(at, _)| at).filter(|&at| at > last);
                let exported = dots.clone().find(|&at| name[at + 1..].starts_with(char::is_uppercase));
                let (path, rest) = name.split_at(exported.or_else(|| dots.next_back()).unwrap_or(name.len()));
                (with_members(path, rest), ".")
            }
            Language::JavaScript | Language::TypeScript => {
                let specifier = reference.within.as_deref().unwrap_or_default();
                match name.strip_prefix(specifier.trim_start_matches("node:")).filter(|rest| rest.starts_with('.')) {
                    Some(rest) => (with_members(specifier, rest), "."),
                    None => (name.split('.').collect(), "."),
                }
            }
        };
        Self { parts, separator }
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
        let is_type = self.parts[depth.clamp(1, self.parts.len()) - 1].starts_with(char::is_uppercase);
        match reference.language {
            Language::C => Kind::Member,
            _ if depth <= 1 => Kind::Module,
            Language::Java if is_type => Kind::Member,
            Language::Rust if is_type || (depth > 2 && depth == self.parts.len()) => Kind::Member,
            _ => reference.kind,
        }
    }
}
