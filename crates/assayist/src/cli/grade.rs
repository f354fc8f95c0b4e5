//! `assayist grade`: samples that were generated elsewhere go in, and result rows with their evidence come out.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use assayist_core::{Compat, Finish, Halt};
use assayist_io::Json;
use assayist_tasks::{Filters, Options, Shard, TaskSet};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::sync::Arc;

use super::Exit;
use crate::GradeOptions;
use assayist_examine::files::SampleFile;
use assayist_report::RunningScores;
use assayist_studies::interrupt;
use assayist_studies::progress::Progress;

#[derive(clap::Args)]
pub struct Args {
    /// A name from `assayist suite list`, a task file, or a folder of task files
    #[arg(long, value_name = "NAME|PATH")]
    tasks: String,
    /// Rows with a task_id and a solution, completion, response, files or patch; another harness's file or folder; or - for standard input
    #[arg(long, value_name = "FILE")]
    samples: PathBuf,
    /// Where the results go [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Follow another harness's rules of extraction and comparison, to compare with its numbers
    #[arg(long, value_name = "HARNESS", value_parser = compat())]
    compat: Option<Compat>,
    /// Run the tests after a failure too, and give each result the share that passed
    #[arg(long)]
    partial: bool,
    /// Grade only part I of N of the tasks, counted from 0
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// The seed of a generated suite
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    limits: Limits,
}

/// How generated code is run.
#[derive(clap::Args)]
pub struct Limits {
    /// Programs that run at once [default: the number of cores]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// CPU seconds for a check function, an assert list or one case [default: 20, or 4 times the reference's]
    #[arg(long, value_name = "SECS", value_parser = seconds)]
    timeout: Option<f64>,
    /// Memory for each program, such as 512M or 8G [default: 4G]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,
    /// Run identical programs again, instead of reusing their verdict
    #[arg(long)]
    no_cache: bool,
    /// Run generated code even if this machine cannot isolate it; the code can then do whatever you can
    #[arg(long)]
    unsafe_no_sandbox: bool,
}

impl Limits {
    pub fn options(&self, compat: Option<Compat>) -> GradeOptions {
        let default = GradeOptions::default();
        GradeOptions {
            jobs: self.jobs.map_or(default.jobs, NonZeroUsize::get),
            timeout: self.timeout,
            partial: false,
            memory: self.memory.unwrap_or(default.memory),
            cache: !self.no_cache,
            compat,
            unsafe_no_sandbox: self.unsafe_no_sandbox,
        }
    }
}

pub fn compat() -> impl TypedValueParser<Value = Compat> {
    PossibleValuesParser::new(["human-eval", "evalplus", "lcb"]).try_map(|name| serde_json::from_value(name.into()))
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds)).ok_or("give from 0.001 to 86400 seconds")
}

/// A unit is required, since a bare `4096` could mean bytes or megabytes.
fn bytes(text: &str) -> Result<u64, &'static str> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match text[number.len()..].to_ascii_lowercase().as_str() {
        "m" | "mb" | "mib" => Some(1 << 20),
        "g" | "gb" | "gib" => Some(1 << 30),
        _ => None,
    };
    let bytes = number.trim().parse::<f64>().ok().zip(unit).map(|(number, unit)| (number * f64::from(unit)) as u64);
    bytes.filter(|bytes| *bytes >= 16 << 20).ok_or("give a size of 16M or more with its unit, such as 512M or 8G")
}

pub fn run(args: Args) -> Result<Exit> {
    let set = TaskSet::open(&args.tasks, &Options { seed: args.seed, filters: args.filters })?;
    let file = SampleFile::check(&args.samples, &set, args.shard)?;
    interrupt::catch()?;
    let mut out = super::out::rows(args.out.as_deref())?;
    let examiner =
        GradeOptions { partial: args.partial, ..args.limits.options(args.compat) }.examiner(&Default::default())?;
    let (mut scores, mut is_incomplete) = (RunningScores::new(set.name(), set.tasks().len()), false);
    let graded = examiner.grader().and_then(|_| {
        let progress = Progress::new("grading", file.count);
        let samples = file.samples()?.map(|read| {
            let (sample, row) = read?;
            let task = Arc::clone(&sample.task);
            Ok((sample, (row, task)))
        });
        interrupt::examine(&examiner, samples, |(row, task), evidence| {
            ensure!(!out.is_closed(), Halt("standard output was closed before every sample was graded".to_owned()));
            // A task without tests has no verdict here, and grading again could not give it one.
            let is_ungraded = evidence.verdict.as_ref().is_some_and(|verdict| verdict.outcome.passed().is_none());
            let fields = row.fields()?;
            let finish = fields.get("finish_reason").and_then(Json::as_str).map(|reason| Finish::of(&reason));
            is_incomplete |= is_ungraded && finish != Some(Finish::Filtered);
            scores.add(&fields, &file.write_result(&row, &task, evidence, args.partial, &mut out)?);
            progress.advance();
            Ok(())
        })
    });
    if interrupt::requested() {
        return Ok(super::ending::interrupted_unwritten(args.out.as_deref()));
    }
    graded?;
    out.finish()?;
    say!("{}", scores.to_string().trim_end());
    if file.filtered_out > 0 {
        say!("samples of tasks that the filters leave out: {}", file.filtered_out);
    }
    Ok(if is_incomplete || scores.has_no_score() { Exit::Incomplete } else { Exit::Done })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_need_a_unit() {
        assert_eq!(["512M", "1.5 GiB", "4g"].map(bytes), [Ok(512 << 20), Ok(3 << 29), Ok(4 << 30)]);
        assert!(["4096", "-1G", "G", "1M", "NaNG"].map(bytes).iter().all(Result::is_err));
    }
}
