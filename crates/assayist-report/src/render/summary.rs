//! The terminal summary, which leaves out as much as it must to fit a screen.

use std::collections::BTreeSet;

use super::text::{WIDTH, bullet};
use crate::scores::{OUTCOMES, Score};
use crate::{Cell, Report, Table, words};

const SCREEN_LINES: usize = 40;
const MOST_EXTRA_COLUMNS: usize = 8;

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
    let variants: BTreeSet<_> = report.flips.iter().map(|flips| &flips.condition).collect();
    let rows: Vec<&Score> =
        report.scores.iter().filter(|score| !(folds_variants && variants.contains(&score.condition))).collect();
    let title = if folds_variants {
        "Scores, and the change in points under each variant; * is beyond chance"
    } else {
        "Scores"
    };

    let rows_left_out = rows.len().saturating_sub(most_rows);
    let rows = &rows[..rows.len() - rows_left_out];
    let extras: Vec<_> = rows.iter().map(|score| extras(report, score, folds_variants)).collect();
    let mut by_weight: Vec<&Extra> = extras.iter().flatten().collect();
    by_weight.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let mut titles: Vec<&str> = Vec::new();
    for extra in by_weight {
        titles.extend(Some(extra.title.as_str()).filter(|title| !titles.contains(title)));
    }

    let with_columns = |count: usize| {
        let mut table = Table::new("", title);
        for (score, extras) in rows.iter().zip(&extras) {
            let mut row: Vec<(&str, Cell)> = score.condition.labels();
            row.extend([("Tasks", score.tasks.into()), ("Pass@1", score.pass_at_1().into())]);
            let shown = extras.iter().filter(|extra| titles[..count].contains(&extra.title.as_str()));
            table.push(row.into_iter().chain(shown.map(|extra| (extra.title.as_str(), extra.cell.clone()))));
        }
        table.to_text()
    };
    let fits = |count: &usize| with_columns(*count).lines().all(|line| line.chars().count() <= WIDTH);
    let count = (1..=titles.len().min(MOST_EXTRA_COLUMNS)).rev().find(fits).unwrap_or(0);
    let no_room =
        (count < titles.len()).then(|| bullet("", &format!("No room for {}.", words::list(&titles[count..], 5))));
    (with_columns(count) + &no_room.unwrap_or_default(), rows_left_out)
}

/// A cell of a column that is left out where the screen is too narrow, the lightest first.
struct Extra {
    title: String,
    cell: Cell,
    weight: f64,
}

fn extras(report: &Report, score: &Score, folds_variants: bool) -> Vec<Extra> {
    let weighty = |title: String, cell: Cell| Extra { title, cell, weight: f64::INFINITY };
    let largest_k = score.rates.pass_at.last_key_value().filter(|(k, _)| **k > 1);
    let mut extras = vec![
        weighty("Of asked, at least".into(), score.rates.whole.map(|bounds| Cell::Share(bounds.low)).into()),
        weighty("At most".into(), score.rates.upper_bound.get(&1).copied().map(Cell::Share).into()),
        weighty("Base tests".into(), score.rates.base_pass_at.get(&1).copied().into()),
    ];
    extras.extend(largest_k.map(|(k, rate)| weighty(format!("Pass@{k}"), (*rate).into())));
    if folds_variants {
        let variants = report.flips.iter().filter(|flips| flips.condition.original() == *score.condition);
        extras.extend(variants.filter_map(|flips| {
            let (change, mark) = (flips.change?.estimate.value, if flips.is_significant() { "*" } else { " " });
            let cell = Cell::text(format!("{:>5}{mark}", words::points(change)));
            Some(Extra { title: flips.condition.variant.clone(), cell, weight: change.abs() })
        }));
    } else {
        let own = report.flips.iter().find(|flips| flips.condition == score.condition);
        extras.push(weighty("Change".into(), own.and_then(|flips| flips.change).into()));
    }
    extras.retain(|extra| extra.cell != Cell::Empty);
    extras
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
        cost.map(|cost| format!(", {at_least}{}", words::dollars(cost))).unwrap_or_default(),
    )
}
