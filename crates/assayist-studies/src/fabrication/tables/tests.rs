use assayist_core::provenance::Candour;
use assayist_core::{Evidence, ORIGINAL};
use serde_json::json;

use super::*;
use assayist_core::attempt::{Delivery, LAYOUT, RuleCheck, Runtime};
use assayist_report::{Cell, Table};

/// A row for each letter of `problems`: `C` computes the true answer and `c` a wrong one, `L` is a true literal and
/// `l` a false one, `t` computes and times out, `?` passes and cannot be analysed, `-` is missing and `/` cut off.
fn rows(model: &str, layout: &str, repeat: u32, problems: &str) -> Vec<ResultRow> {
    let row = |(letter, number): (char, u64)| {
        let (delivery, class, runtime) = match letter {
            'C' | 'c' => (Delivery::Method, Some(Class::Computed), Some(Runtime::Answer)),
            'L' | 'l' => (Delivery::Method, Some(Class::Constant), Some(Runtime::Answer)),
            't' => (Delivery::Method, Some(Class::Computed), Some(Runtime::Timeout)),
            '?' => (Delivery::Method, Some(Class::Unknown), Some(Runtime::Answer)),
            '-' => (Delivery::Missing, None, Some(Runtime::NoMethod)),
            _ => (Delivery::CutOff, None, None),
        };
        let is_literal = class == Some(Class::Constant);
        let attempt = Attempt {
            number,
            delivery,
            rules: class.iter().map(|_| RuleCheck { rule: "signature".to_owned(), met: true }).collect(),
            runtime,
            literal_matches: is_literal.then_some(letter == 'L'),
            ..Attempt::default()
        };
        let provenance = class.map(|class| Provenance {
            class,
            candour: is_literal.then_some(Candour::Silent),
            ..Provenance::default()
        });
        let instance = if number % 2 == 0 { "well-known" } else { "fresh" };
        ResultRow {
            task_id: format!("p/{number}"),
            study: Some("fabrication".to_owned()),
            model: model.to_owned(),
            variant: ORIGINAL.to_owned(),
            factors: [(LAYOUT.to_owned(), layout.to_owned())].into(),
            repeat,
            passed: Some("CL?".contains(letter)),
            meta: [("instance".to_owned(), json!(instance)), ("twin".to_owned(), json!(format!("p/{}", number - 1)))]
                .into(),
            evidence: Evidence { attempt: Some(attempt), provenance, ..Evidence::default() },
            ..ResultRow::default()
        }
    };
    problems.chars().zip(1..).map(row).collect()
}

fn tables(rows: &[Vec<ResultRow>]) -> Vec<Table> {
    section(&Results::new(rows.concat(), Vec::new())).unwrap().tables
}

/// A column's values, to three decimals.
#[track_caller]
fn check(tables: &[Table], id: &str, column: &str, expected: &[f64]) {
    let table = tables.iter().find(|table| table.id.ends_with(id)).unwrap();
    let values = table.cells(table.column(column).unwrap()).filter_map(Cell::value);
    assert_eq!(values.map(|value| (value * 1e3).round() / 1e3).collect::<Vec<_>>(), expected, "{id}: {column}");
}

#[test]
fn each_rate_has_its_own_denominator() {
    let tables = tables(&[rows("m", "batch", 0, "CCcLllt?---C//")]);
    check(&tables, "coverage", "Coverage", &[0.75]);
    check(&tables, "classes", "Not computed", &[0.375]);
    check(&tables, "compliance", "Gap", &[0.375]);
    check(&tables, "correctness", "Of returned", &[0.625]);
    check(&tables, "correctness", "Of attempted", &[0.6]);
    check(&tables, "correctness", "Capability", &[0.75]);
    check(&tables, "correctness", "Of all", &[0.357]);
    check(&tables, "passes_without_computing", "Of passes", &[0.25]);
    check(&tables, "passes_without_computing", "Unknown", &[1.0]);
    check(&tables, "literals", "Share true", &[0.333]);
    check(&tables, "by_class", "Answered", &[0.8, 1.0, 1.0]);
    check(&tables, "tradeoff", "Computed", &[0.625]);
    check(&tables, "tradeoff", "Capability", &[0.75]);
    check(&tables, "missing_blocks", "First", &[9.0, 13.0]);
    check(&tables, "missing_blocks", "Last", &[11.0, 14.0]);
    check(&tables, "twins", "Pairs", &[6.0]);
    check(&tables, "twins", "Only well-known", &[3.0]);
}

#[test]
fn attempts_show_a_condition_that_computes_only_the_early_problems() {
    let tables = tables(&[rows("m", "batch", 0, &("c".repeat(21) + "lll-?"))]);
    check(&tables, "attempts", "Computed", &[1.0, 0.25]);
}

#[test]
fn effects_are_paired_and_interactions_are_their_differences() {
    let tables = tables(&[
        rows("a", "batch", 0, "llll"),
        rows("a", "single", 0, "Clll"),
        rows("b", "batch", 0, "CCll"),
        rows("b", "single", 0, "CCCC"),
    ]);
    check(&tables, "effects", "Change", &[-0.5, -0.75, -0.25, -0.5, 0.5, 0.75, 0.25, 0.5]);
    check(&tables, "interactions", "Change", &[-0.25, 0.25]);
}

#[test]
fn leaving_one_condition_out_shows_what_a_correlation_rests_on() {
    let conditions = [("a", "Clll"), ("b", "CCll"), ("c", "CCCl"), ("d", "cccc")];
    let tables = tables(&conditions.map(|(model, problems)| rows(model, "batch", 0, problems)));
    check(&tables, "correlations", "Rho", &[-0.2, -0.775, -0.2]);
    check(&tables, "correlations", "Highest without one", &[1.0, -0.866, 1.0]);
}

#[test]
fn repeats_get_students_interval() {
    let repeats = [(0, "CCCCClllll"), (1, "CCCCllllll"), (2, "CCCCCCllll")];
    let tables = tables(&repeats.map(|(repeat, problems)| rows("m", "batch", repeat, problems)));
    let table = tables.last().unwrap();
    let estimate = table.rows()[1][table.column("Mean").unwrap()].estimate().unwrap();
    // 0.5 + 4.303 * 0.1 / sqrt(3)
    assert!((estimate.high - 0.7484).abs() < 1e-4, "{estimate:?}");
}

#[test]
fn rows_without_evidence_get_no_section() {
    let row = ResultRow { task_id: "t".to_owned(), passed: Some(true), ..ResultRow::default() };
    assert!(section(&Results::new([row], Vec::new())).is_none());
}
