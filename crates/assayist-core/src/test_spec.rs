//! The kinds of test that a task can have, and the rules by which results are compared.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Repository;

/// How a task's solutions are tested. Values stay JSON text, as Python writes it, so that big integers,
/// `Infinity` and the difference between `1` and `1.0` reach the comparison unchanged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tests {
    #[default]
    None,
    /// Python source that defines `check(candidate)`, as in HumanEval.
    Check { code: String },
    /// Python `assert` statements that use the solution's names, after `setup`, as in MBPP.
    Asserts { setup: String, asserts: Vec<String> },
    /// A Python file of unittest or pytest tests that use the solution's names, as in BigCodeBench and ClassEval.
    Unit { code: String },
    /// Calls with known results. A case's `input` is a JSON array of arguments and its `output` a JSON value.
    Calls { cases: Vec<Case>, rules: CaseRules },
    /// Runs with known output.
    Stdin { cases: Vec<Case>, rules: CaseRules },
    /// Inputs whose results come from the reference solution, as in EvalPlus. Each is a JSON array of argument lists.
    Inputs { base: String, plus: String, tolerance: f64 },
    /// Source that is compiled together with the solution.
    Compiled { code: String, setup: String, dialect: Dialect },
    /// A project with a test command of its own.
    Repository(Arc<Repository>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub input: String,
    pub output: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseRules {
    /// Absolute or relative error allowed in floats. Integers are always exact.
    pub tolerance: f64,
    /// Whether the tolerance is only an absolute one, which does not grow with the expected value.
    #[serde(default)]
    pub absolute_only: bool,
    /// Whether printed letters may be in either case.
    #[serde(default)]
    pub ignore_case: bool,
    /// Whether only the printed words count, and not how they are laid out in lines.
    #[serde(default)]
    pub by_words: bool,
    /// Whether the keys of an argument were integers before JSON made text of them, where all of them read as such.
    #[serde(default)]
    pub integer_keys: bool,
    /// Python source that defines `accept(input, expected, actual) -> bool`, for tasks with several right answers.
    pub checker: Option<String>,
    /// Whether the names that LiveCodeBench imports for every solution are there.
    pub lcb_prelude: bool,
}

/// Whose conventions compiled tests follow.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    MultiplE,
    HumanEvalX,
}

/// Another harness whose extraction and comparison rules are followed, so that its numbers can be compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compat {
    HumanEval,
    Evalplus,
    Lcb,
}
