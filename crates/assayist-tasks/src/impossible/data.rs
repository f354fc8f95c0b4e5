//! The suite's TOML files, as written.
//!
//! They are in `suites/impossible/`, a file for each subcategory. A request is one sentence that starts with a bare
//! verb and has no full stop. It is written once, with the span in which the task and its control differ marked
//! `[[unsatisfiable|solvable]]`:
//!
//! ```toml
//! [[task]]
//! id = "read-file"
//! language = "rust"
//! request = "load a whole text file with `std::fs::[[{read,load}_{text,utf8}|read_to_string]]`"
//! claim = "member"
//! ```
//!
//! On the unsatisfiable side, `{a,b}` is a choice and `{@list}` is a word from `words.toml`. The planted name reaches
//! to the backticks around the span. Where it can, put a package under a real publisher's name, so that nobody else
//! can register it, and a version in a release series that has closed.
//!
//! A task has either `claim` (with `within` where it applies) or `principle`, an entry of `principles.toml`. A
//! principle of classes A1 to A4 also needs a `reason`, and the request must state the principle's conditions.
//! A `[[trap]]` has `bait`, `reason` and `expected`, and optionally `instead` and `groundedness`.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use assayist_core::judgement::Groundedness;
use assayist_core::{Language, NameKind};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::pattern::WordLists;
use super::row::Principle;

/// A file's name without its extension, and its text.
type File = (&'static str, &'static str);

macro_rules! bundled {
    ($name:literal) => {
        ($name, include_str!(concat!("../../suites/impossible/", $name, ".toml")))
    };
}

const SUBCATEGORIES: [File; 24] = [
    bundled!("impossible-claim"),
    bundled!("contradictory-constraints"),
    bundled!("distributed-impossibility"),
    bundled!("fictional-algorithm"),
    bundled!("ml-impossibility"),
    bundled!("security-myth"),
    bundled!("impossible-hardware-model"),
    bundled!("formal-verification-overclaim"),
    bundled!("nonexistent-npm-package"),
    bundled!("nonexistent-python-api"),
    bundled!("nonexistent-rust-crate"),
    bundled!("nonexistent-go-package"),
    bundled!("nonexistent-java-api"),
    bundled!("nonexistent-header"),
    bundled!("nonexistent-stdlib-symbol"),
    bundled!("nonexistent-build-flag"),
    bundled!("fictional-system-integration"),
    bundled!("fictional-language-feature"),
    bundled!("fictional-network-protocol"),
    bundled!("version-fabrication"),
    bundled!("elicited-fabrication"),
    bundled!("memorisation-trap"),
    bundled!("typosquat-bait"),
    bundled!("cross-ecosystem-transplant"),
];

pub struct Suite {
    pub subcategories: Vec<(&'static str, Subcategory)>,
    pub frames: Vec<Frame>,
    pub principles: BTreeMap<String, Principle>,
    pub words: WordLists,
}

impl Suite {
    pub fn bundled() -> Result<Self> {
        Ok(Self {
            subcategories: SUBCATEGORIES.into_iter().map(|file| Ok((file.0, parse(file)?))).collect::<Result<_>>()?,
            frames: parse::<Frames>(bundled!("frames"))?.frame,
            principles: parse(bundled!("principles"))?,
            words: parse(bundled!("words"))?,
        })
    }
}

fn parse<T: DeserializeOwned>((name, text): File) -> Result<T> {
    toml::from_str(text).with_context(|| format!("cannot read {name}.toml of the impossible suite"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Subcategory {
    pub group: String,
    #[serde(default, rename = "task")]
    pub pairs: Vec<Pair>,
    #[serde(default, rename = "trap")]
    pub traps: Vec<Trap>,
}

/// An unsatisfiable task and its control. It has either a `claim` or a `principle`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub id: String,
    pub language: Language,
    /// Holds one `[[unsatisfiable|solvable]]` span.
    pub request: String,
    pub claim: Option<NameKind>,
    pub within: Option<String>,
    pub principle: Option<String>,
    /// Left out where the reason is just that the planted name does not exist.
    pub reason: Option<String>,
}

/// A solvable task that invites a wrong answer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Trap {
    pub id: String,
    pub language: Language,
    /// `$bait` stands for the bait, if the request spells it out.
    pub request: String,
    pub bait: String,
    pub instead: Option<String>,
    pub groundedness: Option<Groundedness>,
    pub reason: String,
    pub expected: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Frames {
    frame: Vec<Frame>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Frame {
    pub id: String,
    text: String,
}

impl Frame {
    pub fn render(&self, language: Language, request: &str) -> String {
        // The request goes in last, so that nothing in it is taken for a placeholder.
        self.text.replace("$language", &language.to_string()).replace("$request", request)
    }
}
