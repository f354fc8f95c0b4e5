//! The two Slurm commands that we use. `sacct` is not among them, as it needs accounting storage.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

/// Submits `script` and returns the job's id.
pub fn submit(options: &[String], script: &str) -> Result<String> {
    let mut sbatch = Command::new("sbatch")
        .arg("--parsable")
        .args(options)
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
    let id = printed.trim().lines().last().and_then(|line| line.split(';').next()).unwrap_or_default();
    ensure!(id.parse::<u64>().is_ok(), "sbatch printed no job id: {printed}");
    Ok(id.to_owned())
}

/// How many of these jobs, counting each task of an array, are in each state. Ended ones are left out.
pub fn states(jobs: &[String]) -> Result<BTreeMap<String, usize>> {
    let mut states = BTreeMap::new();
    if jobs.is_empty() {
        return Ok(states);
    }
    let output = Command::new("squeue")
        .args(["--noheader", "--array", "--format=%T", &format!("--jobs={}", jobs.join(","))])
        .output()
        .context("cannot start squeue")?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    // Slurm forgets a job some minutes after its end.
    if !output.status.success() && !complaint.contains("Invalid job id") {
        bail!("squeue failed: {}", complaint.trim());
    }
    for state in String::from_utf8_lossy(&output.stdout).split_whitespace() {
        *states.entry(state.to_lowercase()).or_default() += 1;
    }
    Ok(states)
}
