//! `assayist check`: the linter, with the settings file nearest to what it checks.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use assayist_check::{Baseline, Change, Confidence, Config, Format, Request, Review, SETTINGS_FILE, rubric};
use assayist_io::{Output, read_text};
use assayist_report::words::counted;
use assayist_store::Purpose;
use assayist_studies::calling::{Caller, Order};
use assayist_studies::interrupt;
use assayist_studies::settings::{Question, Settings};
use serde::Deserialize;

use super::Exit;
use super::invocation::command_line;

/// A model's invalid reply is sent back once.
const ATTEMPTS: usize = 2;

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
    /// A model that is sent each function that structure cannot decide, to confirm or clear it
    #[arg(long, value_name = "SPEC", conflicts_with = "entry")]
    with: Option<String>,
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

/// Puts each undecided finding to the model. One that gets no valid reply stays as it is.
fn ask(caller: &Caller, spec: &str, review: &mut Review) -> Result<()> {
    let model = caller.settings.helper(spec)?;
    let mut findings: Vec<_> = review.findings.drain(..).map(Some).collect();
    let undecided = findings.iter().flatten().enumerate().filter(|(_, finding)| finding.undecided.is_some());
    let mut open: Vec<_> =
        undecided.map(|(index, finding)| (index, finding.clone(), rubric::messages(finding))).collect();
    for _ in 0..ATTEMPTS {
        let asked = std::mem::take(&mut open);
        let requests = asked.iter().map(|(_, finding, messages)| {
            let (messages, task_ids) = (messages.clone(), vec![finding.name.clone()]);
            model.request(Question { messages, task_ids, variant: "check".to_owned(), ..Question::default() }, 0)
        });
        let replies = caller.ask(Purpose::Judge, Order::new(&model, requests.collect()))?;
        for ((index, finding, _), reply) in asked.into_iter().zip(replies) {
            let Some(reply) = reply else { continue };
            match rubric::read(&finding, &reply.text) {
                Ok(decided) => findings[index] = decided,
                Err(problem) => {
                    let messages = rubric::retry(&finding, &reply.text, &problem);
                    open.push((index, finding, messages));
                }
            }
        }
    }
    if !open.is_empty() {
        say!(
            "warning: the model gave no valid reply about {}; `--confidence low` shows them",
            counted(open.len(), "function")
        );
    }
    review.findings = findings.into_iter().flatten().collect();
    Ok(())
}

pub fn run(args: Args) -> Result<Exit> {
    let format = format(args.format, args.out.as_deref())?;
    let diff = args.diff.as_deref().map(|revision| Change::since(revision, &args.paths[0])).transpose()?;
    let mut config = config(args.config.as_deref(), &args.paths[0], diff.as_ref())?;
    let least = args.confidence.unwrap_or(config.confidence);
    let settings = Settings { judge: args.with.clone(), ..Settings::default() };
    let caller = args.with.is_some().then(|| Caller::for_job(&["check", &command_line()], settings)).transpose()?;
    config.confidence = if caller.is_some() { Confidence::Low } else { least };
    config.ignore.extend(args.ignore);
    config.baseline = args.baseline.or(config.baseline).filter(|_| args.write_baseline.is_none());
    let request = Request { paths: args.paths, entry: args.entry, diff, config, grounding: args.grounding };
    let mut review = assayist_check::check(&request)?;
    if let Some((caller, spec)) = caller.as_ref().zip(args.with.as_deref()) {
        interrupt::catch()?;
        ask(caller, spec, &mut review)?;
        review.findings.retain(|finding| finding.confidence >= least);
    }
    if interrupt::requested() {
        say!("Interrupted; every reply so far is kept. To resume:\n  {}", command_line());
        return Ok(Exit::Interrupted);
    }
    let shortfall = caller.as_ref().and_then(Caller::shortfall);
    if let Some(file) = args.write_baseline.filter(|_| shortfall.is_none()) {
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
    if let Some(shortfall) = shortfall {
        say!("incomplete: {shortfall}\nThose functions are undecided. To resume:\n  {}", command_line());
        return Ok(Exit::Incomplete);
    }
    caller.map(Caller::discard).transpose()?;
    Ok(if review.findings.is_empty() { Exit::Done } else { Exit::Found })
}
