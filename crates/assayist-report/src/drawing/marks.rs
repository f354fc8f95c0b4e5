//! Bars, dots, stacked bars and opposed bars. Each function draws its chart, and gives the sentences that explain it.

use std::f32::consts::TAU;

use super::canvas::{Anchor, BODY, Canvas, Colour, INK, LEADING, MARGIN, Point, Rectangle, WHITE};
use super::font;
use super::panels::{GAP, Panel};
use super::rows::{Frame, Track};
use super::scale::{Scale, Unit, figure};
use crate::stars::Stars;
use crate::{Cell, Table, words};

/// Dark, light and between, so that neighbours differ in grey and for the colour-blind.
const TONES: [Colour; 3] = [[31, 78, 121], [253, 224, 178], [217, 122, 48]];
const BAR: Colour = [158, 196, 226];
const STRIP: Colour = [236, 236, 236];
const BAR_HEIGHT: f32 = 7.0;
const LINE_HEIGHT: f32 = 11.0;
/// From one dot of a line to the next below it.
const DOT_STEP: f32 = 4.5;

fn ends<'t>(table: &'t Table, columns: &'t [usize]) -> impl Iterator<Item = f64> + 't {
    let of_cell = |cell: &Cell| [cell.value(), cell.estimate().map(|it| it.low), cell.estimate().map(|it| it.high)];
    columns.iter().flat_map(|&column| table.cells(column)).flat_map(of_cell).flatten()
}

fn whisker(canvas: &mut Canvas, cell: &Cell, track: &Track<'_>, y: f32) {
    let Some(estimate) = cell.estimate() else { return };
    let [low, high] = [estimate.low, estimate.high].map(|end| track.x(end));
    canvas.line((low, y), (high, y), INK, 0.6);
    for x in [low, high] {
        canvas.line((x, y - 1.5), (x, y + 1.5), INK, 0.6);
    }
}

fn interval_key(table: &Table, columns: &[usize]) -> Option<String> {
    let cells = || columns.iter().flat_map(|&column| table.cells(column));
    let sizes = words::sizes(cells().filter_map(Cell::n)).map(|sizes| format!("; {sizes}")).unwrap_or_default();
    cells().any(|cell| cell.estimate().is_some()).then(|| format!("Lines are 95% intervals{sizes}."))
}

pub fn bars(canvas: &mut Canvas, table: &Table, panels: &[Panel], column: usize) -> Vec<String> {
    let (unit, stars) = (Unit::of(table, column), Stars::new(table, column));
    let written = |(row, cell): (usize, &Cell)| {
        let star = if stars.as_ref().is_some_and(|stars| stars.rows[row]) { "*" } else { "" };
        if cell.value().is_some() { figure(&cell.headline()) + star } else { "–".to_owned() }
    };
    let has_bounds = (0..table.rows().len()).any(|row| table.bounds(row, column).is_some());
    let frame = Frame {
        scale: Scale::new(unit, ends(table, &[column])),
        axis_title: unit.title(&table.columns()[column]),
        height: if has_bounds { LINE_HEIGHT + 2.0 } else { LINE_HEIGHT },
        figures: table.cells(column).enumerate().map(written).collect(),
    };
    frame.draw(canvas, panels, |canvas, row, track| {
        let cell = &table.rows()[row][column];
        if let Some(value) = cell.value() {
            canvas.area(track.bar(0.0, value, BAR_HEIGHT).corners(), BAR);
        }
        whisker(canvas, cell, track, track.middle);
        if let Some([least, most]) = table.bounds(row, column) {
            let y = track.middle + BAR_HEIGHT / 2.0 + 1.0;
            canvas.line((track.x(least), y), (track.x(most), y), TONES[2], 1.4);
        }
    });
    let bounds = "A bar is of the decided replies; the band under it is where the rate of all replies may lie.";
    let key =
        [interval_key(table, &[column]), has_bounds.then(|| bounds.to_owned()), stars.as_ref().map(Stars::meaning)];
    key.into_iter().flatten().collect()
}

/// A circle, a square, a triangle or a diamond.
fn marker(canvas: &mut Canvas, series: usize, (x, y): Point) {
    let (sides, radius, turn) = [(20_u8, 1.9, 0.0), (4, 2.4, 0.125), (3, 2.6, 0.75), (4, 2.4, 0.0)][series % 4];
    let corner = |index: u8| {
        let angle = TAU * (turn + f32::from(index) / f32::from(sides));
        (x + radius * angle.cos(), y + radius * angle.sin())
    };
    let corners: Vec<Point> = (0..sides).map(corner).collect();
    canvas.area(corners.clone(), TONES[series % TONES.len()]);
    canvas.outline(corners, 0.4);
}

/// The columns' titles, each after the sign that `sign` draws for it.
fn legend(canvas: &mut Canvas, table: &Table, columns: &[usize], sign: impl Fn(&mut Canvas, usize, Point)) {
    let (sign_width, height) = (13.0, BODY * LEADING + 2.0);
    let mut x = MARGIN;
    canvas.y += 2.0;
    for (index, &column) in columns.iter().enumerate() {
        let title = &table.columns()[column];
        let width = sign_width + font::width(title, BODY);
        if x > MARGIN && x + width > canvas.width - MARGIN {
            (x, canvas.y) = (MARGIN, canvas.y + height);
        }
        let middle = canvas.y + height / 2.0;
        sign(canvas, index, (x + 5.5, middle));
        canvas.text(title, (x + sign_width, middle), Anchor::Start, BODY, INK);
        x += width + 2.0 * GAP;
    }
    canvas.y += height;
}

