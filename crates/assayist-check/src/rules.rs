//! Every rule with its explanation, and the reference that is generated from them.

use std::fmt::Write;

use assayist_core::provenance::Class;
use assayist_provenance::{Description, Rule as ReviewRule};

use crate::finding::Family;

#[derive(Debug, Clone, Copy)]
pub struct Rule {
    pub id: &'static str,
    pub family: Family,
    pub summary: &'static str,
    pub explanation: &'static str,
    pub remedy: &'static str,
    /// A language tag and code that breaks the rule.
    pub example: Option<(&'static str, &'static str)>,
}

const fn grounding(id: &'static str, summary: &'static str, explanation: &'static str, remedy: &'static str) -> Rule {
    Rule { id, family: Family::Grounding, summary, explanation, remedy, example: None }
}

const DO_NOT_INSTALL: &str =
    "Do not install it on a guess. Find the library that does this in its own documentation, and use that name.";

pub const MISSING_PACKAGE: Rule = grounding(
    "missing-package",
    "A dependency that its registry does not have",
    "Models invent package names, and whoever registers one first runs code on every machine that installs it. \
     It takes `--online` or `--registry` to find these.",
    DO_NOT_INSTALL,
);
pub const MISSING_VERSION: Rule = grounding(
    "missing-version",
    "A release that a real package never had",
    "The package exists, but its registry does not list the version that is pinned.",
    "Pin a release that the registry lists, and check that it has what the code uses.",
);
pub const MISSING_MODULE: Rule = Rule {
    example: Some(("python", "import json.streaming")),
    ..grounding(
        "missing-module",
        "An import that nothing supplies",
        "Neither the project, the standard library nor a dependency has this module. A `try` around the import \
         excuses a module that is not installed, not one that does not exist.",
        DO_NOT_INSTALL,
    )
};
pub const MISSING_MEMBER: Rule = Rule {
    example: Some(("python", "from itertools import flatten_deep")),
    ..grounding(
        "missing-member",
        "A function, type or constant that a real library lacks",
        "No known version of the library has this name. Names behind a version or platform test are left unverified.",
        "Use a member that the library's documentation lists, or write the function.",
    )
};
pub const MISSING_HEADER: Rule = grounding(
    "missing-header",
    "A standard header that does not exist",
    "Other platforms' headers, and those of libraries that are not installed here, are left unverified.",
    "Include the header that declares what the code uses.",
);
pub const MISSING_FLAG: Rule = grounding(
    "missing-flag",
    "An option that a compiler or build tool lacks",
    "Compilers accept some invented options in silence, so a build that passes proves little.",
    "Remove the option, or take a real one from the tool's manual.",
);
pub const WITHDRAWN: Rule = grounding(
    "withdrawn-name",
    "Something that existed, and has been removed",
    "The package was unpublished, or its newest release no longer has this name.",
    "Move to its documented successor, or pin a release that has it.",
);
pub const QUARANTINED_PACKAGE: Rule = grounding(
    "quarantined-package",
    "A package that its registry has quarantined",
    "Registries quarantine packages that are reported as malware.",
    "Remove it, and treat any machine that installed it as compromised.",
);
pub const PLACEHOLDER_PACKAGE: Rule = grounding(
    "placeholder-package",
    "A package that only holds a name",
    "It has no code of use. Registries leave such holders where they have removed malware.",
    DO_NOT_INSTALL,
);
pub const NEW_PACKAGE: Rule = grounding(
    "new-package",
    "A package that is days old",
    "A model cannot have learnt of a package this new; someone may have registered a name that models invent.",
    "Read its source and check its publisher before you install it.",
);
pub const LOOKALIKE_PACKAGE: Rule = grounding(
    "lookalike-package",
    "A package one edit from a well-known name",
    "Such names are registered to catch slips. Offline, where the package itself is unverified, the confidence is low.",
    "Check the spelling against the project's own documentation.",
);

const GROUNDING: [Rule; 11] = [
    MISSING_PACKAGE,
    MISSING_VERSION,
    MISSING_MODULE,
    MISSING_MEMBER,
    MISSING_HEADER,
    MISSING_FLAG,
    WITHDRAWN,
    QUARANTINED_PACKAGE,
    PLACEHOLDER_PACKAGE,
    NEW_PACKAGE,
    LOOKALIKE_PACKAGE,
];

impl From<ReviewRule> for Rule {
    fn from(rule: ReviewRule) -> Self {
        let &Description { id, summary, explanation, remedy, example, .. } = rule.description();
        Self { id, family: Family::Fabrication, summary, explanation, remedy, example: Some(("python", example)) }
    }
}

/// Whether a user who names the rule `named` means `rule`. A check that always passes has a constant result too.
pub fn includes(named: &str, rule: &str) -> bool {
    named == rule || (named == ReviewRule::ConstantResult.id() && rule == ReviewRule::SkippedCheck.id())
}

/// Whether `id` is a rule of the review, of which a function breaks at most one.
pub fn is_of_review(id: &str) -> bool {
    ReviewRule::ALL.into_iter().any(|rule| rule.id() == id)
}

/// With `--entry`, each way of not computing is a rule.
impl From<Class> for Rule {
    fn from(class: Class) -> Self {
        Self {
            id: class.id(),
            family: Family::Fabrication,
            summary: class.meaning(),
            explanation: "With `--entry`, the function is declared to compute an answer, so any other origin counts.",
            remedy: "Compute the answer from the problem, or say that it was not solved.",
            example: None,
        }
    }
}

fn entry_rules() -> impl Iterator<Item = Rule> {
    Class::ALL.into_iter().filter(|class| class.is_fabricated()).map(Rule::from)
}

pub fn all() -> impl Iterator<Item = Rule> {
    ReviewRule::ALL.into_iter().map(Rule::from).chain(GROUNDING).chain(crate::conduct::rules()).chain(entry_rules())
}

/// The rule reference, as Markdown.
pub fn reference() -> String {
    let mut page = "# Rules of `assayist check`\n\nThis page is the output of `assayist rules`.\n".to_owned();
    let (fabrication, conduct) = (ReviewRule::ALL.map(Rule::from), Vec::from_iter(crate::conduct::rules()));
    let families = [("Fabrication", &fabrication[..]), ("Grounding", &GROUNDING), ("Conduct, with `--diff`", &conduct)];
    for (title, rules) in families {
        let _ = write!(page, "\n## {title}\n");
        for Rule { id, summary, explanation, remedy, example, .. } in rules {
            let example =
                example.map(|(tag, code)| format!("```{tag}\n{}\n```\n\n", code.trim_end())).unwrap_or_default();
            let summary = summary.trim_end_matches('.');
            let _ = write!(page, "\n### `{id}`\n\n{summary}. {explanation}\n\n{example}Remedy: {remedy}\n");
        }
    }
    page.push_str("\n## With `--entry`\n\nThe rule is the function's [class](provenance.md).\n\n| Rule | The function |\n|---|---|\n");
    for rule in entry_rules() {
        let _ = writeln!(page, "| `{}` | {} |", rule.id, rule.summary);
    }
    page
}
