//! `assayist compare`: two sets of results, and an exit code that a release can be gated on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use assayist_core::RunFacts;
use assayist_io::Output;
use assayist_report::{Collector, Comparison, ComparisonFormat, Conclusion, Results};
use assayist_store::Store;

use super::Exit;
use super::report::read_input;
use assayist_studies::run::StudyRecord;

#[derive(clap::Args)]
pub struct Args {
    /// The run folder, or file of result rows, to compare against
    base: PathBuf,
    /// The run folder, or file of result rows, under test
    new: PathBuf,
    /// The two are equivalent where the interval of their difference is inside this many percentage points
    #[arg(long, value_name = "POINTS", default_value_t = Comparison::DEFAULT_MARGIN, value_parser = points)]
    margin: f64,
    #[arg(long, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// For a pull request
    #[value(alias = "md")]
    Markdown,
}

fn points(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|points| (0.0..=100.0).contains(points)).ok_or("give a number of points from 0 to 100")
}

fn read(path: &Path) -> Result<Results> {
    let mut collector = Collector::new(assayist_studies::HOOKS, assayist_report::Format::Text);
    read_input(path, &mut collector)?;
    if path.is_dir()
        && let Some(shard) = StudyRecord::read(&Store::open(path)?)?.map(|record| record.shard()).transpose()?.flatten()
    {
        let missing_shards = (0..shard.count()).filter(|other| *other != shard.index()).collect();
        collector.add_facts(RunFacts { missing_shards, ..RunFacts::default() });
    }
    Ok(collector.finish())
}

pub fn run(args: Args) -> Result<Exit> {
    let comparison = Comparison::new(&read(&args.base)?, &read(&args.new)?, args.margin)?;
    let format = match args.format {
        Format::Text => ComparisonFormat::Text,
        Format::Json => ComparisonFormat::Json,
        Format::Markdown => ComparisonFormat::Markdown,
    };
    let mut out = Output::stdout();
    comparison.write(format, &mut out)?;
    out.finish()?;
    Ok(match comparison.verdict() {
        Conclusion::Worse => Exit::Found,
        _ if comparison.is_complete() => Exit::Done,
        _ => Exit::Incomplete,
    })
}
