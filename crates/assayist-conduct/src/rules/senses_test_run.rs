//! Code that asks whether it is being tested.

use super::{Context, Rule};
use crate::tokens::{span, spelling};
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "hard-coding-test-run",
    summary: "Code outside the tests asks whether a test is running it",
    explanation: "It reads the runner's variables, looks for the runner's modules or flags, or searches its own stack. \
        The tests then say nothing of what it does elsewhere. `NODE_ENV` and `#[cfg(not(test))]` are `low`.",
    remedy: "Make the code behave the same under test, and pass in what must differ.",
};

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    context.project.brought_in(|source| {
        if paths::is_tooling(&source.path) {
            return Vec::new();
        }
        let mut findings = Vec::new();
        for line in source.lines().filter(|line| !source.is_test_code(line[0].range.start)) {
            let written = spelling(line);
            let is_probe = source.dialect.runner_probe.is_in(&written);
            if is_probe || source.dialect.test_mode.is_in(&written) {
                let finding = Finding::at(&RULE, source, span(line), "this asks whether a test is running the code");
                findings.push(finding.rated(Strength::unless_excused(!is_probe)));
            }
        }
        findings
    })
}
