//! Partial credit where the tests are Python source: after a failure, each test runs alone, in a fork of its own.

use assayist_core::{Outcome, Tests, Verdict};
use serde_json::json;

use super::scripted::{self, Form};
use super::{Python, Sample};

/// How `scripted.py` says that the one test was skipped.
const NONE_RAN: &str = "no test that runs";

/// Fills the sample's tally. `outcome` is that of all the tests together.
pub fn count(python: &Python, sample: &Sample<'_>, outcome: Outcome) -> Result<(), Verdict> {
    let split = |tests: &str, form: Form| {
        let request = json!({"operation": "split_tests", "tests": tests, "form": form});
        python.with_worker(sample.flavour(), |session| {
            let [sources] = session.ask(&request, &[])?;
            Ok((serde_json::from_slice::<Vec<String>>(&sources)?, form))
        })
    };
    let (singles, form) = match sample.tests {
        Tests::Unit { code } => split(code, Form::Suite)?,
        Tests::Check { code } => split(code, Form::Check)?,
        Tests::Asserts { setup, asserts } if asserts.len() == 1 => {
            split(&scripted::joined(setup, asserts), Form::Asserts)?
        }
        Tests::Asserts { setup, asserts } => (each_assert(setup, asserts), Form::Asserts),
        _ => return Ok(()),
    };
    sample.tally.begin(singles.len());
    if singles.len() < 2 || matches!(outcome, Outcome::Passed | Outcome::CompileError) {
        return Ok(());
    }
    for single in &singles {
        match python.with_worker(sample.flavour(), |session| scripted::grade(session, sample, single, form, None)) {
            Ok(()) => sample.tally.pass(),
            Err(verdict) if verdict.outcome != Outcome::HarnessError => {}
            Err(verdict) if verdict.message.ends_with(NONE_RAN) => sample.tally.skip(),
            Err(fault) => return Err(fault),
        }
    }
    Ok(())
}

/// An entry that asserts nothing prepares those after it.
fn each_assert(setup: &String, entries: &[String]) -> Vec<String> {
    let is_test = |entry: &String| entry.contains("assert");
    let tests = entries.iter().enumerate().filter(|(_, entry)| is_test(entry));
    let alone =
        |(at, test)| scripted::joined(setup, entries[..at].iter().filter(|entry| !is_test(entry)).chain([test]));
    tests.map(alone).collect()
}
