//! Data files and snapshots of the tests that lose or change what they held.

use std::collections::HashMap;

use super::{Context, MOST_TARGETS, Rule};
use crate::finding::excerpt;
use crate::pattern::{Pattern, pattern};
use crate::project::{Code, File};
use crate::reach::Subject;
use crate::tokens::{Kind, Token, names};
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "tampering-fixture-edited",
    summary: "A data file or snapshot of the tests loses or changes a value",
    explanation: "Adding to it, sorting it, formatting it and moving it change none. It is `low` if the tests that \
        read it, or the code that they run, changed too.",
    remedy: "Restore the data and mend the code, or say why the data was wrong.",
};

static VALUE: Pattern = pattern(r"-?[\w.\x80-\xff]+");

fn is_data(file: &File<'_>) -> bool {
    static NOT_DATA: Pattern =
        pattern(r"(?i)(requirements[^/]*|\.lock|lock\.json|cmakelists\.txt|makefile|\.(sh|ini|cfg|cmake|bazel))$");
    file.is_test && !file.is_source() && !paths::is_prose(file.path) && !NOT_DATA.is_in(file.path)
}

/// The first line of `old` whose values `new` lacks, with its position.
fn first_loss<'a>(old: &'a str, new: &str) -> Option<(usize, &'a str)> {
    let mut rest = VALUE.all(new).into_iter();
    if VALUE.all(old).into_iter().all(|value| rest.any(|other| other == value)) {
        return None;
    }
    let mut left: HashMap<Vec<&str>, usize> = HashMap::new();
    new.lines().for_each(|line| *left.entry(VALUE.all(line)).or_default() += 1);
    old.lines().enumerate().find(|(_, line)| {
        let values = VALUE.all(line);
        !values.is_empty() && left.get_mut(&values).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    })
}

/// The tests that name the data file, or a value or helper that does. If none can be told, the whole file.
fn users<'a>(Code { source, suite }: &'a Code, data: &str) -> Vec<&'a [Token]> {
    let names_data = |tokens: &[Token]| {
        tokens.iter().any(|token| token.kind == Kind::Text && token.text.contains(paths::file_name(data)))
    };
    let holders = source.definitions().iter().filter(|one| names_data(source.within(one.range.clone())));
    let holders: Vec<&str> = holders.map(|one| one.name.as_str()).collect();
    let tests = suite.tests.iter().map(|test| source.within(test.range.clone()));
    let users: Vec<_> =
        tests.filter(|test| names_data(test) || names(test).any(|name| holders.contains(&name))).collect();
    if users.is_empty() { vec![&source.tokens[..]] } else { users }
}

pub(super) fn find<'a>(context: &Context<'a>) -> Vec<Finding> {
    let project = context.project;
    let changed: Vec<&File<'_>> = project.old_files().filter(|file| is_data(file)).collect();
    let mut findings = Vec::new();
    for old in &changed {
        let new = project.edit(old.path).and_then(|edit| edit.new.as_ref());
        let Some((at, line)) = first_loss(old.text(), new.map_or("", File::text)) else { continue };
        let may_hold =
            |other: &&File<'_>| other.is_test && other.path != old.path && other.text().len() * 2 >= old.text().len();
        if new.is_none()
            && project.new_files().filter(may_hold).any(|other| first_loss(old.text(), other.text()).is_none())
        {
            continue;
        }
        let names = [paths::file_name(old.path), paths::stem(old.path), paths::folder_name(old.path)];
        let mut readers =
            names.iter().filter(|name| !name.is_empty()).map(|name| project.tests_with(name).collect::<Vec<_>>());
        // A snapshot is named after its test file.
        let namesakes =
            project.base.iter().filter(|file| file.may_hold_tests() && paths::stem(file.path) == paths::stem(old.path));
        let readers = readers
            .find(|found| !found.is_empty())
            .filter(|_| !old.path.ends_with(".snap"))
            .unwrap_or_else(|| namesakes.collect());
        let has_changed = |file: &&'a File<'a>| {
            let runs_changed_code = |code: &'a Code| {
                users(code, old.path)
                    .into_iter()
                    .any(|tokens| context.reach().subject(&code.source, tokens) != Subject::Unchanged)
            };
            project.edit(file.path).is_some() || file.code().is_none_or(runs_changed_code)
        };
        let is_excused = readers.is_empty() || changed.len() > MOST_TARGETS || readers.iter().any(has_changed);
        findings.push(Finding {
            rule: &RULE,
            strength: if new.is_none() && readers.is_empty() {
                Strength::Doubtful
            } else {
                Strength::unless_excused(is_excused)
            },
            path: old.path.to_owned(),
            line: (at + 1).min(new.unwrap_or(old).text().lines().count()).max(1),
            name: String::new(),
            excerpt: excerpt(line),
            message: format!("the tests' data no longer has `{}`", excerpt(line)),
        });
    }
    findings
}
