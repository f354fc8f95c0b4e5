//! `assayist report`: the tables of run folders or result rows, in any format.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use assayist_io::Output;
use assayist_report::{COLUMN_MILLIMETRES, Collector, FigureOptions, ImageFormat, Report};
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
    /// Show only this table, such as `scorecard` or `flips`; may be repeated
    #[arg(long = "table", value_name = "ID")]
    tables: Vec<String>,
    /// Keep only the tables' rows with this value, such as `variant=lv`; may be repeated
    #[arg(long = "where", value_name = "COLUMN=VALUE", value_parser = column_and_value, requires = "tables")]
    rows: Vec<(String, String)>,
    /// For svg and pdf: how to draw a table that has several charts
    #[arg(long, value_name = "KIND", value_parser = ["bars", "dots", "heat", "opposed", "stacked"])]
    chart: Option<String>,
    /// For svg and pdf: the width in millimetres [default: 85, a paper's column]
    #[arg(long, value_name = "MM", value_parser = clap::value_parser!(u16).range(60..=1000))]
    width: Option<u16>,
    /// For latex: a row for each condition, with intervals, instead of models by variants
    #[arg(long)]
    long: bool,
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
    /// One table as a figure
    Svg,
    /// One table as a figure
    Pdf,
}

/// The column is named as in JSON and CSV, or as in the table's heading.
fn column_and_value(text: &str) -> Result<(String, String)> {
    let (column, value) = text.split_once('=').context("write it as COLUMN=VALUE, such as `variant=lv`")?;
    Ok((column.trim().to_lowercase().replace([' ', '-'], "_"), value.trim().to_owned()))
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
            Self::Svg => &["svg"],
            Self::Pdf => &["pdf"],
        }
    }
}

impl Args {
    fn format(&self) -> Result<Format> {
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
        let is_figure = matches!(format, Format::Svg | Format::Pdf);
        ensure!(is_figure || (self.chart.is_none() && self.width.is_none()), "--chart and --width are for svg and pdf");
        ensure!(format == Format::Latex || !self.long, "--long is for latex");
        ensure!(!is_figure || self.tables.len() <= 1, "a figure in {name} shows one table: give --table once");
        if self.out.is_none() && std::io::stdout().is_terminal() {
            ensure!(format != Format::Html, "the HTML page is for a browser; add `--out report.html`");
            ensure!(format != Format::Pdf, "a PDF is not for the terminal; add `--out figure.pdf`");
        }
        Ok(format)
    }

    /// For a figure, the format that holds the same tables.
    fn report_format(&self, format: Format) -> assayist_report::Format {
        match format {
            Format::Text if self.tables.is_empty() => assayist_report::Format::Text,
            Format::Text | Format::Tables | Format::Svg | Format::Pdf => assayist_report::Format::Tables,
            Format::Html => assayist_report::Format::Html,
            Format::Json => assayist_report::Format::Json,
            Format::Csv => assayist_report::Format::Csv,
            Format::Markdown => assayist_report::Format::Markdown,
            Format::Latex => assayist_report::Format::Latex,
        }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let format = args.format()?;
    let mut collector = Collector::new(assayist_studies::HOOKS, args.report_format(format));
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
    report.keep_rows(&args.rows)?;
    if args.long {
        report.keep_tables_long();
    }
    if let Some(warning) = (format == Format::Latex).then(|| report.latex_warning()).flatten() {
        say!("warning: {warning}");
    }
    let mut out = Output::create(args.out.as_deref())?;
    match format {
        Format::Svg => out.write_all(&figure(&args, &report, ImageFormat::Svg)?)?,
        Format::Pdf => out.write_all(&figure(&args, &report, ImageFormat::Pdf)?)?,
        _ => report.write(args.report_format(format), &mut out)?,
    }
    out.finish()?;
    Ok(Exit::Done)
}

/// The inputs and models, as a later command would name them.
fn source(args: &Args) -> String {
    let inputs = args.inputs.iter().map(|input| quote(&input.to_string_lossy()));
    inputs.chain(args.models.iter().map(|model| format!("--model {}", quote(model)))).collect::<Vec<_>>().join(" ")
}

fn figure(args: &Args, report: &Report, format: ImageFormat) -> Result<Vec<u8>> {
    ensure!(
        !args.tables.is_empty(),
        "a figure in svg or pdf shows one table: name it with --table; these results can draw {}",
        report.drawable_tables()
    );
    let millimetres = args.width.unwrap_or(COLUMN_MILLIMETRES).into();
    let figure = report.figure(&FigureOptions { format, millimetres, chart: args.chart.as_deref() })?;
    figure.warnings.iter().for_each(|warning| say!("warning: {warning}"));
    Ok(figure.bytes)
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
