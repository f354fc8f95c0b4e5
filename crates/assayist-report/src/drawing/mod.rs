//! Figures for a paper. A table's [`Chart`] is drawn once, as a list of shapes on a [`Canvas`], which is then written
//! as SVG or as PDF.
//!
//! Text keeps its size at any width, and names wrap and are never cut. Colour never carries a meaning alone: lightness,
//! hatching, a marker's shape or a sign says the same in grey.

mod canvas;
mod font;
mod heat;
mod marks;
mod panels;
mod pdf;
mod rows;
mod scale;
mod svg;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};

use self::canvas::{Canvas, INK, MUTED, SMALL, TITLE};
pub use self::font::code_point;
use crate::render::View;
use crate::{Chart, Table, words};

/// One column of a two-column paper.
pub const COLUMN_MILLIMETRES: u16 = 85;
const POINTS_A_MILLIMETRE: f32 = 72.0 / 25.4;
/// More lines than this make no picture.
const MOST_LINES: usize = 400;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageFormat {
    Svg,
    Pdf,
}

impl ImageFormat {
    /// An SVG is shown with the reader's fonts, and a PDF with the one that it holds.
    pub(crate) fn shows(self, letter: char) -> bool {
        font::is_visible(letter) && (self == Self::Svg || font::can_set(letter))
    }
}

/// The table's charts that have something to show.
pub fn charts(table: &Table) -> Vec<&Chart> {
    let has = |title: &String| table.figures(title).is_some();
    let is_drawable = |chart: &&Chart| match chart {
        Chart::Bars { column } => has(column),
        Chart::Dots { columns } | Chart::Stacked { columns } => columns.iter().any(has),
        Chart::Opposed { bad, good } => has(bad) && has(good),
        Chart::Heat { column, across } => has(column) && table.column(across).is_some(),
    };
    table.charts.iter().filter(is_drawable).collect()
}

/// `chart` is one of [`charts`].
pub fn draw(table: &Table, chart: &Chart, format: ImageFormat, millimetres: f32) -> Result<Canvas> {
    let columns = |titles: &[&String]| Vec::from_iter(titles.iter().filter_map(|title| table.figures(title)));
    let across = if let Chart::Heat { across, .. } = chart { table.column(across) } else { None };
    let panels = panels::panels(table, across);
    let lines: usize = panels.iter().map(|panel| panel.matrix.down.len()).sum();
    ensure!(
        lines <= MOST_LINES,
        "`{}` would be {} high, which makes no figure; `--where COLUMN=VALUE` keeps fewer",
        table.id,
        words::counted(lines, "row")
    );

    let view = View::new(table);
    let mut canvas = Canvas::new(format, millimetres * POINTS_A_MILLIMETRE, view.caption);
    canvas.paragraph(&table.title, TITLE, INK);
    canvas.paragraph(&view.context, SMALL, MUTED);
    let key = match chart {
        Chart::Bars { column } => marks::bars(&mut canvas, table, &panels, columns(&[column])[0]),
        Chart::Dots { columns: titles } => marks::dots(&mut canvas, table, &panels, &columns(&Vec::from_iter(titles))),
        Chart::Stacked { columns: titles } => {
            marks::stacked(&mut canvas, table, &panels, &columns(&Vec::from_iter(titles)))
        }
        Chart::Opposed { bad, good } => marks::opposed(&mut canvas, table, &panels, &columns(&[bad, good])),
        Chart::Heat { column, across } => heat::heat(&mut canvas, table, &panels, columns(&[column])[0], across),
    };
    canvas.y += 2.0;
    canvas.paragraph(&key.join(" "), SMALL, MUTED);
    Ok(canvas)
}

impl Table {
    /// One of the table's charts as an SVG file, a column wide. `None` where it has nothing to show, or too many rows.
    pub fn to_svg(&self, chart: &Chart) -> Option<String> {
        charts(self).contains(&chart).then_some(())?;
        let canvas = draw(self, chart, ImageFormat::Svg, COLUMN_MILLIMETRES.into()).ok()?;
        Some(svg::write(&canvas))
    }
}
