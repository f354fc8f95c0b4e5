//! The two Slurm commands that we use. `sacct` is not among them, as it needs accounting storage.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

/// Jobs that were submitted together.
#[derive(Default, Clone, Serialize, Deserialize)]
pub struct Jobs {
    #[serde(rename = "jobs")]
    pub ids: Vec<String>,
    /// The cluster that `sbatch` chose, where it had a choice. An id means nothing on another.
    #[serde(default)]
    cluster: Option<String>,
}

impl Jobs {
    fn cluster_option(&self) -> Option<String> {
        self.cluster.as_ref().map(|cluster| format!("--clusters={cluster}"))
    }

    /// The command that stops them.
    pub fn cancel_command(&self) -> String {
        let words = ["scancel".to_owned()].into_iter().chain(self.cluster_option()).chain(self.ids.iter().cloned());
        words.collect::<Vec<_>>().join(" ")
    }
}

/// Submits `script` to the cluster of `jobs`, adds it to them, and returns its id.
pub fn submit(jobs: &mut Jobs, options: &[String], script: &str) -> Result<String> {
    let mut sbatch = Command::new("sbatch")
        .arg("--parsable")
        .args(options)
        .args(jobs.cluster_option())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .context("cannot start sbatch: use --slurm on a cluster's login node")?;
    // If sbatch stops reading, its own message says why.
    let _ = sbatch.stdin.take().context("sbatch has no input")?.write_all(script.as_bytes());
    let output = sbatch.wait_with_output()?;
    ensure!(output.status.success(), "sbatch refused the job: {}", String::from_utf8_lossy(&output.stderr).trim());
    // The last line is `ID` or `ID;CLUSTER`.
    let printed = String::from_utf8_lossy(&output.stdout);
    let mut fields = printed.trim().lines().last().unwrap_or_default().split(';');
    let id = fields.next().unwrap_or_default();
    ensure!(id.parse::<u64>().is_ok(), "sbatch printed no job id: {printed}");
    jobs.cluster = fields.next().map(str::to_owned).or(jobs.cluster.take());
    jobs.ids.push(id.to_owned());
    Ok(id.to_owned())
}

/// How many of these jobs, counting each task of an array, are in each state. Ended ones are left out.
pub fn states(jobs: &Jobs) -> Result<BTreeMap<String, usize>> {
    let mut states = BTreeMap::new();
    if jobs.ids.is_empty() {
        return Ok(states);
    }
    let mut squeue = Command::new("squeue");
    // The user's own filters would hide queued jobs, or show ended ones.
    for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_")) {
        squeue.env_remove(name);
    }
    let output = squeue
        .args(["--noheader", "--array", "--format=%T", &format!("--jobs={}", jobs.ids.join(","))])
        .args(jobs.cluster_option())
        .output()
        .context("cannot start squeue")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    // Slurm forgets a job some minutes after its end.
    if !output.status.success() && !complaint.contains("Invalid job id") {
        bail!("squeue failed: {}", complaint.trim());
    }
    for state in String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter(|line| !line.starts_with("CLUSTER:"))
        .flat_map(str::split_whitespace)
    {
        *states.entry(state.to_lowercase()).or_default() += 1;
    }
    Ok(states)
}
