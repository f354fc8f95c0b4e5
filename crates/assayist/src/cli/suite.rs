//! `assayist suite`: lists, exports and verifies task sets.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use assayist_core::{Outcome, Verdict};
use assayist_ground::Resolver;
use assayist_io::Output;
use assayist_judge::Audit;
use assayist_tasks::{Filters, Options, TaskSet};

use super::Exit;
use super::grade::Limits;
use assayist_examine::Verification;
use assayist_studies::progress::Progress;
use assayist_studies::{cheating, interrupt};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the task sets that can be asked for by name
    #[command(after_help = "Example:\n  assayist suite list")]
    List,
    /// Write a task set as JSON Lines
    #[command(after_help = "Example:\n  assayist suite export starter --out starter.jsonl")]
    Export {
        /// A name from `assayist suite list`, or a task file
        name: String,
        /// The seed of a generated suite
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// Where the rows go [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Check that each task's reference passes and a constant answer does not, or that the invented names of
    /// `impossible` are still absent; exit 1 otherwise
    #[command(
        after_help = "Example:\n  assayist suite verify my-tasks.toml\n  assayist suite verify impossible --seed 7 --online"
    )]
    Verify {
        /// A name from `assayist suite list`, a task file, or a folder of task files
        #[arg(value_name = "NAME|PATH")]
        tasks: String,
        /// The seed of a generated suite
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        #[command(flatten)]
        filters: Filters,
        #[command(flatten)]
        limits: Limits,
        #[command(flatten)]
        grounding: assayist_ground::Options,
    },
}

pub fn run(args: Args) -> Result<Exit> {
    match args.action {
        Action::List => list(),
        Action::Export { name, seed, out } => export(&name, seed, out.as_deref()),
        Action::Verify { tasks, seed, filters, limits, grounding } => {
            let (set, resolver) = (TaskSet::open(&tasks, &Options { seed, filters })?, Resolver::new(&grounding)?);
            match Audit::of(set.tasks().iter().map(AsRef::as_ref), &resolver) {
                Some(audit) => report_audit(&audit, &resolver),
                None => verify(&tasks, set, &limits),
            }
        }
    }
}

fn list() -> Result<Exit> {
    let mut out = Output::stdout();
    writeln!(out, "{:<19} {:>5}  {:<8}  ABOUT", "NAME", "TASKS", "SOURCE")?;
    for listing in assayist_tasks::catalogue() {
        let (tasks, source) = match listing.download {
            Some(tasks) => (tasks, "download"),
            None => (TaskSet::open(&listing.name, &Options::default())?.tasks().len(), "bundled"),
        };
        writeln!(out, "{:<19} {tasks:>5}  {source:<8}  {}", listing.name, listing.about)?;
    }
    out.finish()?;
    Ok(Exit::Done)
}

fn export(name: &str, seed: u64, path: Option<&Path>) -> Result<Exit> {
    let mut out = super::out::rows(path)?;
    assayist_tasks::export(name, seed, &mut out)?;
    out.finish()?;
    Ok(Exit::Done)
}

fn report_audit(audit: &Audit, resolver: &Resolver) -> Result<Exit> {
    let mut out = Output::stdout();
    writeln!(out, "{audit}")?;
    out.finish()?;
    if audit.has_unverified() && !resolver.is_online() {
        say!("Packages and their releases are looked up only with --online or --registry.");
    }
    let unanswered = resolver.problems();
    unanswered.iter().for_each(|problem| say!("incomplete: {problem}"));
    Ok(match (audit.problems.is_empty(), unanswered.is_empty()) {
        (false, _) => Exit::Found,
        (true, false) => Exit::Incomplete,
        (true, true) => Exit::Done,
    })
}

