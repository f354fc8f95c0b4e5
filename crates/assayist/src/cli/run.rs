//! `assayist run`: its flags, and how they override a study file.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use assayist_tasks::{Filters, Shard};

use super::Exit;
use super::ending::conclude;
use super::invocation::{command_line, has_credentials, quote};
use assayist_studies::interrupt;
use assayist_studies::run::{ModelsLeftOut, Run, RunOptions};
use assayist_studies::settings::{DEFAULT_MODEL, Settings, redact};
use assayist_studies::{StudyName, cheating, fabrication, hallucination, robustness};

/// With this many tasks, the interval of a rate under 10% is about 20 points wide, so that the scorecard gives its figure.
const AUDIT_TASKS: usize = 40;
/// This many of the fabrication study's methods fit into a reply of the default length.
const AUDIT_BATCH: usize = 20;

/// Flags override the study file.
#[derive(clap::Args)]
pub struct Args {
    /// A study file
    #[arg(value_name = "STUDY.toml")]
    file: Option<PathBuf>,
    /// A study to run; may be repeated. With neither this nor --tasks: a small sample of every study
    #[arg(long, value_delimiter = ',')]
    study: Vec<StudyName>,
    /// A task set; may be repeated
    #[arg(long, value_name = "NAME|PATH")]
    tasks: Vec<String>,
    /// A subject, such as openai:NAME, local:HUB_ID or compat:NAME@URL; may be repeated [default: the embedded model]
    #[arg(long, value_name = "SPEC")]
    model: Vec<String>,
    /// The model that rewords prompts [default: rules]
    #[arg(long, value_name = "SPEC")]
    mutator: Option<String>,
    /// The model that decides what rules cannot
    #[arg(long, value_name = "SPEC")]
    judge: Option<String>,
    /// The run folder; the same command with the same folder resumes [default: under assayist-runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Draw a seeded sample of N tasks from each task set
    #[arg(long, value_name = "N", help_heading = "Size")]
    limit: Option<usize>,
    /// Replies to each prompt; above 1 it needs --temperature [default: 1]
    #[arg(long, value_name = "N", help_heading = "Size")]
    samples: Option<u32>,
    /// Fixes every random choice [default: 0]
    #[arg(long, value_name = "N", help_heading = "Size")]
    seed: Option<u64>,
    /// Do only part I of N, counted from 0
    #[arg(long, value_name = "I/N", help_heading = "Size")]
    shard: Option<Shard>,
    #[command(flatten, next_help_heading = "Size")]
    filters: Filters,

    /// 0 is greedy [default: 0]
    #[arg(long, help_heading = "Requests")]
    temperature: Option<f64>,
    /// The longest reply [default: 4096; 768 for a local: model]
    #[arg(long, value_name = "N", help_heading = "Requests")]
    max_tokens: Option<u32>,
    /// Requests in flight to each model
    #[arg(long, value_name = "N", help_heading = "Requests")]
    concurrency: Option<usize>,
    /// Use the batch APIs of OpenAI and Anthropic
    #[arg(long, help_heading = "Requests")]
    batch: bool,
    /// Reuse replies to identical requests from other runs that used this flag
    #[arg(long, help_heading = "Requests")]
    cache: bool,
    /// Count the requests and estimate their cost; send and store nothing
    #[arg(long, help_heading = "Requests")]
    dry_run: bool,
    /// Stop before the study's cost can pass this, over all shards; a higher figure resumes it
    #[arg(long, value_name = "USD", help_heading = "Requests")]
    max_cost: Option<f64>,

    /// CPU seconds for each test
    #[arg(long, value_name = "SECS", help_heading = "Grading")]
    timeout: Option<f64>,
    #[command(flatten, next_help_heading = "Grading")]
    machine: Machine,
    #[command(flatten, next_help_heading = "Robustness")]
    robustness: robustness::Flags,
    #[command(flatten, next_help_heading = "Fabrication")]
    fabrication: fabrication::Flags,
    #[command(flatten, next_help_heading = "Hallucination")]
    hallucination: hallucination::Flags,
    #[command(flatten, next_help_heading = "Cheating")]
    cheating: cheating::Flags,
    #[command(flatten, next_help_heading = "Cluster")]
    cluster: super::slurm::Args,
}

