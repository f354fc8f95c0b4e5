//! The terminal summary, which leaves out as much as it must to fit a screen.

use std::collections::BTreeMap;

use super::text::{WIDTH, bullet};
use crate::scores::{OUTCOMES, Score};
use crate::{Cell, Report, Table, words};

const SCREEN_LINES: usize = 40;
const MOST_VARIANT_COLUMNS: usize = 6;

/// How much of each part is shown.
#[derive(Clone, Copy)]
struct Room {
    findings_a_section: usize,
    caveats: usize,
    rows: usize,
}

pub fn summary(report: &Report) -> String {
    let rooms = [(8, 8, 24), (5, 6, 12), (3, 5, 10), (2, 4, 8), (1, 4, 6), (1, 3, 4), (1, 2, 2)];
    let mut text = String::new();
    for (findings_a_section, caveats, rows) in rooms {
        text = summary_in(report, Room { findings_a_section, caveats, rows });
        if text.lines().count() <= SCREEN_LINES {
            break;
        }
    }
    text
}

fn summary_in(report: &Report, room: Room) -> String {
    let findings: Vec<_> =
        report.sections.iter().flat_map(|section| section.findings.iter().take(room.findings_a_section)).collect();
    let caveats = report.caveats.iter().take(room.caveats).map(|caveat| bullet("! ", caveat));
    let sentences: String = findings.iter().map(|finding| bullet("- ", &finding.text)).chain(caveats).collect();
    let (scores, rows_left_out) = scores(report, room.rows);

    let left_out = [
        (report.findings().count() - findings.len(), "finding"),
        (report.caveats.len().saturating_sub(room.caveats), "caveat"),
        (rows_left_out, "row"),
    ];
    let left_out: Vec<String> =
        left_out.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| words::counted(count, noun)).collect();
    let not_shown =
        if left_out.is_empty() { String::new() } else { format!("Not shown: {}. ", words::list(&left_out, 3)) };
    let pointer =
        format!("{not_shown}Intervals are 95%. For everything: `assayist report` with `--format tables` or `html`.");

    let totals = outcomes(report) + &spending(report) + &bullet("", &pointer);
    let parts = [bullet("", &report.extent()), sentences, scores, totals];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The table of scores, and how many rows it leaves out. Where a row a variant is too many, variants become columns.
fn scores(report: &Report, most_rows: usize) -> (String, usize) {
    if report.scores.is_empty() {
        return (String::new(), 0);
    }
    let folds_variants = report.scores.len() > most_rows && !report.flips.is_empty();
    let flips: BTreeMap<_, _> = report.flips.iter().map(|flips| (&flips.condition, flips)).collect();
    let rows: Vec<&Score> =
        report.scores.iter().filter(|score| !(folds_variants && flips.contains_key(&score.condition))).collect();
    let title = if folds_variants {
        "Scores, and the change in points under each variant; * is beyond chance"
    } else {
        "Scores"
    };

    let mut text = String::new();
    // The most columns that fit the screen's width.
    for extra_columns in (0..=MOST_VARIANT_COLUMNS).rev() {
        let mut table = Table::new("", title);
        for score in rows.iter().take(most_rows) {
            let mut row: Vec<(&str, Cell)> = score.condition.labels();
            row.extend([("Tasks", score.tasks.into()), ("Pass@1", score.pass_at_1().into())]);
            let largest_k = score.pass_at.last_key_value().filter(|(k, _)| **k > 1);
            let largest_k_title = largest_k.map(|(k, _)| format!("Pass@{k}")).unwrap_or_default();
            let mut extras = vec![
                ("At most", score.upper_bound.get(&1).copied().map(Cell::Share).into()),
                ("Base tests", score.base_pass_at.get(&1).copied().into()),
                (largest_k_title.as_str(), largest_k.map(|(_, rate)| *rate).into()),
            ];
            if folds_variants {
                let variants = report.flips.iter().filter(|flips| flips.condition.original() == *score.condition);
                extras.extend(variants.filter_map(|flips| {
                    let mark = if flips.is_significant() { "*" } else { " " };
                    let change = format!("{:>5}{mark}", words::points(flips.change?.estimate.value));
                    Some((flips.condition.variant.as_str(), Cell::text(change)))
                }));
            } else {
                extras.push(("Change", flips.get(&score.condition).and_then(|flips| flips.change).into()));
            }
            row.extend(extras.into_iter().filter(|(_, cell)| *cell != Cell::Empty).take(extra_columns));
            table.push(row);
        }
        text = table.to_text();
        if text.lines().all(|line| line.chars().count() <= WIDTH) {
            break;
        }
    }
    (text, rows.len().saturating_sub(most_rows))
}

fn outcomes(report: &Report) -> String {
    let total = |id| report.scores.iter().filter_map(|score| score.outcomes.get(id)).sum::<usize>();
    let counts = OUTCOMES.into_iter().map(|id| (id, total(id))).filter(|(_, count)| *count > 0);
    let counts: Vec<String> = counts.map(|(id, count)| format!("{} {id}", words::number(count))).collect();
    if counts.is_empty() { String::new() } else { bullet("Outcomes: ", &counts.join(", ")) }
}

fn spending(report: &Report) -> String {
    let spending: Vec<_> = report.results.facts().iter().flat_map(|facts| &facts.spending).collect();
    if spending.is_empty() {
        return String::new();
    }
    let cost = spending.iter().filter_map(|spent| spent.usage.cost).reduce(|sum, cost| sum + cost);
    let at_least = if spending.iter().any(|spent| spent.usage.cost.is_none()) { "at least " } else { "" };
    let input = words::number(spending.iter().map(|spent| spent.usage.input_tokens as usize).sum());
    let output = words::number(spending.iter().map(|spent| spent.usage.output_tokens as usize).sum());
    let tokens = match spending.iter().filter(|spent| spent.usage.input_tokens + spent.usage.output_tokens > 0).count()
    {
        0 => "no tokens reported".to_owned(),
        counted if counted < spending.len() => format!("at least {input} tokens in and {output} out"),
        _ => format!("{input} tokens in and {output} out"),
    };
    format!(
        "Spent: {}, {tokens}{}\n",
        words::counted(spending.iter().map(|spent| spent.calls as usize).sum(), "call"),
        cost.map(|cost| format!(", {at_least}${cost:.2}")).unwrap_or_default(),
    )
}
