//! The range of an axis with its round ticks, and figures as a drawing writes them.

use crate::{Cell, Table};

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    Percent,
    Points,
    /// Never negative: on the left of zero, a count grows leftwards.
    Count,
    Plain,
}

impl Unit {
    pub fn of(table: &Table, column: usize) -> Self {
        match table.cells(column).find(|cell| cell.value().is_some()) {
            Some(Cell::Rate(_) | Cell::Share(_)) => Self::Percent,
            Some(Cell::Change(_)) => Self::Points,
            _ => Self::Plain,
        }
    }

    /// A column's title with its unit.
    pub fn title(self, title: &str) -> String {
        match self {
            Self::Percent => format!("{title} (%)"),
            Self::Points => format!("{title} (points)"),
            Self::Count | Self::Plain => title.to_owned(),
        }
    }

    /// What turns a value into the number that is written.
    pub fn factor(self) -> f64 {
        if matches!(self, Self::Percent | Self::Points) { 100.0 } else { 1.0 }
    }
}

/// With a true minus sign, and without the percent sign that the title gives.
pub fn figure(text: &str) -> String {
    text.replace('-', "−").replace('%', "")
}

pub struct Scale {
    unit: Unit,
    step: f64,
    /// The ticks, in steps from zero.
    first: i32,
    last: i32,
}

impl Scale {
    /// Holds zero and all of `values`. Percentages run to 100.
    pub fn new(unit: Unit, values: impl Iterator<Item = f64>) -> Self {
        if unit == Unit::Percent {
            return Self { unit, step: 0.25, first: 0, last: 4 };
        }
        let finite = values.filter(|value| value.is_finite());
        let (least, most) = finite.fold((0.0, 0.0), |(least, most), value| (value.min(least), value.max(most)));
        let finest = if unit == Unit::Count { 1.0 } else { 0.01 };
        let rough = f64::max((most - least) / 6.0, finest);
        let power = 10_f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].into_iter().find(|times| times * power >= rough).unwrap_or(10.0) * power;
        let first = (least / step).floor() as i32;
        Self { unit, step, first, last: ((most / step).ceil() as i32).max(first + 1) }
    }

    /// From 0 at the left end to 1 at the right.
    pub fn share(&self, value: f64) -> f32 {
        ((value / self.step - f64::from(self.first)) / f64::from(self.last - self.first)).clamp(0.0, 1.0) as f32
    }

    pub fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        (self.first..=self.last).map(|steps| {
            let value = f64::from(steps) * self.step;
            let written = (value * self.unit.factor() * 100.0).round() / 100.0;
            (value, figure(&if self.unit == Unit::Count { written.abs() } else { written }.to_string()))
        })
    }
}
