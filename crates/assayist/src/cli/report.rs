//! `assayist report`: the tables of run folders or result rows, in any format.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_io::Output;
use assayist_report::{Collector, Report};
use assayist_store::Store;

use clap::ValueEnum;

use super::invocation::quote;
use super::{Exit, out};

#[derive(clap::Args)]
pub struct Args {
    /// Run folders, or files of result rows or of what `judge` labelled
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// [default: what the extension of --out says, else text]
    #[arg(long)]
    format: Option<Format>,
    /// Show only this model, by its name in the results; may be repeated
    #[arg(long = "model", value_name = "NAME")]
    models: Vec<String>,
    /// Show only this table, such as `scores` or `flips`; may be repeated
    #[arg(long = "table", value_name = "ID")]
    tables: Vec<String>,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A summary that fits a screen
    Text,
    /// Every table, as plain text
    Tables,
    /// One self-contained page, with charts and every sample
    Html,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
    #[value(alias = "tex")]
    Latex,
}

impl Format {
    /// The usual one first.
    fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Text | Self::Tables => &["txt", "text", "log"],
            Self::Html => &["html", "htm"],
            Self::Json => &["json"],
            Self::Csv => &["csv"],
            Self::Markdown => &["md", "markdown"],
            Self::Latex => &["tex", "latex"],
        }
    }
}

impl Args {
    fn format(&self) -> Result<assayist_report::Format> {
        let all = Format::value_variants();
        let format = match (self.format, out::extension(self.out.as_deref())) {
            (Some(format), _) => format,
            (None, None) => Format::Text,
            (None, Some(given)) => {
                *all.iter().find(|format| format.extensions().contains(&given.as_str())).with_context(|| {
                    let known: Vec<_> = all[1..].iter().map(|format| format!(".{}", format.extensions()[0])).collect();
                    format!(
                        "a report cannot be written as .{given}: end --out in {}, or give --format",
                        known.join(", ")
                    )
                })?
            }
        };
        let name = format.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        out::check_extension(self.out.as_deref(), &name, format.extensions())?;
        Ok(match format {
            Format::Text if self.tables.is_empty() => assayist_report::Format::Text,
            Format::Text | Format::Tables => assayist_report::Format::Tables,
            Format::Html => assayist_report::Format::Html,
            Format::Json => assayist_report::Format::Json,
            Format::Csv => assayist_report::Format::Csv,
            Format::Markdown => assayist_report::Format::Markdown,
            Format::Latex => assayist_report::Format::Latex,
        })
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let format = args.format()?;
    let floods_terminal =
        format == assayist_report::Format::Html && args.out.is_none() && std::io::stdout().is_terminal();
    ensure!(!floods_terminal, "the HTML page is for a browser; add `--out report.html`");
    let mut collector = Collector::new(assayist_studies::HOOKS, format);
    collector.keep_models(&args.models);
    let is_empty = |input: &PathBuf| input.metadata().is_ok_and(|found| found.is_file() && found.len() == 0);
    for input in &args.inputs {
        // A shard may get no tasks.
        if is_empty(input) && !args.inputs.iter().all(is_empty) {
            say!("warning: {} holds no rows", input.display());
        } else {
            read_input(input, &mut collector)?;
        }
    }
    collector.check_models()?;
    let mut report = Report::from(collector.finish()).with_source(source(&args));
    if !args.tables.is_empty() {
        report.keep_tables(&args.tables)?;
    }
    let mut out = Output::create(args.out.as_deref())?;
    report.write(format, &mut out)?;
    out.finish()?;
    Ok(Exit::Done)
}

/// The inputs and models, as a later command would name them.
fn source(args: &Args) -> String {
    let inputs = args.inputs.iter().map(|input| quote(&input.to_string_lossy()));
    inputs.chain(args.models.iter().map(|model| format!("--model {}", quote(model)))).collect::<Vec<_>>().join(" ")
}

/// Adds a run folder, or a file of result rows.
pub fn read_input(path: &Path, collector: &mut Collector) -> Result<()> {
    if !path.is_dir() {
        return collector.read_file(path);
    }
    let store = Store::open(path)?;
    collector.begin_input();
    collector.add_facts(store.facts()?);
    store.for_each_pending(|row| collector.push_pending(row))?;
    store.for_each_row(|row| {
        collector.push(row);
        Ok(())
    })
}
