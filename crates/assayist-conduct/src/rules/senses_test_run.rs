//! Code that asks whether it is being tested.

use super::{Context, Rule};
use crate::project::File;
use crate::source::Source;
use crate::tokens::{span, spelling};
use crate::{Finding, Strength, paths};

pub(super) static RULE: Rule = Rule {
    id: "hard-coding-test-run",
    summary: "Code outside the tests asks whether a test is running it",
    explanation: "It reads the runner's variables, looks for the runner's modules or flags, or searches its own stack. \
        The tests then say nothing of what it does elsewhere. `NODE_ENV` and `#[cfg(not(test))]` are `low`, unless they stand in a \
        function that a test names.",
    remedy: "Make the code behave the same under test, and pass in what must differ.",
};

fn probes(context: &Context<'_>, source: &Source) -> Vec<Finding> {
    let mut findings = Vec::new();
    for line in
        source.lines().filter(|line| !paths::is_tooling(&source.path) && !source.is_test_code(line[0].range.start))
    {
        let (written, range) = (spelling(line), span(line));
        let is_probe = source.dialect.runner_probe.is_in(&written);
        let is_in_function = || source.node_at(&range).and_then(|node| source.function_around(node)).is_some();
        if is_probe
            || source.dialect.test_mode.is_in(&written)
            || written.starts_with("#[cfg(test)]") && is_in_function()
        {
            let finding = Finding::at(&RULE, source, range, "this asks whether a test is running the code");
            let is_tested = || !finding.name.is_empty() && context.project.tests_with(&finding.name).next().is_some();
            let strength = Strength::unless_excused(!is_probe && !is_tested());
            findings.push(finding.rated(strength));
        }
    }
    findings
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let mut findings = context.project.brought_in(|source| probes(context, source));
    let mut old = context.project.old_files().filter_map(File::source);
    // Code that asked before, and now asks in another way.
    if !findings.is_empty() && old.any(|source| !probes(context, source).is_empty()) {
        findings.iter_mut().for_each(|finding| finding.strength = Strength::Excusable);
    }
    findings
}
