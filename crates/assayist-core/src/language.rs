//! The languages that can be graded and analysed, with their names and file extensions in one table.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A programming language that can be graded and analysed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Python,
    Java,
    JavaScript,
    TypeScript,
    Rust,
    Go,
    C,
    Cpp,
}

struct Spelling {
    id: &'static str,
    in_prose: &'static str,
    /// Other tags that code fences use.
    aliases: &'static [&'static str],
    extensions: &'static [&'static str],
    line_comment: &'static str,
}

impl Language {
    pub const ALL: [Self; 8] =
        [Self::Python, Self::Java, Self::JavaScript, Self::TypeScript, Self::Rust, Self::Go, Self::C, Self::Cpp];

    fn spelling(self) -> Spelling {
        let row = |id, in_prose, aliases, extensions, line_comment| Spelling {
            id,
            in_prose,
            aliases,
            extensions,
            line_comment,
        };
        match self {
            Self::Python => row("python", "Python", &["python3", "py3"][..], &["py", "pyi"][..], "#"),
            Self::Java => row("java", "Java", &[], &["java"], "//"),
            Self::JavaScript => {
                row("javascript", "JavaScript", &["node", "nodejs"], &["js", "mjs", "cjs", "jsx"], "//")
            }
            Self::TypeScript => row("typescript", "TypeScript", &[], &["ts", "mts", "cts", "tsx"], "//"),
            Self::Rust => row("rust", "Rust", &[], &["rs"], "//"),
            Self::Go => row("go", "Go", &["golang"], &["go"], "//"),
            Self::C => row("c", "C", &[], &["c", "h"], "//"),
            Self::Cpp => row("cpp", "C++", &["c++", "c/c++"], &["cpp", "cc", "cxx", "hpp", "hh", "hxx"], "//"),
        }
    }

    /// The name in files and code fences.
    pub fn id(self) -> &'static str {
        self.spelling().id
    }

    /// File extensions, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        self.spelling().extensions
    }

    /// What starts a comment that runs to the end of its line.
    pub fn line_comment(self) -> &'static str {
        self.spelling().line_comment
    }

    /// Reads a name, a fence tag or a file extension, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        let name = name.trim().to_ascii_lowercase();
        Self::ALL.into_iter().find(|known| {
            let Spelling { id, aliases, extensions, .. } = known.spelling();
            id == name || aliases.contains(&name.as_str()) || extensions.contains(&name.as_str())
        })
    }
}

/// The name in prose.
impl fmt::Display for Language {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.spelling().in_prose)
    }
}
