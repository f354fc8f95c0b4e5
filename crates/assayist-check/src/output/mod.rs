//! One review, in each format.

mod github;
mod sarif;
mod text;

use std::io::Write;

use anyhow::Result;
use assayist_core::provenance::Step;
use serde::Serialize;

use crate::finding::{Exception, Finding, Review};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// SARIF 2.1, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Serialize)]
struct Versioned<'a> {
    format: u32,
    #[serde(flatten)]
    review: &'a Review,
}

pub fn write(review: &Review, format: Format, colour: bool, out: &mut dyn Write) -> Result<()> {
    let printed = match format {
        Format::Text => text::findings(review, colour) + &text::summary(review),
        Format::Json => serde_json::to_string_pretty(&Versioned { format: 1, review })? + "\n",
        Format::Sarif => format!("{:#}\n", sarif::log(review)),
        Format::Github => github::annotations(review),
    };
    Ok(out.write_all(printed.as_bytes())?)
}

fn describe(step: &Step) -> String {
    match step {
        Step { line: 0, note, .. } => note.clone(),
        Step { file, line, note } if file.is_empty() => format!("line {line}: {note}"),
        Step { file, line, note } => format!("{file}:{line}: {note}"),
    }
}

fn unheeded(exception: &Exception) -> String {
    format!("The change adds an exception, which counts once it is in the base: {}", exception.text)
}

fn near_miss(finding: &Finding) -> Option<String> {
    finding.suggestion.as_ref().map(|name| format!("A real name close to it is `{name}`."))
}

/// The message, the evidence and the remedy, for formats with one text a finding.
fn in_full(finding: &Finding) -> String {
    let evidence = finding.evidence.iter().map(describe);
    let lines = [finding.message.clone()]
        .into_iter()
        .chain(evidence)
        .chain(near_miss(finding))
        .chain([finding.remedy.to_owned()]);
    lines.collect::<Vec<_>>().join("\n")
}
