//! A table's downloads and charts. They come from the renderers of the command line, so each file is what
//! `report --table ID` writes.

use anyhow::Result;
use base64::Engine;
use serde::Serialize;

use crate::drawing::{self, ImageFormat};
use crate::{Chart, Report, Table, render};

/// The width of a page's text, which suits a wide screen and print. A phone gets the figure that is a column wide.
const WIDE_MILLIMETRES: f32 = 180.0;
/// Height over width. Shrunk to fit a sheet of paper, a taller figure could not be read.
const TALLEST_IN_PRINT: f32 = 1.7;

#[derive(Serialize)]
pub struct File {
    name: String,
    format: &'static str,
    packed: String,
}

/// Two SVG files in base 64. Shown as images, they can hold nothing that runs.
#[derive(Serialize)]
pub struct Picture {
    name: String,
    kind: &'static str,
    narrow: String,
    wide: String,
    fits_paper: bool,
}

pub fn of_table(report: &Report, table: &Table) -> Result<Vec<File>> {
    csv_and_latex(table, &table.to_latex(&report.caveats))
}

pub fn of_scorecard(report: &Report) -> Result<Vec<File>> {
    csv_and_latex(&report.scorecard.to_table(), &report.scorecard.to_latex(&report.caveats))
}

fn csv_and_latex(table: &Table, latex: &str) -> Result<Vec<File>> {
    let file = |extension: &str, format, bytes: &[u8]| File {
        name: format!("{}.{extension}", table.id),
        format,
        packed: super::pack(bytes),
    };
    let csv = render::csv_tables([table].into_iter())?;
    Ok(vec![file("csv", "CSV", &csv), file("tex", "LaTeX", latex.as_bytes())])
}

/// `None` where the chart has nothing to show, or too many rows.
pub fn picture(table: &Table, chart: &Chart) -> Option<Picture> {
    let narrow = table.to_svg(chart)?;
    let wide = drawing::draw(table, chart, ImageFormat::Svg, WIDE_MILLIMETRES).ok()?;
    let encode = |bytes: &[u8]| base64::engine::general_purpose::STANDARD.encode(bytes);
    Some(Picture {
        name: format!("{}-{}.svg", table.id, chart.kind()),
        kind: chart.kind(),
        narrow: encode(narrow.as_bytes()),
        wide: encode(&wide.bytes().ok()?),
        fits_paper: wide.height() <= wide.width * TALLEST_IN_PRINT,
    })
}
