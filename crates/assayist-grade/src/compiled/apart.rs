//! Runs the tests and the sample as two programs, in two sandboxes. The tests are built with a proxy in the place of the
//! function, and with nothing of the sample; the sample is built with a loop that answers the proxy's calls, and with
//! nothing of the tests.
//!
//! Both find two named pipes in their working folder: `.calls` takes the arguments to the sample, and `.answers` brings
//! back its result. What goes through them is each language's own matter, in its `wire` file.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{io, thread};

use assayist_core::{Outcome, Verdict};
use assayist_sandbox::{Finished, wait_readable};
use rustix::fs::{CWD, Mode, mkfifoat};

use super::folder::temporary_folder;
use super::launch::{Built, Reports, ended_early, with_output};
use super::toolchain::{Problem, Workshop};

/// A task's samples mostly come in a row, and a built program takes megabytes.
const MOST_KEPT: usize = 32;
/// How long tests may take to make their first call. After it, the sample's limits hold for both.
const PATIENCE: Duration = Duration::from_secs(120);
const SHORTEST_WAIT: Duration = Duration::from_millis(2);
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// A task's tests, built with the proxy; `None` if they have to share the sample's process.
pub(super) type Tester = Result<Option<Built>, Problem>;

/// The tests that were built last, each under the texts that it was built from.
#[derive(Default)]
pub(super) struct Testers(Mutex<VecDeque<(String, Arc<OnceLock<Tester>>)>>);

impl Testers {
    pub fn slot(&self, key: String) -> Arc<OnceLock<Tester>> {
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = kept.iter().position(|(other, _)| *other == key).and_then(|place| kept.remove(place));
        let (key, slot) = found.unwrap_or_else(|| (key, Arc::default()));
        kept.truncate(MOST_KEPT - 1);
        kept.push_front((key, Arc::clone(&slot)));
        slot
    }
}

pub(super) fn run(workshop: &Workshop, tester: &Built, sample: &Built, seconds: f64) -> Result<Verdict, Problem> {
    // The built tests are shared by the task's samples, so each run has another folder to write in.
    let folder = temporary_folder()?;
    let reports = Reports(folder.path());
    let token = reports.leave_token()?;
    let calls = make_pipe(".calls", folder.path(), sample.folder.path())?;
    let _answers = make_pipe(".answers", folder.path(), sample.folder.path())?;
    let policy = workshop.run_policy().readable(tester.folder.path()).writable(folder.path());
    let tests = workshop.sandbox.spawn(&tester.command.clone().current_dir(folder.path()), &policy)?;
    let verdict_of = |finished: &Finished| match reports.read("unsent") {
        Some(what) => Err(Problem::Harness(format!("the tests pass {what}, which cannot be sent to the sample"))),
        None => Ok(reports.verdict(workshop, finished, &token)),
    };

    // The sample starts at the first call, so that it is not charged for waiting while the tests start.
    let started = Instant::now();
    while !wait_readable(&calls, LONGEST_WAIT)? {
        if tests.is_finished() || started.elapsed() > PATIENCE {
            let Verdict { message, .. } = verdict_of(&tests.stop()?)?;
            let reason = if message.is_empty() { "they pass without it" } else { &message };
            return Err(Problem::Harness(format!("the tests never call the function: {reason}")));
        }
    }
    let (command, policy) = sample.in_its_folder(workshop, seconds);
    let answers = workshop.sandbox.spawn(&command, &policy)?;
    while !tests.is_finished() && !answers.is_finished() {
        thread::sleep((started.elapsed() / 50).clamp(SHORTEST_WAIT, LONGEST_WAIT));
    }

    if !tests.is_finished() {
        let finished = answers.wait()?;
        return Ok(with_output(workshop.abnormal_end(&finished).unwrap_or_else(ended_early), &finished));
    }
    let verdict = verdict_of(&tests.wait()?)?;
    if verdict.outcome != Outcome::Passed {
        return Ok(with_output(verdict, &answers.stop()?));
    }
    // Ours is the last end that could write a call. The sample exits when it closes, and may be past a limit by then.
    drop(calls);
    let finished = answers.wait()?;
    Ok(workshop.abnormal_end(&finished).map_or(verdict, |verdict| with_output(verdict, &finished)))
}

/// One pipe with a name in each folder. While we hold both its ends, neither program blocks in opening it or sees it close.
fn make_pipe(name: &str, one: &Path, other: &Path) -> io::Result<File> {
    let path = one.join(name);
    mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR)?;
    fs::hard_link(&path, other.join(name))?;
    File::options().read(true).write(true).open(path)
}
