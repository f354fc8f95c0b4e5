//! The heat map. Each cell holds its figure and its interval, so its shade only guides the eye.

use super::canvas::{Anchor, BODY, Canvas, Colour, INK, LEADING, MARGIN, Rectangle, SMALL};
use super::font;
use super::panels::{GAP, NAMES_SHARE, Names, Panel, name};
use super::scale::{Unit, figure};
use crate::matrix::{Key, Matrix};
use crate::stars::Stars;
use crate::{Cell, Table, words};

/// The deepest shades, on which black text can still be read. They are equally dark in grey.
const BELOW_ZERO: Colour = [240, 146, 104];
const ABOVE_ZERO: Colour = [122, 180, 224];
const CELL_HEIGHT: f32 = 17.0;
const WIDEST_CELL: f32 = 60.0;

struct Map<'t> {
    table: &'t Table,
    column: usize,
    unit: Unit,
    stars: Option<Stars>,
    /// The value that gets the deepest shade.
    reach: f64,
}

/// A panel's columns that have a figure.
struct Columns<'m> {
    keys: Vec<&'m Key>,
    least_width: f32,
}

impl<'m> Columns<'m> {
    /// Columns that do not fit side by side go on in another band below.
    fn bands(&self, canvas: &Canvas, names: &Names) -> Vec<&[&'m Key]> {
        let fitting = ((room(canvas, names) / self.least_width) as usize).max(1);
        let bands = self.keys.len().div_ceil(fitting).max(1);
        self.keys.chunks(self.keys.len().div_ceil(bands).max(1)).collect()
    }
}

fn room(canvas: &Canvas, names: &Names) -> f32 {
    canvas.width - MARGIN - names.right() - GAP
}

/// Draws the map, and gives the sentences that explain it.
pub fn heat(canvas: &mut Canvas, table: &Table, panels: &[Panel], column: usize, across: &str) -> Vec<String> {
    let unit = Unit::of(table, column);
    let sizes = table.cells(column).filter_map(Cell::value).map(f64::abs);
    let reach = if unit == Unit::Percent { 1.0 } else { sizes.fold(f64::MIN_POSITIVE, f64::max) };
    let map = Map { table, column, unit, stars: Stars::new(table, column), reach };
    let columns: Vec<Columns<'_>> = panels.iter().map(|panel| map.columns(canvas, &panel.matrix)).collect();
    // Names wrap sooner where that saves a band.
    let choices = [NAMES_SHARE, 0.35, 0.28].map(|share| Names::new(canvas, panels, share));
    let bands = |names: &&Names| columns.iter().map(|columns| columns.bands(canvas, names).len()).sum::<usize>();
    let names = choices.iter().min_by_key(bands).unwrap_or(&choices[0]);
    for (panel, columns) in panels.iter().zip(&columns) {
        panel.draw_title(canvas);
        let bands = columns.bands(canvas, names);
        for band in &bands {
            let width = (room(canvas, names) / bands[0].len() as f32).min(WIDEST_CELL);
            map.draw_band(canvas, names, &panel.matrix, band, width);
        }
    }

    let title = unit.title(&table.columns()[column]);
    let sizes = words::sizes(table.cells(column).filter_map(Cell::n)).map(|sizes| format!("; {sizes}"));
    let has_intervals = table.cells(column).any(|cell| cell.estimate().is_some());
    let intervals = if has_intervals { ", each above its 95% interval" } else { "" };
    let mut key = vec![format!("{title} by {}{intervals}{}.", across.to_lowercase(), sizes.unwrap_or_default())];
    key.push(
        if unit == Unit::Points { "Darker is further from 0; rises are framed." } else { "Darker is higher." }.into(),
    );
    key.extend(map.stars.as_ref().map(Stars::meaning));
    if (0..table.rows().len()).any(|row| table.bounds(row, column).is_some()) {
        key.push("† marks a rate that leaves out undecided replies.".to_owned());
    }
    key
}

