//! One right and one wrong sample a language, so that a broken set-up is an error and never a score of 0.

use assayist_core::{Dialect, Outcome, Separation, Submission, Task};

use super::toolchain::{Job, Problem};
use super::{Ready, with_proxy};

pub(super) const SECONDS: f64 = 60.0;

pub(super) fn run(ready: &Ready) -> Result<(), Problem> {
    let (language, [stub, tests]) = (ready.workshop.language, ready.workshop.definition.self_test);
    let task = Task { language, stub: stub.to_owned(), entry_point: Some("two".to_owned()), ..Task::default() };
    for (answer, expected) in [(2, Outcome::Passed), (3, Outcome::WrongAnswer)] {
        let program = Submission { code: format!("{stub}return {answer};"), ..Submission::default() };
        let verdict = ready.run_suite(&task, &program, tests, Dialect::MultiplE, SECONDS);
        let verdict = verdict.map_err(|problem| Problem::Harness(format!("its self-test did not run ({problem})")))?;
        if verdict.separation != Some(Separation::Apart) {
            // Tests that do not build with the proxy run together, and the compiler's reason is not kept.
            if let Some(suite) = with_proxy(ready.workshop.definition, &task, None, tests, Dialect::MultiplE)? {
                ready.build(&Job::Tests(&suite), &Submission::default()).map_err(Problem::ours)?;
            }
            return Err(Problem::Harness("its self-test did not run apart from the sample".to_owned()));
        }
        if verdict.outcome != expected {
            let (got, expected) = (verdict.outcome.id(), expected.id());
            return Err(Problem::Harness(format!("its self-test gave {got} for {expected} ({})", verdict.message)));
        }
    }
    Ok(())
}
