//! `assayist check`: the linter, with the settings file nearest to what it checks.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use assayist_check::{Baseline, Confidence, Config, Format, Request};
use assayist_io::Output;
use serde::Deserialize;

use super::Exit;

const SETTINGS_FILE: &str = "assayist.toml";

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders; ignore files are honoured
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// This function, or each that a glob names, must compute an answer, so any constant counts; - means each script
    #[arg(long, value_name = "NAME|GLOB")]
    entry: Option<String>,
    /// Report only what has come since the branch left this git revision
    #[arg(long, value_name = "REV")]
    diff: Option<String>,
    #[command(flatten)]
    grounding: assayist_ground::Options,
    /// [default: what the extension of --out says, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The least confidence to report [default: medium]
    #[arg(long, value_name = "LEVEL")]
    confidence: Option<Confidence>,
    /// Switch these rules off; `assayist rules` lists them
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    ignore: Vec<String>,
    /// A settings file [default: the nearest assayist.toml above the first PATH]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Leave out the findings that this file holds
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Write the findings to this file as the baseline, instead of reporting them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff"])]
    write_baseline: Option<PathBuf>,
    /// Write to this file instead of standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsFile {
    #[serde(default)]
    check: Config,
}

fn config(named: Option<&Path>, first_path: &Path) -> Result<Config> {
    let start = first_path.canonicalize().unwrap_or_default();
    let nearest = || start.ancestors().map(|folder| folder.join(SETTINGS_FILE)).find(|file| file.is_file());
    let Some(file) = named.map(Path::to_owned).or_else(nearest) else { return Ok(Config::default()) };
    let config = assayist_studies::toml_file::read::<SettingsFile>(&file)?.check;
    let root = std::path::absolute(&file)?.with_file_name("");
    Ok(Config { baseline: config.baseline.as_ref().map(|baseline| root.join(baseline)), root, ..config })
}

fn format(chosen: Option<Format>, out: Option<&Path>) -> Result<Format> {
    let format = chosen.unwrap_or(match super::out::extension(out).as_deref() {
        Some("json") => Format::Json,
        Some("sarif") => Format::Sarif,
        _ => Format::Text,
    });
    match format {
        Format::Json => super::out::check_extension(out, "JSON", &["json"]),
        Format::Sarif => super::out::check_extension(out, "SARIF", &["sarif", "json"]),
        _ => super::out::check_extension(out, "plain text", &["txt"]),
    }?;
    Ok(format)
}

pub fn run(args: Args) -> Result<Exit> {
    let format = format(args.format, args.out.as_deref())?;
    let mut config = config(args.config.as_deref(), &args.paths[0])?;
    config.confidence = args.confidence.unwrap_or(config.confidence);
    config.ignore.extend(args.ignore);
    let baseline = args.baseline.or(config.baseline.take());
    let request = Request { paths: args.paths, entry: args.entry, diff: args.diff, config, grounding: args.grounding };
    let mut review = assayist_check::check(&request)?;
    match (args.write_baseline, baseline) {
        (Some(file), _) => Baseline::write(&file, &mut review)?,
        (None, Some(file)) => Baseline::apply(&file, &mut review)?,
        (None, None) => {}
    }
    let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let colour = wants_colour && args.out.is_none() && std::io::stdout().is_terminal();
    if format != Format::Text {
        review.problems.iter().for_each(|problem| say!("warning: {problem}"));
    }
    let mut out =
        if colour && format == Format::Text { Output::verbatim_stdout() } else { Output::create(args.out.as_deref())? };
    assayist_check::write(&review, format, colour, &mut out)?;
    out.finish()?;
    Ok(if review.findings.is_empty() { Exit::Done } else { Exit::Found })
}
