//! Tables, reports and comparisons.
//!
//! Rows are collected into [`Results`]. A [`Report`] derives [`Section`]s of findings and [`Table`]s from them, and every
//! format is drawn from those.

mod caveats;
mod compare;
mod flips;
mod html;
mod input;
mod measure;
mod ranking;
mod render;
mod report;
mod results;
mod sample;
mod scores;
pub mod studies;
mod table;
pub mod words;

pub use compare::{Comparison, ComparisonFormat, Verdict};
pub use measure::{Change, Pair, Rate, TaskMeans};
pub use report::{Finding, Format, Report, Section};
pub use results::{Collector, Group, Results};
pub use sample::{Condition, Sample, Statement, TaskInfo};
pub use table::{Cell, Chart, Table};