impl Map<'_> {
    /// A row's figure, and its interval rounded outwards.
    fn texts(&self, row: usize) -> [String; 2] {
        let cell = &self.table.rows()[row][self.column];
        let star = if self.stars.as_ref().is_some_and(|stars| stars.rows[row]) { "*" } else { "" };
        let dagger = if self.table.bounds(row, self.column).is_some() { "†" } else { "" };
        let interval = cell.estimate().map(|estimate| {
            // To a millionth first, or 0.07 would be rounded up to 8.
            let [low, high] = [estimate.low, estimate.high].map(|end| (end * self.unit.factor() * 1e6).round() / 1e6);
            format!("{}, {}", low.floor() as i64, high.ceil() as i64)
        });
        [format!("{}{star}{dagger}", cell.headline()), interval.unwrap_or_default()].map(|text| figure(&text))
    }

    fn rows<'m>(&self, matrix: &'m Matrix, across: &'m Key) -> impl Iterator<Item = usize> {
        let rows = matrix.down.iter().filter_map(|down| matrix.row(down, across));
        rows.filter(|&row| self.has_value(row))
    }

    fn has_value(&self, row: usize) -> bool {
        self.table.rows()[row][self.column].value().is_some()
    }

    fn columns<'m>(&self, canvas: &Canvas, matrix: &'m Matrix) -> Columns<'m> {
        let mut columns: Vec<&Key> = matrix.across.iter().collect();
        columns.retain(|across| self.rows(matrix, across).next().is_some());
        let mut needed: f32 = 0.0;
        for across in &columns {
            for [value, interval] in self.rows(matrix, across).map(|row| self.texts(row)) {
                needed = needed.max(font::width(&value, BODY)).max(font::width(&interval, SMALL));
            }
            let heading = canvas.spelled(&name(across));
            needed = font::pieces(&heading).map(|piece| font::width(piece.trim_end(), SMALL)).fold(needed, f32::max);
        }
        Columns { keys: columns, least_width: (needed + 2.0).min(WIDEST_CELL) }
    }

    fn draw_band(&self, canvas: &mut Canvas, names: &Names, matrix: &Matrix, columns: &[&Key], width: f32) {
        let centre = |index: usize| names.right() + GAP + (index as f32 + 0.5) * width;
        let headings: Vec<_> = columns.iter().map(|across| canvas.wrap(&name(across), SMALL, width - 2.0)).collect();
        let height = |heading: &Vec<String>| heading.len() as f32 * SMALL * LEADING;
        canvas.y += headings.iter().map(height).fold(0.0, f32::max);
        for (index, heading) in headings.iter().enumerate() {
            canvas.lines(heading, (centre(index), canvas.y - height(heading) / 2.0), Anchor::Middle, SMALL);
        }
        canvas.y += 1.0;
        for down in &matrix.down {
            let (name, height) = names.wrap(canvas, down, CELL_HEIGHT);
            let middle = canvas.y + height / 2.0;
            canvas.lines(&name, (names.right(), middle), Anchor::End, BODY);
            for (index, across) in columns.iter().enumerate() {
                let (x, half) = (centre(index), width / 2.0 - 0.5);
                match matrix.row(down, across).filter(|&row| self.has_value(row)) {
                    Some(row) => {
                        self.draw_cell(canvas, row, Rectangle::between(x - half, x + half, middle, height - 1.0))
                    }
                    None => canvas.text("–", (x, middle), Anchor::Middle, BODY, INK),
                }
            }
            canvas.y += height;
        }
        canvas.y += 2.0;
    }

    fn draw_cell(&self, canvas: &mut Canvas, row: usize, area: Rectangle) {
        let value = self.table.rows()[row][self.column].value().unwrap_or_default();
        let deepest = if value < 0.0 { BELOW_ZERO } else { ABOVE_ZERO };
        let palest = 248.0;
        let shade = deepest.map(|part| (palest + (f64::from(part) - palest) * value.abs() / self.reach) as u8);
        canvas.area(area.corners(), shade);
        let [figure, interval] = self.texts(row);
        if figure.starts_with('+') {
            canvas.outline(area.corners(), 0.5);
        }
        let (x, y) = ((area.left + area.right) / 2.0, (area.top + area.bottom) / 2.0);
        canvas.text(&figure, (x, if interval.is_empty() { y } else { y - 3.5 }), Anchor::Middle, BODY, INK);
        canvas.text(&interval, (x, y + 3.8), Anchor::Middle, SMALL, INK);
    }
}