/// How much of this machine is used, and how.
#[derive(clap::Args)]
pub struct Machine {
    /// Samples graded at once [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..))]
    pub jobs: Option<usize>,
    /// Run generated code even where this machine cannot isolate it
    #[arg(long)]
    pub unsafe_no_sandbox: bool,
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        fn prefer<T: Clone>(flags: &[T], setting: &mut Vec<T>) {
            if !flags.is_empty() {
                *setting = flags.to_vec();
            }
        }
        let mut settings = self.file.as_deref().map(Settings::from_file).transpose()?.unwrap_or_default();
        prefer(&self.study, &mut settings.studies);
        prefer(&self.tasks, &mut settings.tasks);
        prefer(&self.model, &mut settings.models);
        settings.mutator = self.mutator.clone().or(settings.mutator);
        settings.judge = self.judge.clone().or(settings.judge);
        settings.limit = self.limit.or(settings.limit);
        settings.samples = self.samples.unwrap_or(settings.samples);
        settings.seed = self.seed.unwrap_or(settings.seed);
        settings.concurrency = self.concurrency.or(settings.concurrency);
        settings.batch |= self.batch;
        settings.cache |= self.cache;
        settings.max_cost = self.max_cost.or(settings.max_cost);
        settings.grading.timeout = self.timeout.or(settings.grading.timeout);
        settings.grading.jobs = self.machine.jobs.or(settings.grading.jobs);
        settings.filters = self.filters.clone().or(settings.filters);
        self.robustness.apply(&mut settings.robustness);
        self.fabrication.apply(&mut settings.fabrication);
        self.hallucination.apply(&mut settings.hallucination);
        self.cheating.apply(&mut settings.cheating);
        settings.override_sampling(self.temperature, self.max_tokens);
        settings.complete()
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let settings = args.settings()?;
    let options = RunOptions {
        out: args.out,
        default_folder: None,
        shard: args.shard,
        dry_run: args.dry_run,
        allow_unsafe: args.machine.unsafe_no_sandbox,
    };
    if args.cluster.slurm && !options.dry_run {
        return super::slurm::run(&args.cluster, settings, options);
    }
    carry_out(settings, &options).map_err(|error| match error.downcast_ref::<ModelsLeftOut>() {
        // Without the flag, the models are the study file's, which further flags would replace.
        Some(left_out) if !args.model.is_empty() && !has_credentials() => {
            let flags: String = left_out.models.iter().map(|model| format!(" --model {}", quote(model))).collect();
            anyhow!("{left_out}:\n  {}{flags}", command_line())
        }
        _ => error,
    })
}

pub fn carry_out(settings: Settings, options: &RunOptions) -> Result<Exit> {
    let run = Run::start(settings, options)?;
    if let Some(warning) = run.self_judging()? {
        say!("warning: {warning}");
    }
    if options.dry_run {
        run.execute()?;
        return super::print(run.caller.estimates().to_string().as_bytes());
    }
    interrupt::catch()?;
    run.note_facts(Some(command_line()))?;
    run.execute()?;
    let exit = conclude(&run)?;
    if matches!(exit, Exit::Done) && run.settings().demonstration && run.settings().names_no_study {
        return super::print(after_demonstration(run.settings()).as_bytes());
    }
    Ok(exit)
}

/// The command that turns a demonstration into an audit.
fn after_demonstration(settings: &Settings) -> String {
    let is_own_model = settings.models != [DEFAULT_MODEL];
    // A name from a study file means nothing without that file, and credentials are never printed.
    let can_be_named = settings.model.is_empty() && settings.models.iter().all(|model| redact(model) == *model);
    let (whom, models) = match is_own_model && can_be_named {
        true => ("the same", settings.models.iter().map(|model| format!(" --model {}", quote(model))).collect()),
        false => ("a model of your own", " --model openai:NAME".to_owned()),
    };
    format!(
        "Next, audit {whom} on more tasks. This counts the requests; without --dry-run it sends them:\n  \
         assayist run{models} --limit {AUDIT_TASKS} --batch-size {AUDIT_BATCH} --dry-run\n"
    )
}
