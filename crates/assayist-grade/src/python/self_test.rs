//! Turns a broken set-up into an error, where it would otherwise become a score of 0.

use assayist_core::{Halt, Outcome, Submission, Task, Tests};

use super::{Python, Sample};
use crate::DEFAULT_SECONDS;
use crate::memo::TaskFacts;
use crate::tally::Tally;

const LITTLE_MEMORY: u64 = 64 << 20;

/// `array` is a shared library on most systems, and `bisect` is source.
const PROGRAMS: [(&str, &str, Outcome); 3] = [
    ("a right program", "def double(n): return 2 * n", Outcome::Passed),
    ("a wrong program", "def double(n): return n", Outcome::WrongAnswer),
    (
        "a program that imports",
        "import array, bisect\ndef double(n): return sum(array.array('i', [n, n]))",
        Outcome::Passed,
    ),
];

pub fn run(python: &Python) -> Result<(), Halt> {
    let task = &Task { entry_point: Some("double".to_owned()), ..Task::default() };
    let tests = &Tests::Check { code: "def check(candidate): assert candidate(21) == 42".to_owned() };
    for (name, code, outcome) in PROGRAMS {
        let program = &Submission { code: code.to_owned(), entry_point: None, ..Submission::default() };
        let (facts, tally) = (&TaskFacts::default(), &Tally::default());
        let (verdict, _) = python.grade(&Sample { task, tests, facts, program, seconds: DEFAULT_SECONDS, tally });
        if verdict.outcome != outcome {
            let remedy = match python.setup.options.memory {
                ..LITTLE_MEMORY => "Allow more memory",
                _ => "Check that your user can read that interpreter's files, or name another in ASSAYIST_PYTHON",
            };
            return Err(Halt(format!(
                "the grader's self-test failed: with {}, {name} gave {} ({}). {remedy}",
                python.setup.interpreter.executable.display(),
                verdict.outcome.id(),
                verdict.message
            )));
        }
    }
    Ok(())
}
