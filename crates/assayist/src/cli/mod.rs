//! The command line: one module a command, each with its `Args` and a `run`.

mod check;
mod compare;
mod doctor;
mod ending;
mod explain;
mod export;
mod grade;
mod invocation;
mod judge;
mod label_mutants;
mod merge;
mod methods;
mod mutate;
mod out;
mod regrade;
mod report;
mod run;
mod serve;
mod slurm;
mod suite;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use assayist_core::Halt;
use assayist_io::Output;
use clap::{CommandFactory, Parser, Subcommand};

/// Tells whether a code model can be trusted, which a pass rate does not.
#[derive(Parser)]
#[command(name = "assayist", version, max_term_width = 110)]
#[command(after_help = "Example:\n  assayist run --tasks starter --limit 5")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Ask models for code, test and analyse it, and report
    #[command(
        after_help = "Example:\n  assayist run --study robustness --tasks humaneval --model openai:gpt-5-mini --out runs/mini"
    )]
    Run(Box<run::Args>),
    /// Test samples that were generated elsewhere
    #[command(after_help = "Example:\n  assayist grade --tasks humaneval --samples samples.jsonl --out results.jsonl")]
    Grade(grade::Args),
    /// Summarise run folders or files of result rows
    #[command(after_help = "Example:\n  assayist report runs/mini --format markdown")]
    Report(report::Args),
    /// Say whether NEW is better or worse than BASE; exit 1 on a regression
    #[command(after_help = "Example:\n  assayist compare runs/old runs/new --margin 3")]
    Compare(compare::Args),
    /// Recompute a run's evidence from its stored replies
    #[command(after_help = "Example:\n  assayist regrade runs/mini")]
    Regrade(regrade::Args),
    /// Write every sample of a run, with its evidence, as result rows
    #[command(after_help = "Example:\n  assayist export runs/mini --out rows.jsonl")]
    Export(export::Args),
    /// List, export or verify task suites
    #[command(after_help = "Example:\n  assayist suite export starter --out starter.jsonl")]
    Suite(suite::Args),
    /// Say what isolation and which toolchains this machine has
    #[command(after_help = "Example:\n  assayist doctor")]
    Doctor(doctor::Args),
    /// Print the reference of the rules of `check`
    #[command(after_help = "Example:\n  assayist rules | less")]
    Rules,
    /// Print the JSON Schema of a study file
    #[command(after_help = "Example:\n  assayist schema > study.schema.json")]
    Schema,
    /// Join the shards of a run
    #[command(after_help = "Example:\n  assayist merge runs/shard-* --out runs/all")]
    Merge(merge::Args),
    /// Reword the prompts of a task set
    #[command(after_help = "Example:\n  assayist mutate --tasks starter --kind lv,us --out mutants.jsonl")]
    Mutate(mutate::Args),
    /// Have people label a sample of mutants, and compare them with the judge
    #[command(after_help = "Example:\n  assayist label-mutants export runs/mini --out sheet.csv")]
    LabelMutants(label_mutants::Args),
    /// Find the fewest edits that flip each flipped task of a robustness run
    #[command(after_help = "Example:\n  assayist explain runs/mini")]
    Explain(explain::Args),
    /// Label replies as correct, refusal, error or hallucination
    #[command(after_help = "Example:\n  assayist judge --responses replies.jsonl --out labelled.jsonl")]
    Judge(judge::Args),
    /// Run the fabrication study on classes or projects that were generated elsewhere
    #[command(
        after_help = "Example:\n  assayist methods gemini/ gpt/ --entry 'Question*' --tasks euler --out rows.jsonl"
    )]
    Methods(methods::Args),
    /// Find fabricated results and invented names in source code
    #[command(after_help = "Example:\n  assayist check src --diff origin/main")]
    Check(check::Args),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  assayist completions bash > ~/.local/share/bash-completion/completions/assayist"
    )]
    Completions { shell: clap_complete::Shell },
    /// Grade for the Python package, which starts this itself
    #[command(hide = true)]
    Serve(serve::Args),
}

/// The exit codes that scripts rely on. An error is `BadInput`, unless its cause is a [`Halt`] or a full disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Done = 0,
    Found = 1,
    BadInput = 2,
    Incomplete = 3,
    Interrupted = assayist_studies::interrupt::EXIT_CODE as isize,
}

fn dispatch(command: Command) -> anyhow::Result<Exit> {
    match command {
        Command::Run(args) => run::run(*args),
        Command::Grade(args) => grade::run(args),
        Command::Report(args) => report::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Regrade(args) => regrade::run(args),
        Command::Export(args) => export::run(args),
        Command::Suite(args) => suite::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Rules => print(assayist_check::reference().as_bytes()),
        Command::Schema => {
            print(format!("{:#}\n", schemars::schema_for!(assayist_studies::settings::Settings).as_value()).as_bytes())
        }
        Command::Merge(args) => merge::run(args),
        Command::Mutate(args) => mutate::run(args),
        Command::LabelMutants(args) => label_mutants::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Judge(args) => judge::run(args),
        Command::Methods(args) => methods::run(args),
        Command::Check(args) => check::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Completions { shell } => completions(shell),
    }
}

fn print(text: &[u8]) -> anyhow::Result<Exit> {
    let mut out = Output::stdout();
    out.write_all(text)?;
    out.finish()?;
    Ok(Exit::Done)
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "assayist", &mut script);
    print(&script)
}

fn is_disk_fault(cause: &(dyn std::error::Error + 'static)) -> bool {
    let kind = cause.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
    matches!(kind, Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge))
        || assayist_store::is_disk_fault(cause)
}

fn explain_failure(error: anyhow::Error) -> Exit {
    say!("error: {error:#}");
    if error.chain().any(is_disk_fault) {
        say!("The disk is full or failing. What was stored is kept: make room, and run the same command again.");
        return Exit::Incomplete;
    }
    if error.chain().any(|cause| cause.is::<Halt>()) { Exit::Incomplete } else { Exit::BadInput }
}

pub fn main() -> ExitCode {
    let command = Cli::parse().command;
    let outcome = assayist_studies::interrupt::listen().map_err(Into::into).and_then(|()| dispatch(command));
    ExitCode::from(outcome.unwrap_or_else(explain_failure) as u8)
}
