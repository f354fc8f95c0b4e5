//! Writes tables and reports in every format but HTML.

mod csv;
mod json;
mod latex;
mod markdown;
mod scorecard;
mod summary;
mod text;
mod view;

pub use csv::csv_tables;
pub use json::{FORMAT_VERSION, json_report, write_json};
pub use latex::{latex_report, latex_shows};
pub use markdown::{markdown_report, markdown_sentence};
pub use summary::summary;
pub use text::{bullet, text_report};
pub use view::View;
