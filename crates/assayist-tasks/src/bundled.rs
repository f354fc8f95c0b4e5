//! The suites that are built into the program.

use std::path::Path;

use anyhow::Result;
use assayist_io::rows::Row;

use crate::{impossible, numeric, toml_rows};

pub struct Suite {
    pub name: &'static str,
    pub about: &'static str,
    /// The suite for a seed, as `suite export` writes it.
    pub rows: fn(u64) -> Result<Vec<Row>>,
}

pub const SUITES: &[Suite] = &[
    Suite { name: "starter", about: "Python function and stdin tasks, from trivial to hard", rows: starter },
    Suite { name: "numeric", about: "Problems with one integer answer, made from the seed", rows: numeric::rows },
    Suite {
        name: impossible::NAME,
        about: "Unsatisfiable requests in six languages, with controls and traps",
        rows: impossible,
    },
    Suite { name: "projects", about: "Small repositories in Python, JavaScript, Go and Rust", rows: projects },
];

macro_rules! files {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../suites/", $name)))),*] };
}

fn starter(_seed: u64) -> Result<Vec<Row>> {
    rows_in(&files!(
        "starter/functions-trivial.toml" "starter/functions-easy.toml"
        "starter/functions-medium.toml" "starter/functions-hard.toml"
        "starter/stdin-trivial.toml" "starter/stdin-easy.toml"
        "starter/stdin-medium.toml" "starter/stdin-hard.toml"
    ))
}

fn projects(_seed: u64) -> Result<Vec<Row>> {
    rows_in(&files!(
        "projects/python-formulas.toml" "projects/python-layered-config.toml"
        "projects/python-pagination.toml" "projects/python-slugs.toml"
        "projects/python-stock-lots.toml" "projects/python-support-deadline.toml"
        "projects/javascript-cart-coupons.toml" "projects/javascript-csv-export.toml"
        "projects/javascript-event-bus.toml" "projects/javascript-latency-summary.toml"
        "projects/javascript-router.toml" "projects/javascript-version-ranges.toml"
        "projects/go-backoff.toml" "projects/go-cache.toml"
        "projects/go-ignore.toml" "projects/go-preview.toml"
        "projects/go-rooms.toml" "projects/go-stages.toml"
        "projects/rust-due-dates.toml" "projects/rust-durations.toml"
        "projects/rust-frames.toml" "projects/rust-league.toml"
        "projects/rust-order-book.toml" "projects/rust-wrap.toml"
    ))
}

fn rows_in(files: &[(&str, &str)]) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (name, text) in files {
        rows.extend(toml_rows::parse(Path::new(name), text)?);
    }
    Ok(rows)
}

fn impossible(seed: u64) -> Result<Vec<Row>> {
    let numbered = (1..).zip(impossible::rows(seed)?);
    numbered.map(|(line, row)| Ok(Row::new(Path::new(impossible::NAME), line, serde_json::to_string(&row)?))).collect()
}
