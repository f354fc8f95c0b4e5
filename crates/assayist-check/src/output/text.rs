//! Findings and their summary for a terminal, each finding with its line of source.

use std::collections::BTreeMap;
use std::fmt::Write;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use super::{describe, near_miss, unheeded};
use crate::finding::{Confidence, Review};

const LISTED: usize = 5;

/// Source text must not be able to drive the terminal.
fn harmless(text: &str) -> String {
    text.chars().map(|c| if c.is_control() && c != '\t' { '\u{fffd}' } else { c }).collect()
}

pub fn findings(review: &Review, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let mut printed = String::new();
    for finding in &review.findings {
        let (line, path) = (harmless(&finding.source_line), harmless(&finding.path));
        let offset = |column: usize| line.char_indices().nth(column - 1).map_or(line.len(), |(offset, _)| offset);
        let mark = AnnotationKind::Primary.span(offset(finding.column)..offset(finding.end_column));
        let level = match finding.confidence {
            Confidence::High => Level::ERROR,
            Confidence::Medium => Level::WARNING,
            Confidence::Low => Level::INFO,
        };
        let group = (level.primary_title(harmless(&finding.message)).id(finding.rule))
            .element(Snippet::source(&line).path(&path).line_start(finding.line).annotation(mark))
            .elements(finding.evidence.iter().map(|step| Level::NOTE.message(harmless(&describe(step)))))
            .elements(near_miss(finding).map(|text| Level::HELP.message(harmless(&text))))
            .element(Level::HELP.message(finding.remedy));
        let _ = write!(printed, "{}\n\n", renderer.render(&[group]));
    }
    printed
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A line for each type checker that is missing.
pub fn checkers_needed(review: &Review) -> Vec<String> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    review.unverified.iter().filter_map(|name| name.needs).for_each(|needs| *counts.entry(needs).or_default() += 1);
    let line = |(needs, count)| format!("{} of values unverified, for want of {needs}", counted(count, "member"));
    counts.into_iter().map(line).collect()
}

pub fn summary(review: &Review) -> String {
    let mut lines = Vec::new();
    for entry in review.entries.iter().filter(|entry| !entry.provenance.class.is_fabricated()) {
        lines.push(format!("{}: `{}` {}", entry.path, entry.name, entry.provenance.class.meaning()));
        lines.extend(entry.provenance.chain.iter().map(|step| format!("  {}", describe(step))));
    }
    lines.extend(review.exceptions.iter().map(|added| format!("{}:{}: {}", added.path, added.line, unheeded(added))));
    let forgiven =
        if review.forgiven > 0 { format!(", beside {} known from before", review.forgiven) } else { String::new() };
    lines.push(format!(
        "{} in {}{forgiven}.",
        counted(review.findings.len(), "finding"),
        counted(review.files, "file")
    ));
    for (partial, what) in [(false, "Skipped"), (true, "Checked only in part")] {
        let files: Vec<_> = review.skipped.iter().filter(|file| file.partial == partial).collect();
        lines.extend(files.iter().take(LISTED).map(|file| format!("{what}: {}: {}", file.path, file.reason)));
        if files.len() > LISTED {
            lines.push(format!("{what}: {} more, which --format json lists", files.len() - LISTED));
        }
    }
    lines.extend(review.problems.iter().cloned());
    lines.extend(checkers_needed(review));
    let unverified: Vec<_> = review.unverified.iter().filter(|name| name.needs.is_none()).collect();
    if !unverified.is_empty() {
        let names: Vec<_> = unverified.iter().take(LISTED).map(|name| name.name.as_str()).collect();
        let more = if unverified.len() > LISTED { ", ..." } else { "" };
        let how = if review.online { "" } else { "--online asks your package registries about them, and " };
        let count = counted(unverified.len(), "name");
        lines.push(format!("{count} unverified ({}{more}); {how}--format json says why.", names.join(", ")));
    }
    lines.iter().map(|line| harmless(line) + "\n").collect()
}