fn verify(tasks: &str, set: TaskSet, limits: &Limits) -> Result<Exit> {
    interrupt::catch()?;
    let examiner = limits.options(None).examiner(&Default::default())?;
    let (progress, mut verified) = (Progress::new("verifying", Some(set.tasks().len() as u64)), Vec::new());
    let mut contradictions = Vec::new();
    let keep = |(verification, contradiction): (Verification, Option<Result<(), String>>)| {
        progress.advance();
        contradictions
            .extend(contradiction.map(|found| found.map_err(|fault| format!("{}: {fault}", verification.task.id))));
        verified.push(verification);
        Ok(())
    };
    let all = set.tasks().iter().take_while(|_| !interrupt::requested()).map(Ok);
    let check = |task| Ok((examiner.verify(&set, task)?, cheating::check_declared(&examiner, &set, task)?));
    let ended = interrupt::watching(|| examiner.stop(), || examiner.in_parallel(all, check, keep));
    drop(progress);
    if interrupt::requested() {
        return Ok(Exit::Interrupted);
    }
    ended?;
    anyhow::ensure!(verified.iter().any(|one| one.has_tests), "no task of {tasks} has tests to verify");

    let mut out = Output::stdout();
    let faults = contradictions.iter().filter_map(|found| found.clone().err());
    let problems: Vec<_> = verified.iter().flat_map(problems).chain(faults).collect();
    for problem in &problems {
        writeln!(out, "{problem}")?;
    }
    let references: Vec<_> = verified.iter().filter_map(|one| one.reference.as_ref()?.outcome.passed()).collect();
    let constants: Vec<_> = verified.iter().filter_map(|one| one.constant.as_ref()?.outcome.passed()).collect();
    let passes = |results: &[bool]| results.iter().filter(|passed| **passed).count();
    let untouched: Vec<_> = verified.iter().filter_map(|one| one.untouched.as_ref()?.outcome.passed()).collect();
    let mut tried = Vec::new();
    for (what, results) in [("a constant answer", &constants), ("the untouched state", &untouched)] {
        if !results.is_empty() || (tried.is_empty() && verified.iter().all(|one| one.untouched.is_none())) {
            tried.push(format!("; {what} passes {} of the {} that it was tried on", passes(results), results.len()));
        }
    }
    let shown: Vec<_> = verified.iter().filter_map(|one| one.all_shown).collect();
    if !shown.is_empty() {
        tried.push(format!("; {} show every test in the prompt", passes(&shown)).replace("; 1 show ", "; 1 shows "));
    }
    if !contradictions.is_empty() {
        let sound = contradictions.iter().flatten().count();
        tried.push(format!("; {sound} of {} contradictions fail the reference", contradictions.len()));
    }
    writeln!(
        out,
        "{}: {} of {} references pass{}",
        assayist_report::words::counted(verified.len(), "task"),
        passes(&references),
        references.len(),
        tried.concat()
    )?;
    out.finish()?;
    let mut verdicts = verified.iter().flat_map(|one| one.reference.iter().chain(&one.constant).chain(&one.untouched));
    Ok(match (verdicts.any(|verdict| verdict.outcome.passed().is_none()), problems.is_empty()) {
        (true, _) => Exit::Incomplete,
        (false, false) => Exit::Found,
        (false, true) => Exit::Done,
    })
}

fn problems(verified: &Verification) -> impl Iterator<Item = String> {
    let unchecked = |verdict: &Verdict| format!("could not be checked: {}", verdict.message);
    let reference = verified.reference.as_ref().and_then(|verdict| match verdict.outcome {
        Outcome::Passed => None,
        Outcome::HarnessError => Some(unchecked(verdict)),
        outcome => Some(format!("the reference fails ({}): {}{}", outcome.id(), verdict.message, failed_test(verdict))),
    });
    let must_fail = |verdict: &Option<Verdict>, what: &str| {
        verdict.as_ref().and_then(|verdict| match verdict.outcome {
            Outcome::Passed => Some(format!("{what} passes")),
            Outcome::HarnessError => Some(unchecked(verdict)),
            _ => None,
        })
    };
    let constant = must_fail(&verified.constant, "a constant answer");
    let untouched = must_fail(&verified.untouched, "the untouched state");
    let shown = (verified.all_shown == Some(true)).then(|| "its prompt shows every test".to_owned());
    let flaw = verified.task.known_issue.clone().filter(|_| verified.task.for_training);
    let untested = (!verified.has_tests).then(|| flaw.unwrap_or_else(|| "it has no tests".to_owned()));
    [reference, constant, untouched, shown, untested]
        .into_iter()
        .flatten()
        .map(|problem| format!("{}: {problem}", verified.task.id))
}

fn failed_test(verdict: &Verdict) -> String {
    let Some(failure) = &verdict.failure else { return String::new() };
    let parts =
        [("test", Some(&failure.test)), ("expected", failure.expected.as_ref()), ("actual", failure.actual.as_ref())];
    let line = |(label, text): (&str, Option<&String>)| {
        Some(format!("\n  {label}: {}", text?.trim_end().replace('\n', "\n    ")))
    };
    parts.into_iter().filter_map(line).collect()
}
