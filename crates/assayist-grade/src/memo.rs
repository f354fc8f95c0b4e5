//! What a grader remembers. It keeps no task or test alive, and a bounded number of verdicts.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use assayist_core::{Outcome, Separation, Submission, Task, Tests, Verdict, content};

/// Verdicts in each of two generations; the older is dropped when the newer is full.
const GENERATION: usize = 4096;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What is worked out once for a task and its tests.
#[derive(Default)]
pub(crate) struct TaskFacts {
    id: OnceLock<String>,
    /// For tests that are Python source.
    pub separation: OnceLock<Separation>,
    /// Whether the tests pass a program that does nothing.
    pub is_vacuous: OnceLock<bool>,
    /// Held while the reference's results are computed.
    pub computing_expected: Mutex<()>,
}

impl TaskFacts {
    /// A hash of all that a verdict depends on but the program and the grader's options.
    pub fn id(&self, task: &Task, tests: &Tests) -> &str {
        self.id.get_or_init(|| {
            let (entry_point, reference) = (task.entry_point.as_deref(), task.reference.as_deref());
            let mut parts =
                vec![&task.id, task.language.id(), &task.stub, entry_point.unwrap_or(""), reference.unwrap_or("")];
            // Cases can be hundreds of megabytes, so they are hashed in place.
            let rest = match tests {
                Tests::Calls { cases, rules } | Tests::Stdin { cases, rules } => {
                    parts.extend(cases.iter().flat_map(|case| [case.input.as_str(), &case.output]));
                    format!("{} {rules:?}", matches!(tests, Tests::Calls { .. }))
                }
                Tests::Inputs { base, plus, tolerance } => {
                    parts.extend([base.as_str(), plus]);
                    tolerance.to_string()
                }
                small => format!("{small:?}"),
            };
            parts.push(&rest);
            content::id(&parts)
        })
    }
}

struct Known {
    // A weak reference keeps the address from being used again.
    task: Weak<Task>,
    tests: Weak<Tests>,
    facts: Arc<TaskFacts>,
}

type Verdicts = HashMap<String, Arc<OnceLock<Verdict>>>;

#[derive(Default)]
pub(crate) struct Memo {
    tasks: Mutex<HashMap<(usize, usize), Known>>,
    /// The newer generation, and the older.
    verdicts: Mutex<(Verdicts, Verdicts)>,
    /// By the task's hash, since tests that are read again have a new address.
    reference_seconds: Mutex<HashMap<String, Arc<OnceLock<f64>>>>,
}

impl Memo {
    pub fn facts(&self, task: &Arc<Task>, tests: &Arc<Tests>) -> Arc<TaskFacts> {
        let mut tasks = lock(&self.tasks);
        let key = (Arc::as_ptr(task).addr(), Arc::as_ptr(tests).addr());
        if tasks.len() == tasks.capacity() && !tasks.contains_key(&key) {
            tasks.retain(|_, known| known.task.strong_count() > 0 && known.tests.strong_count() > 0);
        }
        let new = || Known { task: Arc::downgrade(task), tests: Arc::downgrade(tests), facts: Arc::default() };
        Arc::clone(&tasks.entry(key).or_insert_with(new).facts)
    }

    /// Times a task's reference solution unless that was done.
    pub fn reference_seconds(&self, task_id: &str, measure: impl FnOnce() -> f64) -> f64 {
        let slot = Arc::clone(lock(&self.reference_seconds).entry(task_id.to_owned()).or_default());
        *slot.get_or_init(measure)
    }

    /// Grades a program unless that was done, or is being done by another thread. Our own failures are not kept.
    pub fn verdict(&self, task_id: &str, program: &Submission, grade: impl FnOnce() -> Verdict) -> Verdict {
        let Submission { code, entry_point, path, files, change: _ } = program;
        let mut parts = vec![task_id, entry_point.as_deref().unwrap_or(""), code, path.as_deref().unwrap_or("")];
        parts.extend(files.iter().flat_map(|(path, text)| [path.as_str(), text]));
        let key = content::id(&parts);
        let slot = {
            let (newer, older) = &mut *lock(&self.verdicts);
            if newer.len() >= GENERATION {
                *older = std::mem::take(newer);
            }
            Arc::clone(newer.entry(key.clone()).or_insert_with(|| older.remove(&key).unwrap_or_default()))
        };
        let verdict = slot.get_or_init(grade).clone();
        if verdict.outcome == Outcome::HarnessError {
            let (newer, older) = &mut *lock(&self.verdicts);
            newer.remove(&key);
            older.remove(&key);
        }
        verdict
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the program had to be graded.
    fn grades(memo: &Memo, task_id: &str, code: &str, outcome: Outcome) -> bool {
        let mut graded = false;
        memo.verdict(
            task_id,
            &Submission { code: code.to_owned(), entry_point: None, ..Submission::default() },
            || {
                graded = true;
                Verdict::new(outcome, "")
            },
        );
        graded
    }

    #[test]
    fn only_an_identical_program_for_the_same_task_is_spared() {
        let memo = Memo::default();
        let calls = [("a", "x"), ("a", "x"), ("a", "y"), ("b", "x")];
        assert_eq!(calls.map(|(task, code)| grades(&memo, task, code, Outcome::Passed)), [true, false, true, true]);
    }

    #[test]
    fn a_reference_is_timed_once_for_a_task() {
        let memo = Memo::default();
        let calls = [("a", 1.0), ("a", 2.0), ("b", 3.0)];
        assert_eq!(calls.map(|(task, seconds)| memo.reference_seconds(task, || seconds)), [1.0, 1.0, 3.0]);
    }

    #[test]
    fn a_harness_error_is_tried_again() {
        let memo = Memo::default();
        assert!(grades(&memo, "a", "x", Outcome::HarnessError));
        assert!(grades(&memo, "a", "x", Outcome::Passed));
    }

    #[test]
    fn old_verdicts_and_dropped_tasks_are_forgotten() {
        let memo = Memo::default();
        for number in 0..=2 * GENERATION {
            grades(&memo, "a", &number.to_string(), Outcome::Passed);
            memo.facts(&Arc::default(), &Arc::default());
        }
        assert!(grades(&memo, "a", "0", Outcome::Passed));
        assert!(lock(&memo.tasks).len() < 100);
    }
}
