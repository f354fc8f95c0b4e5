//! `assayist regrade`: a run's evidence again, from its stored replies.

use std::path::PathBuf;

use super::Exit;
use super::ending::conclude;
use super::run::Machine;
use assayist_studies::calling::Mode;
use assayist_studies::interrupt;
use assayist_studies::run::Run;

#[derive(clap::Args)]
pub struct Args {
    /// A run folder
    dir: PathBuf,
    /// Where the run's task files are now, if they have moved; may be repeated
    #[arg(long, value_name = "NAME|PATH")]
    tasks: Vec<String>,
    #[command(flatten)]
    machine: Machine,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let run = Run::reopen(&args.dir, Mode::Offline, args.machine.unsafe_no_sandbox, |settings| {
        settings.grading.jobs = args.machine.jobs;
        if !args.tasks.is_empty() {
            settings.tasks = args.tasks;
        }
    })?;
    interrupt::catch()?;
    run.regrade()?;
    conclude(&run)
}
