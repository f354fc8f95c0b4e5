//! Follows a qualified name through nested scopes, be they a table's or a package's.

use crate::names;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Found {
    /// It exists, and its own members can be looked up in the scope of this name.
    Scope(String),
    /// It exists. Its members are not known.
    Leaf,
    Missing,
    /// It was not seen, but the scope may have members that we cannot see.
    Unsure,
}

impl Found {
    /// The first hit among the places to look. Without one, any doubt stands.
    pub fn first_of(answers: impl IntoIterator<Item = Self>) -> Self {
        let mut without_hit = Self::Missing;
        for answer in answers {
            match answer {
                Self::Missing => {}
                Self::Unsure => without_hit = Self::Unsure,
                hit => return hit,
            }
        }
        without_hit
    }
}

pub(crate) trait Namespace: Send + Sync {
    /// The outermost scope is the empty string.
    fn find(&self, scope: &str, name: &str) -> Found;

    /// What a scope offers, for suggestions.
    fn names(&self, scope: &str) -> Vec<String>;
}

/// How far a path could be followed.
pub(crate) struct Walk {
    /// The answer for the last part that was looked up.
    pub found: Found,
    /// How many parts were looked up.
    pub depth: usize,
    /// Where the last of them was.
    pub scope: String,
}

impl Walk {
    pub fn along(namespace: &dyn Namespace, path: &[&str]) -> Self {
        let mut walk = Self { found: Found::Scope(String::new()), depth: 0, scope: String::new() };
        for part in path {
            let Found::Scope(scope) = walk.found else { break };
            walk = Self { found: namespace.find(&scope, part), depth: walk.depth + 1, scope };
        }
        walk
    }

    pub fn suggestion(&self, namespace: &dyn Namespace, path: &[&str]) -> Option<String> {
        names::nearest(path[self.depth - 1], namespace.names(&self.scope))
    }
}
