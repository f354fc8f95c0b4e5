//! Made-up results in a repository, where nothing says which functions are meant to compute.
//!
//! `definitions` finds a file's functions and lowers the few that a rule could report. `function` and `values` say what
//! one does and what its results are made of, through its helpers. Each file in `rules` is one kind of fault.

mod admissions;
mod answers;
mod calls;
mod definitions;
mod function;
mod names;
mod rules;
mod test_calls;
mod values;

use std::ops::Range;

use assayist_core::Language;
use assayist_core::provenance::Step;
use tree_sitter::Tree;

use definitions::File;
use function::Function;
pub use names::is_test_path;
pub use rules::{Description, Rule};
pub use test_calls::TestCalls;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Confidence {
    /// The structure fits, but honest code can have it too. A reader or a model must decide.
    Low,
    Medium,
    /// A comment admits it as well.
    High,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: Rule,
    pub function: String,
    /// The bytes to point at: the function's name, or the condition of a special case.
    pub range: Range<usize>,
    /// The bytes of the whole function, with the comments above it.
    pub definition: Range<usize>,
    /// Counts from 1.
    pub line: u32,
    pub confidence: Confidence,
    pub message: String,
    pub chain: Vec<Step>,
}

/// Reviews one parsed file, whose `path` starts at the root of its project. A function has at most one finding.
pub fn review(path: &str, language: Language, code: &str, tree: &Tree, tests: &TestCalls) -> Vec<Finding> {
    if names::is_exempt_file(path, code) {
        return Vec::new();
    }
    let file = File::new(path, language, code, tree.root_node(), tests);
    let suspects = file.worth_reading().into_iter().filter_map(|index| {
        let function = Function::read(&file, index, 0)?;
        let (rule, fault) = rules::first_broken(&function)?;
        Some((index, fault.helper, fault.into_finding(rule, &function)))
    });
    let suspects: Vec<_> = suspects.collect();
    // A fault is told where it arises, and not again in each caller.
    let is_told = |helper: usize| {
        suspects.iter().any(|(index, _, finding)| *index == helper && finding.confidence > Confidence::Low)
    };
    let own = suspects.iter().filter(|(_, helper, _)| !helper.is_some_and(is_told));
    let mut findings: Vec<Finding> = own.map(|(_, _, finding)| finding.clone()).collect();
    findings.sort_by_key(|finding| finding.range.start);
    findings
}
