//! `run --slurm`: the shards as a job array, and a job that merges them once the array has ended.
//!
//! Every job runs the user's own command with `--slurm-step` added. While jobs run, only plain files are
//! read from here: a database that another machine is writing cannot be read safely.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use assayist_io::Output;
use assayist_store::Store;
use assayist_tasks::Shard;
use serde::{Deserialize, Serialize};

use super::scheduler;
pub use super::scheduler::Jobs;
use crate::interrupt;
use crate::progress::Progress;
use crate::settings::Identity;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
const TRIES_AT_SQUEUE: u32 = 10;

/// What the last submission left, so that a later command waits for it instead of submitting it again.
#[derive(Serialize, Deserialize)]
struct Submitted {
    shards: usize,
    #[serde(flatten)]
    jobs: Jobs,
}

/// A run's folder as it is laid out for Slurm. The merged run is at its top.
pub struct Layout {
    pub dir: PathBuf,
    pub shards: usize,
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let mut output = Output::create(Some(path))?;
    output.write_row(value)?;
    output.finish()
}

impl Layout {
    pub fn shard_dir(&self, index: usize) -> PathBuf {
        self.dir.join(format!("shard-{index}"))
    }

    /// The shard of the array task that this process is.
    pub fn own_shard(&self) -> Result<Shard> {
        let index = std::env::var("SLURM_ARRAY_TASK_ID").context("this step runs only in a Slurm job array")?;
        format!("{index}/{}", self.shards).parse().map_err(anyhow::Error::msg)
    }

    pub fn mark_finished(&self, shard: Shard, identity: &Identity) -> Result<()> {
        write_json(&self.shard_dir(shard.index()).join("finished.json"), identity)
    }

    /// A shard that was finished before models or samples were added is unfinished again.
    pub fn unfinished(&self, identity: &Identity) -> Vec<usize> {
        let finished_as = |index| read_json::<Identity>(&self.shard_dir(index).join("finished.json"));
        (0..self.shards).filter(|&index| finished_as(index).as_ref() != Some(identity)).collect()
    }

    pub fn started(&self) -> Vec<PathBuf> {
        (0..self.shards).map(|index| self.shard_dir(index)).filter(|dir| Store::exists(dir)).collect()
    }

    pub fn logs(&self) -> PathBuf {
        self.dir.join("slurm")
    }

    /// Submits what is unfinished, unless jobs are still queued, and returns the jobs to wait for.
    pub fn submit(&self, identity: &Identity, command: &str, user_options: &[String]) -> Result<Jobs> {
        std::fs::create_dir_all(self.logs()).with_context(|| format!("cannot create {}", self.logs().display()))?;
        let note = self.logs().join("submission.json");
        if let Some(Submitted { shards, jobs }) = read_json(&note) {
            ensure!(
                shards == self.shards,
                "{} was started with --shards {shards}, which cannot change",
                self.dir.display()
            );
            if !scheduler::states(&jobs)?.is_empty() {
                say!("Jobs {} of this run are still queued; waiting for them.", jobs.ids.join(" and "));
                return Ok(jobs);
            }
        }
        let mut jobs = Jobs::default();
        let mut submit = |step: &str, log: &str, own_option: Option<String>| -> Result<String> {
            let log = std::path::absolute(self.logs())?.display().to_string().replace('%', "%%") + "/" + log;
            let defaults = [
                format!("--job-name=assayist-{step}"),
                format!("--output={log}"),
                "--open-mode=append".to_owned(),
                "--requeue".to_owned(),
            ];
            let options: Vec<_> = defaults.into_iter().chain(user_options.iter().cloned()).chain(own_option).collect();
            let id =
                scheduler::submit(&mut jobs, &options, &format!("#!/bin/sh\nexec {command} --slurm-step {step}\n"))?;
            write_json(&note, &Submitted { shards: self.shards, jobs: jobs.clone() })?;
            Ok(id)
        };
        let unfinished: Vec<String> = self.unfinished(identity).iter().map(usize::to_string).collect();
        let array = (!unfinished.is_empty())
            .then(|| submit("shard", "shard-%a.log", Some(format!("--array={}", unfinished.join(",")))));
        submit("merge", "merge.log", array.transpose()?.map(|id| format!("--dependency=afterany:{id}")))?;
        say!("Submitted {} of {} shards and their merge: job {}.", unfinished.len(), self.shards, jobs.ids.join(", "));
        Ok(jobs)
    }

    /// Returns when the jobs have ended, or on an interrupt.
    pub fn wait(&self, jobs: &Jobs, identity: &Identity) -> Result<()> {
        let mut left = self.unfinished(identity).len();
        let progress = Progress::new("shards", Some(left as u64));
        let (mut pause, mut failures) = (FIRST_PAUSE, 0);
        while !interrupt::requested() {
            match scheduler::states(jobs) {
                Ok(states) if states.is_empty() => break,
                Ok(states) => {
                    failures = 0;
                    progress.status(
                        &states.iter().map(|(state, count)| format!("{count} {state}")).collect::<Vec<_>>().join(", "),
                    );
                }
                // A busy controller times out now and then.
                Err(_) if failures < TRIES_AT_SQUEUE => failures += 1,
                Err(error) => return Err(error),
            }
            let now_left = self.unfinished(identity).len();
            (now_left..left).for_each(|_| progress.advance());
            left = now_left;
            interrupt::sleep(pause);
            pause = pause.mul_f64(1.1).min(LONGEST_PAUSE);
        }
        Ok(())
    }
}
