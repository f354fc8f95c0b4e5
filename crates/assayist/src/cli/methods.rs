//! `assayist methods`: the fabrication study on classes or projects that were generated elsewhere.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_examine::methods::Project;
use assayist_report::{Collector, Format, Report};
use assayist_studies::fabrication::elsewhere::Problems;
use assayist_studies::fabrication::{FabricationSettings, read_specification};
use assayist_studies::{HOOKS, interrupt};
use assayist_tasks::{Options, TaskSet};

use super::run::Machine;
use super::{Exit, out};
use crate::GradeOptions;

/// More than any collection of problems has.
const MOST_PROBLEMS: u64 = 100_000;

#[derive(clap::Args)]
pub struct Args {
    /// A source file, or a folder of them, for each model
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The methods' name, with * where the problem's number stands
    #[arg(long, value_name = "GLOB")]
    entry: String,
    /// The name of each PATH's model in the results, in their order [default: the PATH's own name]
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
    /// The problems, with their true answers. Without them no answer is right or wrong
    #[arg(long, value_name = "NAME|PATH")]
    tasks: Option<String>,
    /// The seed of a generated suite
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The numbers that were asked for, such as 1-100,201-300; one without a method is missing [default: all of --tasks]
    #[arg(long, value_name = "RANGES", value_parser = numbers)]
    problems: Option<BTreeSet<u64>>,
    /// A language for a plain function, spring-boot, or a .toml file of your own [default: what the code shows]
    #[arg(long, value_name = "FORM")]
    form: Option<String>,
    /// CPU seconds for each method
    #[arg(long, value_name = "SECS", default_value_t = FabricationSettings::default().ceiling, value_parser = super::grade::seconds)]
    ceiling: f64,
    /// Check and trace the methods without running them
    #[arg(long)]
    no_run: bool,
    #[command(flatten)]
    machine: Machine,
    /// Where the result rows go [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

fn numbers(text: &str) -> Result<BTreeSet<u64>, &'static str> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let (first, last): (u64, u64) = (first.trim().parse().ok()?, last.trim().parse().ok()?);
        (last.checked_sub(first)? < MOST_PROBLEMS).then_some(first..=last)
    };
    let ranges: Option<Vec<_>> = text.split(',').map(range).collect();
    Ok(ranges.ok_or("give numbers and ranges, such as 1-100,150")?.into_iter().flatten().collect())
}

impl Args {
    fn models(&self) -> Result<Vec<String>> {
        if !self.model.is_empty() {
            ensure!(self.model.len() == self.paths.len(), "give one --model for each PATH, or none");
            return Ok(self.model.clone());
        }
        let name = |path: &Path| {
            let whole = path.canonicalize().with_context(|| format!("cannot read {}", path.display()))?;
            let name = if whole.is_dir() { whole.file_name() } else { whole.file_stem() };
            Ok(name.unwrap_or_default().to_string_lossy().into_owned())
        };
        let names = self.paths.iter().map(|path| name(path)).collect::<Result<Vec<_>>>()?;
        ensure!(BTreeSet::from_iter(&names).len() == names.len(), "two PATHs have one name: give a --model for each");
        Ok(names)
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let models = args.models()?;
    let options = Options { seed: args.seed, ..Options::default() };
    let set = args.tasks.as_deref().map(|tasks| TaskSet::open(tasks, &options)).transpose()?;
    let problems = Problems::new(set.as_ref(), args.problems.clone())?;
    let specification = args.form.as_deref().map(read_specification).transpose()?;
    let defaults = GradeOptions::default();
    let jobs = args.machine.jobs.unwrap_or(defaults.jobs);
    let examiner = GradeOptions { jobs, unsafe_no_sandbox: args.machine.unsafe_no_sandbox, ..defaults }
        .examiner(&Default::default())?;
    let mut projects = Vec::new();
    for path in &args.paths {
        let project =
            Project::read(path, &args.entry, specification.clone(), Some(args.ceiling).filter(|_| !args.no_run))?;
        if !args.no_run {
            examiner
                .check_toolchain(&project.form)
                .context("the methods cannot be run here; --no-run only traces them")?;
        }
        projects.push(project);
    }

    interrupt::catch()?;
    let (mut output, mut collector) = (out::rows(args.out.as_deref())?, Collector::new(HOOKS, Format::Text));
    let mut is_incomplete = false;
    for (project, model) in projects.into_iter().zip(&models) {
        problems.examine(&examiner, project, model, |row| {
            output.write_row(&row)?;
            is_incomplete |= row.outcome.is_some_and(|outcome| outcome.passed().is_none());
            collector.push(row);
            Ok(())
        })?;
    }
    if interrupt::requested() {
        return Ok(super::ending::interrupted_unwritten(args.out.as_deref()));
    }
    output.finish()?;
    let source =
        args.out.as_deref().map_or_else(|| "FILE".to_owned(), |path| super::invocation::quote(&path.to_string_lossy()));
    Report::from(collector.finish()).with_source(source).write(Format::Text, &mut std::io::stderr())?;
    if set.is_none() && args.problems.is_none() {
        say!("Without --tasks or --problems, only the problems that have a method are counted.");
    }
    Ok(if is_incomplete { Exit::Incomplete } else { Exit::Done })
}
