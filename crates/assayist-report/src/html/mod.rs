//! The self-contained page. Findings, charts and tables are plain HTML; a script draws the grid and the samples from
//! compressed data, which it unpacks as needed.

mod charts;
mod details;
mod grid;

use std::io::Write;

use anyhow::Result;
use base64::Engine;
use flate2::Compression;
use flate2::write::GzEncoder;
use minijinja::value::Serde;
use minijinja::{Environment, context};
use serde::Serialize;

pub use details::Details;

use crate::render::View;
use crate::{Report, Section, Table};

const TEMPLATE: &str = include_str!("assets/page.html");
const STYLE: &str =
    concat!(include_str!("assets/page.css"), include_str!("assets/charts.css"), include_str!("assets/samples.css"));
const SCRIPT: &str = concat!(
    include_str!("assets/page.js"),
    include_str!("assets/highlight.js"),
    include_str!("assets/diff.js"),
    include_str!("assets/detail.js"),
    include_str!("assets/grid.js"),
);

/// Gzip in base 64, which no text can break out of.
fn pack(json: &[u8]) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    let packed = encoder.write_all(json).and_then(|()| encoder.finish()).expect("writing to memory cannot fail");
    base64::engine::general_purpose::STANDARD.encode(packed)
}

#[derive(Serialize)]
struct SectionView<'a> {
    title: &'a str,
    findings: &'a [crate::Finding],
    tables: Vec<TableView<'a>>,
}

#[derive(Serialize)]
struct TableView<'a> {
    id: &'a str,
    title: &'a str,
    note: &'a str,
    view: View,
    charts: Vec<charts::Drawing>,
}

impl<'a> SectionView<'a> {
    fn new(section: &'a Section) -> Self {
        let view = |table: &'a Table| TableView {
            id: &table.id,
            title: &table.title,
            note: &table.note,
            view: View::new(table),
            charts: table.charts.iter().filter_map(|chart| charts::draw(table, chart)).collect(),
        };
        Self { title: &section.title, findings: &section.findings, tables: section.tables.iter().map(view).collect() }
    }
}

pub fn page(report: &Report) -> Result<String> {
    let details = report.results.details.as_ref();
    let context = context! {
        extent => report.extent(),
        version => env!("CARGO_PKG_VERSION"),
        sections => Serde(report.sections.iter().map(SectionView::new).collect::<Vec<_>>()),
        table_ids => Serde(report.tables().map(|table| &table.id).collect::<Vec<_>>()),
        caveats => Serde(&report.caveats),
        runs => Serde(report.results.facts()),
        inputs => Serde(report.results.inputs.iter().filter_map(|input| input.path.as_ref()).collect::<Vec<_>>()),
        grids => pack(&serde_json::to_vec(&grid::grids(&report.results))?),
        details => Serde(details.map(Details::chunks).unwrap_or_default()),
        style => STYLE,
        script => SCRIPT,
    };
    // The name's extension turns on escaping.
    Ok(Environment::new().render_named_str("page.html", TEMPLATE, context)?)
}
