//! The self-contained page. The scorecard, findings, charts and tables are plain HTML. A script shows the view that
//! the address names, and draws the samples from compressed data, which it unpacks as needed.

mod details;
mod files;
mod grid;
mod scorecard;
mod sections;
mod standing;

use std::io::Write;

use anyhow::Result;
use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use rayon::prelude::*;

pub use details::Details;

use crate::{Report, words};
use scorecard::ScorecardView;
use sections::SectionView;

const TEMPLATE: &str = concat!(include_str!("assets/parts.html"), include_str!("assets/page.html"));
const STYLE: &str = concat!(
    include_str!("assets/page.css"),
    include_str!("assets/scorecard.css"),
    include_str!("assets/samples.css"),
    include_str!("assets/print.css"),
);
const SCRIPT: &str = concat!(
    include_str!("assets/page.js"),
    include_str!("assets/address.js"),
    include_str!("assets/samples.js"),
    include_str!("assets/filters.js"),
    include_str!("assets/grid.js"),
    include_str!("assets/highlight.js"),
    include_str!("assets/diff.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/dialog.js"),
    include_str!("assets/start.js"),
);

/// Gzip in base 64, which no text can break out of.
fn pack(json: &[u8]) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    let packed = encoder.write_all(json).and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
    base64::engine::general_purpose::STANDARD.encode(packed)
}

/// A value of an address's query, percent-encoded.
fn in_address(text: &str) -> String {
    let encode = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    text.bytes().map(encode).collect()
}

pub fn page(report: &Report) -> Result<String> {
    let details = report.results.details.as_ref();
    let without_texts =
        report.results.samples().filter(|sample| sample.position >= details.map_or(0, Details::rows)).count();
    let mut unexplained = report.glossary.clone();
    let scorecard = ScorecardView::new(report, &mut unexplained)?;
    let (sections, data) = rayon::join(
        || report.sections.par_iter().map(|section| SectionView::new(section, report)).collect::<Result<Vec<_>>>(),
        || serde_json::to_vec(&grid::data(report)).map(|json| pack(&json)),
    );
    let context = context! {
        extent => report.extent(),
        version => env!("CARGO_PKG_VERSION"),
        scorecard => Serde(scorecard),
        caveats => Serde(&report.caveats),
        caveat_terms => Serde(unexplained.first_used_in(&report.caveats.join(" "))),
        sections => Serde(sections?),
        table_ids => Serde(report.tables().map(|table| &table.id).collect::<Vec<_>>()),
        terms => Serde(report.glossary.terms()),
        runs => Serde(report.results.facts()),
        inputs => Serde(report.results.inputs.iter().filter_map(|input| input.path.as_ref()).collect::<Vec<_>>()),
        samples_without_texts => if without_texts > 0 { words::counted(without_texts, "sample") } else { String::new() },
        data => data?,
        details => Serde(details.map(Details::chunks).unwrap_or_default()),
        style => STYLE,
        script => SCRIPT,
    };
    let mut environment = Environment::new();
    environment.add_filter("in_address", in_address);
    // The name's extension turns on escaping.
    Ok(environment.render_named_str("page.html", TEMPLATE, context)?)
}
