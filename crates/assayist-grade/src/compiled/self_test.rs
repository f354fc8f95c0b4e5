//! One right and one wrong sample a language, so that a broken set-up is an error and never a score of 0.

use assayist_core::{Dialect, Language, Outcome, Submission, Task};

use super::Ready;
use super::suite::Suite;
use super::toolchain::Problem;

pub(super) const SECONDS: f64 = 60.0;

pub(super) fn run(ready: &Ready, language: Language) -> Result<(), Problem> {
    let (stub, tests) = match language {
        Language::Java => (
            "class Problem {\n    static int two() {\n",
            "}\npublic static void main(String[] args) { assert two() == 2; }\n}",
        ),
        Language::JavaScript | Language::TypeScript => ("function two() {\n", "}\nrequire('assert').equal(two(), 2);"),
        Language::Rust => ("fn two() -> i32 {\n", "}\nfn main() { assert_eq!(two(), 2); }"),
        Language::Go => ("func two() int {\n", "}\nfunc TestTwo(t *testing.T) { assert.Equal(t, 2, two()) }"),
        _ => ("int two() {\n", "}\nint main() { assert(two() == 2); }"),
    };
    let task = Task { language, stub: stub.to_owned(), entry_point: Some("two".to_owned()), ..Task::default() };
    for (answer, expected) in [(2, Outcome::Passed), (3, Outcome::WrongAnswer)] {
        let program =
            Submission { code: format!("{stub}return {answer};"), entry_point: None, ..Submission::default() };
        let verdict = ready.run_suite(&Suite::new(&task, &program, tests, Dialect::MultiplE)?, SECONDS)?;
        if verdict.outcome != expected {
            let (got, expected) = (verdict.outcome.id(), expected.id());
            return Err(Problem::Harness(format!("its self-test gave {got} for {expected} ({})", verdict.message)));
        }
    }
    Ok(())
}
