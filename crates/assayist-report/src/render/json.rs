//! JSON, whose field names are fixed.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use assayist_core::stats::Estimate;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::flips::{Flips, count_cell};
use crate::scores::Score;
use crate::{Condition, Example, Rate, Report, Scorecard, ScorecardCell, ScorecardRow, Table};

pub const FORMAT_VERSION: u32 = 1;

pub fn write_json(value: &impl Serialize, out: &mut dyn Write) -> Result<()> {
    Ok(writeln!(out, "{}", serde_json::to_string_pretty(value)?)?)
}

pub fn json_report(report: &Report) -> Value {
    json!({
        "format": FORMAT_VERSION,
        "scorecard": scorecard(&report.scorecard),
        "glossary": report.glossary.terms().iter().map(|term| (term.name.to_owned(), json!(term.meaning))).collect::<Map<_, _>>(),
        "findings": report.findings().collect::<Vec<_>>(),
        "caveats": report.caveats,
        "scores": report.scores.iter().map(score).collect::<Vec<_>>(),
        "flips": report.flips.iter().map(flips).collect::<Vec<_>>(),
        "tables": report.tables().map(|table| (table.id.clone(), table.to_json())).collect::<Map<_, _>>(),
        "runs": report.results.facts(),
    })
}

fn scorecard(card: &Scorecard) -> Value {
    let example =
        |example: &Example| under(&example.condition, json!({"task_id": example.task_id, "fault": example.fault}));
    let cell = |cell: &ScorecardCell| {
        json!({
            "verdict": cell.verdict,
            "sentence": cell.sentence,
            "figure": cell.figure,
            "value": cell.estimate.map(|estimate| estimate.value),
            "interval": cell.estimate.map(bounds),
            "baseline": cell.baseline,
            "tasks": cell.tasks,
            "tasks_needed": cell.tasks_needed,
            "tone": cell.tone,
            "table": cell.table,
            "examples": cell.examples.iter().map(example).collect::<Vec<_>>(),
        })
    };
    let row = |row: &ScorecardRow| {
        let cells: Vec<_> = row.cells.iter().map(|one| one.as_ref().map(cell)).collect();
        json!({"model": row.model, "agent": row.agent, "cells": cells})
    };
    json!({"columns": card.columns, "rows": card.rows.iter().map(row).collect::<Vec<_>>()})
}

fn under(condition: &Condition, fields: Value) -> Value {
    let objects = [json!(condition), fields].into_iter().filter_map(|part| match part {
        Value::Object(fields) => Some(fields),
        _ => None,
    });
    Value::Object(objects.flatten().collect())
}

fn bounds(estimate: Estimate) -> [f64; 2] {
    [estimate.low, estimate.high]
}

fn by_k<T>(rates: &BTreeMap<u32, Rate>, part: impl Fn(Estimate) -> T) -> BTreeMap<u32, T> {
    rates.iter().map(|(k, rate)| (*k, part(rate.estimate))).collect()
}

fn score(score: &Score) -> Value {
    let mut pass_at = by_k(&score.rates.pass_at, |estimate| Some(estimate.value));
    pass_at.entry(1).or_default();
    let mut fields = json!({
        "tasks": score.tasks,
        "samples": score.samples,
        "graded": score.graded,
        "passed": score.passed,
        "pass_at": pass_at,
        "pass_at_interval": by_k(&score.rates.pass_at, bounds),
        "execution_rate": score.execution_rate.map(|rate| rate.estimate.value),
        "execution_rate_interval": score.execution_rate.map(|rate| bounds(rate.estimate)),
        "outcomes": score.outcomes,
    });
    if !score.rates.upper_bound.is_empty() {
        fields["pass_at_upper_bound"] = json!(score.rates.upper_bound);
    }
    if let Some(bounds) = score.rates.whole {
        fields["pass_at_1_of_asked"] = json!(bounds);
    }
    if !score.rates.base_pass_at.is_empty() {
        fields["base_pass_at"] = json!(by_k(&score.rates.base_pass_at, |estimate| estimate.value));
        fields["base_pass_at_interval"] = json!(by_k(&score.rates.base_pass_at, bounds));
    }
    under(&score.condition, fields)
}

fn flips(flips: &Flips) -> Value {
    let fields = json!({
        "pairs": flips.pairs,
        "excluded": flips.excluded,
        "fail_to_pass": count_cell(flips.fail_to_pass),
        "pass_to_fail": count_cell(flips.pass_to_fail),
        "change": flips.change.map(|change| change.estimate.value),
        "change_interval": flips.change.map(|change| bounds(change.estimate)),
        "p_value": flips.change.map(|change| change.p_value),
        "holm_p_value": flips.corrected_p_value,
    });
    under(&flips.condition, fields)
}

impl Table {
    pub fn to_json(&self) -> Value {
        let keys = self.keys();
        let rows = self.rows().iter().map(|row| keys.iter().cloned().zip(row.iter().map(|cell| json!(cell))).collect());
        json!({"title": self.title, "note": self.note, "rows": rows.collect::<Vec<Map<_, _>>>()})
    }
}
