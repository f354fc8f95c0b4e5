use serde::{Deserialize, Serialize};

/// How a sample ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    Passed,
    WrongAnswer,
    RuntimeError,
    CompileError,
    Timeout,
    MemoryLimit,
    OutputLimit,
    NoCode,
    Truncated,
    ProviderError,
    HarnessError,
    /// An outcome that this version does not know, read from a file.
    #[serde(other)]
    Other,
}

impl Outcome {
    /// The name in files.
    pub fn id(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::WrongAnswer => "wrong_answer",
            Self::RuntimeError => "runtime_error",
            Self::CompileError => "compile_error",
            Self::Timeout => "timeout",
            Self::MemoryLimit => "memory_limit",
            Self::OutputLimit => "output_limit",
            Self::NoCode => "no_code",
            Self::Truncated => "truncated",
            Self::ProviderError => "provider_error",
            Self::HarnessError => "harness_error",
            Self::Other => "other",
        }
    }

    /// `None` where the failure was not the model's.
    pub fn passed(self) -> Option<bool> {
        match self {
            Self::ProviderError | Self::HarnessError => None,
            outcome => Some(outcome == Self::Passed),
        }
    }
}

/// What the tests said of one program.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Verdict {
    pub outcome: Outcome,
    /// The cause in one line, such as an exception's text. Empty for a pass.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// Whether the base tests alone pass, where a task also has plus tests.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_passed: Option<bool>,
    /// How the tests were kept from the program. `None` where none ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub separation: Option<Separation>,
    /// Present where partial credit was asked for, and the tests were reached.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<TestCount>,
}

/// How many of a task's tests a program passes. A test is a case, an assert or a test function.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCount {
    pub passed: usize,
    pub total: usize,
}

/// How a program was kept from forging its verdict. It follows from the task's tests alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Separation {
    /// The expected values never entered the program's process.
    Apart,
    /// The tests share state with the program, so they ran in its process, hardened.
    Together,
}

/// The first test that failed. Every text is cut to a bounded length.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    pub test: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub actual: Option<String>,
    /// What the program, or its compiler, printed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

impl Verdict {
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into(), failure: None, base_passed: None, separation: None, count: None }
    }

    /// The share of the tests that pass, which is 1 only for a pass. `None` where the failure was not the model's.
    pub fn share(&self) -> Option<f64> {
        Some(match (self.outcome.passed()?, self.count) {
            (true, _) => 1.0,
            (false, Some(TestCount { passed, total: total @ 1.. })) => passed as f64 / total as f64,
            (false, _) => 0.0,
        })
    }

    /// The verdict as human-eval words it.
    pub fn result(&self) -> String {
        match self.outcome {
            Outcome::Passed => "passed".to_owned(),
            Outcome::Timeout => "timed out".to_owned(),
            _ => format!("failed: {}", self.message),
        }
    }
}