pub fn dots(canvas: &mut Canvas, table: &Table, panels: &[Panel], columns: &[usize]) -> Vec<String> {
    legend(canvas, table, columns, marker);
    let unit = Unit::of(table, columns[0]);
    let spread = DOT_STEP * (columns.len() - 1) as f32;
    let frame = Frame {
        scale: Scale::new(unit, ends(table, columns)),
        axis_title: if unit == Unit::Percent { unit.title("Share") } else { String::new() },
        height: LINE_HEIGHT + spread + 2.0,
        figures: vec![String::new(); table.rows().len()],
    };
    frame.draw(canvas, panels, |canvas, row, track| {
        // A pale strip holds a line's dots together.
        canvas.area(track.strip(spread + 6.0).corners(), STRIP);
        for (series, &column) in columns.iter().enumerate() {
            let (cell, y) = (&table.rows()[row][column], track.middle - spread / 2.0 + DOT_STEP * series as f32);
            whisker(canvas, cell, track, y);
            if let Some(value) = cell.value() {
                marker(canvas, series, (track.x(value), y));
            }
        }
    });
    Vec::from_iter(interval_key(table, columns))
}

/// Fills `area` in the way of the `part`th part: three tones, first plain and then under each of four hatchings.
fn fill(canvas: &mut Canvas, part: usize, area: Rectangle) {
    let Rectangle { left, right, top, bottom } = area;
    let (tone, height) = (part % TONES.len(), bottom - top);
    let colour = if tone == 0 { WHITE } else { INK };
    canvas.area(area.corners(), TONES[tone]);
    let starts = || (0_u16..).map(|index| left - height + 2.8 * f32::from(index)).take_while(|start| *start < right);
    let slants: &[(f32, f32)] = match part / TONES.len() % 5 {
        1 => &[(bottom, -1.0)],
        3 => &[(top, 1.0)],
        4 => &[(bottom, -1.0), (top, 1.0)],
        _ => &[],
    };
    for &(y, slope) in slants {
        for start in starts() {
            let [from, to] = [start.max(left), (start + height).min(right)].map(|x| (x, y + slope * (x - start)));
            canvas.line(from, to, colour, 0.45);
        }
    }
    if part / TONES.len() % 5 == 2 {
        for y in [top + height / 3.0, bottom - height / 3.0] {
            canvas.line((left, y), (right, y), colour, 0.45);
        }
    }
    canvas.outline(area.corners(), 0.3);
}

fn swatch(canvas: &mut Canvas, part: usize, (x, y): Point) {
    fill(canvas, part, Rectangle::between(x - 5.0, x + 5.0, y, BAR_HEIGHT));
}

pub fn stacked(canvas: &mut Canvas, table: &Table, panels: &[Panel], columns: &[usize]) -> Vec<String> {
    let count = |row: usize, column: usize| table.rows()[row][column].value().unwrap_or_default();
    let total = |row: usize| columns.iter().map(|&column| count(row, column)).sum::<f64>();
    let rows = 0..table.rows().len();
    let occurs = |column: &usize| rows.clone().any(|row| count(row, *column) > 0.0);
    let parts: Vec<usize> = columns.iter().copied().filter(occurs).collect();
    legend(canvas, table, &parts, swatch);
    let frame = Frame {
        scale: Scale::new(Unit::Percent, std::iter::empty()),
        axis_title: Unit::Percent.title("Share"),
        height: LINE_HEIGHT,
        figures: rows.map(|row| words::number(total(row) as usize)).collect(),
    };
    frame.draw(canvas, panels, |canvas, row, track| {
        let mut filled = 0.0;
        for (part, &column) in parts.iter().enumerate().filter(|(_, column)| count(row, **column) > 0.0) {
            let share = count(row, column) / total(row);
            fill(canvas, part, track.bar(filled, filled + share, BAR_HEIGHT + 1.0));
            filled += share;
        }
    });
    vec!["On the right is the count that a bar divides.".to_owned()]
}

/// `columns` are the bad count and the good one.
pub fn opposed(canvas: &mut Canvas, table: &Table, panels: &[Panel], columns: &[usize]) -> Vec<String> {
    legend(canvas, table, columns, swatch);
    let reach = ends(table, columns).fold(0.0, f64::max);
    let both = |row: &Vec<Cell>| format!("{} / {}", row[columns[0]].headline(), row[columns[1]].headline());
    let frame = Frame {
        scale: Scale::new(Unit::Count, [-reach, reach].into_iter()),
        axis_title: "Tasks".to_owned(),
        height: LINE_HEIGHT,
        figures: table.rows().iter().map(both).collect(),
    };
    frame.draw(canvas, panels, |canvas, row, track| {
        for (part, sign) in [-1.0, 1.0].into_iter().enumerate() {
            let count = table.rows()[row][columns[part]].value().unwrap_or_default();
            fill(canvas, part, track.bar(0.0, sign * count, BAR_HEIGHT));
        }
    });
    Vec::new()
}
