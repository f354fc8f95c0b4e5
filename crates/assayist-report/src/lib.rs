//! Tables, reports and comparisons.
//!
//! Rows are collected into [`Results`]. A [`Report`] derives [`Section`]s of findings and [`Table`]s from them, and every
//! format is drawn from those. It knows no study: their sections, notes and metrics come in through [`Hooks`].

mod caveats;
mod compare;
mod drawing;
mod flips;
mod glossary;
mod grouping;
mod hooks;
mod html;
mod input;
mod matrix;
mod measure;
mod observation;
mod paper;
mod pass_rate;
mod ranking;
mod render;
mod report;
mod results;
mod running;
mod scorecard;
mod scores;
mod stars;
mod table;
pub mod words;

pub use compare::{Comparison, ComparisonFormat, Conclusion};
pub use drawing::{COLUMN_MILLIMETRES, ImageFormat};
pub use flips::count_cell;
pub use glossary::{Glossary, Term};
pub use hooks::{Direction, Hooks, Line, Metric, Note, Status, Tone};
pub use measure::{Change, Pair, Rate, TaskMeans, cursor};
pub use observation::{Condition, Observation, Statement, TaskInfo};
pub use paper::{Figure, FigureOptions};
pub use report::{Finding, Format, Report, Section};
pub use results::{Collector, Group, Results};
pub use running::RunningScores;
pub use scorecard::{
    Answers, Example, Fault, Question, Scorecard, ScorecardCell, ScorecardColumn, ScorecardRow, WIDEST_INTERVAL,
};
pub use table::{Cell, Chart, Spread, Table};
