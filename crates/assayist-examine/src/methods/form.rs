//! The form that methods must have, as data, and the check of a method against it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use assayist_core::Language;
use assayist_core::attempt::RuleCheck;
use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const SPRING_BOOT: &str = "spring-boot";
/// The rule that every form has, since it comes from the prompt's layout.
const LAYOUT_RULE: &str = "layout";

/// What a model is told about the shape of its code, and how that is checked.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Specification {
    #[schemars(with = "String")]
    pub language: Language,
    /// The name of each problem's method, with `{n}` for the problem's number.
    pub entry: String,
    /// The part of the prompt that describes the form. `{entry}` is the method's name.
    pub instructions: String,
    /// Where an agent is told to put its files.
    #[serde(default = "default_folder")]
    pub folder: String,
    /// The qualified name of the DTO that methods return. With one they are served by Spring Boot; else they are called.
    pub dto: Option<String>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<Rule>,
}

fn default_folder() -> String {
    "solutions".to_owned()
}

/// Regular expressions over code whose comments and strings are blanked. `{entry}` matches a method's name.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub scope: Scope,
    /// Must match somewhere in the scope.
    pub require: Option<String>,
    /// Must match nowhere in it.
    pub forbid: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The file that has the method.
    File,
    /// The annotations and the header of its class.
    Class,
    /// The method's annotations, modifiers, result, name and parameters.
    Signature,
    Body,
}

/// How the methods are arranged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Many methods in one class
    Batch,
    /// One class for each problem
    Single,
}

impl Layout {
    pub fn id(self) -> &'static str {
        match self {
            Self::Batch => "batch",
            Self::Single => "single",
        }
    }
}

impl Specification {
    pub fn bundled(name: &str) -> Result<Self> {
        if name == SPRING_BOOT {
            return Ok(toml::from_str(include_str!("forms/spring-boot.toml"))?);
        }
        let mut forms: BTreeMap<Language, Self> = toml::from_str(include_str!("forms/function.toml"))?;
        Language::from_name(name).and_then(|language| forms.remove(&language)).with_context(|| {
            let languages = Language::ALL.map(Language::id).join(", ");
            format!("`{name}` is not a form; choose {languages}, {SPRING_BOOT}, or a file that ends in .toml")
        })
    }

    /// The Spring Boot form for a project that has its own DTO, and was told to use packages that we do not know.
    pub(super) fn spring_boot_with(dto: &str) -> Result<Self> {
        let mut specification = Self::bundled(SPRING_BOOT)?;
        let package = |dto: &str| regex::escape(dto.rsplit_once('.').map_or(dto, |(package, _)| package));
        let ours = package(&specification.dto.replace(dto.to_owned()).unwrap_or_default());
        specification.rules.retain(|rule| rule.id != "package");
        for pattern in specification.rules.iter_mut().flat_map(|rule| &mut rule.require) {
            *pattern = pattern.replace(&ours, &package(dto));
        }
        Ok(specification)
    }
}

/// A specification that has been checked, with its rules ready to use.
#[derive(Debug)]
pub struct Form {
    pub specification: Specification,
    /// Matches the name of any problem's method.
    pub(super) any_entry: Regex,
    /// CPU seconds for each method. `None` leaves them unrun.
    pub(super) ceiling: Option<f64>,
    /// What each rule requires and forbids.
    patterns: Vec<[Option<Regex>; 2]>,
}

impl Form {
    pub fn new(specification: Specification, ceiling: Option<f64>) -> Result<Self> {
        let Specification { language, entry, dto, rules, .. } = &specification;
        let is_name = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        ensure!(
            entry.matches("{n}").count() == 1 && is_name(&entry.replace("{n}", "1")),
            "`entry` must be a name with {{n}} in it, such as Question{{n}}"
        );
        if let Some(dto) = dto {
            ensure!(*language == Language::Java, "a form with a `dto` is served by Spring Boot, so it must be in Java");
            ensure!(dto.contains('.') && dto.split('.').all(is_name), "`dto` must be a class's name with its package");
        }
        let entry = entry.replace("{n}", "[0-9]+");
        let mut ids = BTreeSet::from([LAYOUT_RULE]);
        let mut patterns = Vec::new();
        for Rule { id, require, forbid, .. } in rules {
            ensure!(ids.insert(id), "there is already a rule named `{id}`");
            ensure!(require.is_some() || forbid.is_some(), "the rule `{id}` needs `require` or `forbid`");
            let compile = |source: &Option<String>| {
                let built = source
                    .as_ref()
                    .map(|source| RegexBuilder::new(&source.replace("{entry}", &entry)).multi_line(true).build());
                built.transpose().with_context(|| format!("the rule `{id}` is not a regular expression"))
            };
            patterns.push([compile(require)?, compile(forbid)?]);
        }
        Ok(Self { any_entry: Regex::new(&format!(r"(?-u:\b){entry}(?-u:\b)"))?, ceiling, patterns, specification })
    }

    pub fn language(&self) -> Language {
        self.specification.language
    }

    pub fn entry(&self, number: impl ToString) -> String {
        self.specification.entry.replace("{n}", &number.to_string())
    }

    /// The problem whose method has this name.
    pub(super) fn number_in(&self, name: &str) -> Option<u64> {
        let (before, after) = self.specification.entry.split_once("{n}")?;
        name.strip_prefix(before)?.strip_suffix(after)?.parse().ok()
    }

    /// The DTO's package and its own name.
    pub fn dto(&self) -> Option<(&str, &str)> {
        self.specification.dto.as_deref()?.rsplit_once('.')
    }

    /// Checks a method, of which `text` gives each scope.
    pub(super) fn check<'a>(&self, text: impl Fn(Scope) -> &'a str, keeps_layout: bool) -> Vec<RuleCheck> {
        let checks = self.specification.rules.iter().zip(&self.patterns).map(|(rule, [require, forbid])| {
            let matches = |pattern: &Regex| pattern.is_match(text(rule.scope));
            RuleCheck {
                rule: rule.id.clone(),
                met: require.as_ref().is_none_or(matches) && !forbid.as_ref().is_some_and(matches),
            }
        });
        checks.chain([RuleCheck { rule: LAYOUT_RULE.to_owned(), met: keeps_layout }]).collect()
    }
}
