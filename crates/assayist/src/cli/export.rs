//! `assayist export`: a run folder as result rows.

use std::path::PathBuf;

use assayist_store::Store;

use super::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// A run folder
    dir: PathBuf,
    /// Where to write the rows [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let store = Store::open(&args.dir)?;
    let mut output = super::out::rows(args.out.as_deref())?;
    let exported = store.for_each_row(|row| {
        anyhow::ensure!(!output.is_closed(), "standard output is closed");
        output.write_row(&row)
    });
    if !output.is_closed() {
        exported?;
    }
    output.finish()?;
    let pending = store.facts()?.pending;
    if pending > 0 {
        say!("warning: {pending} of the run's samples are still to be done, and have no row");
    }
    Ok(Exit::Done)
}
