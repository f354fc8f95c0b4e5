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

impl Language {
    pub const ALL: [Self; 8] =
        [Self::Python, Self::Java, Self::JavaScript, Self::TypeScript, Self::Rust, Self::Go, Self::C, Self::Cpp];

    /// The name in files and code fences.
    pub fn id(self) -> &'static str {
        match self {
            Self::Python => "python",
            Self::Java => "java",
            Self::JavaScript => "javascript",
            Self::TypeScript => "typescript",
            Self::Rust => "rust",
            Self::Go => "go",
            Self::C => "c",
            Self::Cpp => "cpp",
        }
    }

    /// File extensions, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Python => &["py", "pyi"],
            Self::Java => &["java"],
            Self::JavaScript => &["js", "mjs", "cjs", "jsx"],
            Self::TypeScript => &["ts", "mts", "cts", "tsx"],
            Self::Rust => &["rs"],
            Self::Go => &["go"],
            Self::C => &["c", "h"],
            Self::Cpp => &["cpp", "cc", "cxx", "hpp", "hh", "hxx"],
        }
    }

    /// Reads a name, a fence tag or a file extension, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "python3" | "py3" => Some(Self::Python),
            "node" | "nodejs" => Some(Self::JavaScript),
            "golang" => Some(Self::Go),
            "c++" | "c/c++" => Some(Self::Cpp),
            name => Self::ALL.into_iter().find(|known| known.id() == name || known.extensions().contains(&name)),
        }
    }
}

/// The name in prose.
impl fmt::Display for Language {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Python => "Python",
            Self::Java => "Java",
            Self::JavaScript => "JavaScript",
            Self::TypeScript => "TypeScript",
            Self::Rust => "Rust",
            Self::Go => "Go",
            Self::C => "C",
            Self::Cpp => "C++",
        })
    }
}
