//! `assayist label-mutants`: sheets of mutants for people to label, and their agreement with the judge.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use assayist_io::Output;

use super::Exit;
use assayist_studies::robustness::labels::Pool;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Write a stratified sample of mutants as a CSV sheet, without the judge's answers
    #[command(after_help = "Example:\n  assayist label-mutants export runs/mini --out sheet.csv")]
    Export {
        /// A run folder, or a file that `mutate` wrote
        input: PathBuf,
        /// How many mutants
        #[arg(long, value_name = "N", default_value = "100")]
        size: NonZeroUsize,
        /// Fixes the sample
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// Where to write the sheet [default: standard output]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Read filled-in sheets, and say how far their majority agrees with the judge
    #[command(after_help = "Example:\n  assayist label-mutants agreement runs/mini first.csv second.csv third.csv")]
    Agreement {
        /// The run folder or file that the sheets were exported from
        input: PathBuf,
        /// One sheet for each person
        #[arg(required = true)]
        sheets: Vec<PathBuf>,
        #[arg(long, value_enum, default_value_t = Format::Text)]
        format: Format,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> Result<Exit> {
    match args.command {
        Command::Export { input, size, seed, out } => {
            super::out::check_extension(out.as_deref(), "CSV", &["csv"])?;
            let pool = Pool::read(&input)?;
            let mut output = Output::create(out.as_deref())?;
            let count = pool.write_sheet(size.get(), seed, &mut output)?;
            output.finish()?;
            say!("{count} mutants. Give each person a copy, to write yes or no under `compliant` and `natural`.");
        }
        Command::Agreement { input, sheets, format } => {
            let table = Pool::read(&input)?.agreement(&sheets)?;
            let text = match format {
                Format::Text => table.to_text(),
                Format::Json => table.to_json().to_string(),
                Format::Markdown => table.to_markdown(),
            };
            super::print(format!("{}\n", text.trim_end()).as_bytes())?;
        }
    }
    Ok(Exit::Done)
}
