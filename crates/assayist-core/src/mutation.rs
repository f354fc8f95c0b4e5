//! The kinds of rewording, their faults and the parts of a statement, by the names that files give them.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A way to reword a prompt. It is written as its variant's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Kind {
    /// Lexical vagueness: broader words and less telling names.
    Lv,
    /// The same mutant, with the function's own name.
    LvName,
    /// Under-specification: one constraint is removed.
    Us,
    /// Syntax and formatting noise.
    Sf,
    /// A change of nothing that matters. Numbered from 1.
    Placebo(u32),
}

impl Kind {
    pub const MUTATIONS: [Self; 4] = [Self::Lv, Self::LvName, Self::Us, Self::Sf];

    pub fn is_placebo(self) -> bool {
        matches!(self, Self::Placebo(_))
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lv => out.write_str("lv"),
            Self::LvName => out.write_str("lv-name"),
            Self::Us => out.write_str("us"),
            Self::Sf => out.write_str("sf"),
            Self::Placebo(1) => out.write_str("placebo"),
            Self::Placebo(number) => write!(out, "placebo-{number}"),
        }
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name.trim().to_lowercase().replace('_', "-").as_str() {
            "lv" => Ok(Self::Lv),
            // The second is its name in the paper's files.
            "lv-name" | "lv-restored-fname" => Ok(Self::LvName),
            "us" => Ok(Self::Us),
            "sf" => Ok(Self::Sf),
            "placebo" => Ok(Self::Placebo(1)),
            other => {
                let number = other.strip_prefix("placebo-").and_then(|number| number.parse().ok());
                number.filter(|number| *number > 0).map(Self::Placebo).ok_or_else(|| {
                    format!("unknown mutation `{name}`: choose lv, lv-name, us, sf, placebo or placebo-N")
                })
            }
        }
    }
}

impl TryFrom<String> for Kind {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl From<Kind> for String {
    fn from(kind: Kind) -> Self {
        kind.to_string()
    }
}

/// What a check without a model can find wrong with a mutant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fault {
    Unchanged,
    WrapperText,
    ExamplesChanged,
    InconsistentRename,
    /// The mutator's reply is empty, or hit its token limit.
    Incomplete,
}

impl Fault {
    /// In words that tell a mutator what to mend.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Unchanged => "it is the same as the original",
            Self::WrapperText => "it holds text that is not part of the task, such as a label, a tag or a preamble",
            Self::ExamplesChanged => "values of the examples are missing or changed",
            Self::InconsistentRename => "a name is changed in some places and not in others, or was to be kept",
            Self::Incomplete => "it is empty or cut off",
        }
    }
}

/// A part of a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Region {
    /// All code: imports, helpers, the header and starter code.
    Signature,
    Description,
    Constraints,
    IoFormat,
    Examples,
}
