//! `assayist check`: the linter, with the settings file nearest to what it checks.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use assayist_check::{Baseline, Change, Confidence, Config, Format, Request, SETTINGS_FILE};
use assayist_io::{Output, read_text};
use serde::Deserialize;

use super::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// Files and folders; ignore files are honoured
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// This function, or each that a glob names, must compute an answer, so any constant counts; - means each script
    #[arg(long, value_name = "NAME|GLOB")]
    entry: Option<String>,
    /// Report only what has come since the branch left this git revision, by the settings and exceptions of that time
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

fn config(named: Option<&Path>, first_path: &Path, change: Option<&Change>) -> Result<Config> {
    if let Some(file) = named {
        ensure!(file.exists(), "there is no settings file {}", file.display());
    }
    let start = first_path.canonicalize().unwrap_or_default();
    let nearest_first = start.ancestors().map(|folder| folder.join(SETTINGS_FILE)).filter(|_| named.is_none());
    let file = named.map(Path::to_owned);
    for candidate in file.clone().into_iter().chain(nearest_first) {
        let text = match change {
            Some(change) => change.agreed_text(&candidate)?,
            None => (named.is_some() || candidate.is_file()).then(|| read_text(&candidate)).transpose()?,
        };
        let Some(text) = text else { continue };
        let config = assayist_studies::toml_file::parse::<SettingsFile>(text.replace('\r', "\n"), &candidate)?.check;
        let root = std::path::absolute(&candidate)?.with_file_name("");
        let baseline = config.baseline.as_ref().map(|baseline| root.join(baseline));
        return Ok(Config { baseline, root, file, ..config });
    }
    Ok(Config { file, ..Config::default() })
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
    let diff = args.diff.as_deref().map(|revision| Change::since(revision, &args.paths[0])).transpose()?;
    let mut config = config(args.config.as_deref(), &args.paths[0], diff.as_ref())?;
    config.confidence = args.confidence.unwrap_or(config.confidence);
    config.ignore.extend(args.ignore);
    config.baseline = args.baseline.or(config.baseline).filter(|_| args.write_baseline.is_none());
    let request = Request { paths: args.paths, entry: args.entry, diff, config, grounding: args.grounding };
    let mut review = assayist_check::check(&request)?;
    if let Some(file) = args.write_baseline {
        Baseline::write(&file, &mut review)?;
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
