//! `assayist merge`: joins run folders.

use std::path::PathBuf;

use super::Exit;
use super::ending::summarise;
use super::invocation::command_line;

#[derive(clap::Args)]
pub struct Args {
    /// Run folders of one study
    #[arg(required = true, value_name = "DIR")]
    dirs: Vec<PathBuf>,
    /// The merged run's folder; one that exists is added to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    summarise(assayist_studies::cluster::merge(&args.dirs, &args.out, Some(&command_line()))?)
}
