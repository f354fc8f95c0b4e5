//! The terminal summary: the scorecard, and then as much of the rest as fits a screen.

use super::scorecard::{self, COLUMNS_A_GRID, Sentences};
use super::text::{WIDTH, bullet, explanation};
use crate::scores::OUTCOMES;
use crate::{Cell, Finding, Report, Scorecard, Table, words};

const SCREEN_LINES: usize = 40;
const ALL: usize = usize::MAX;

/// How much of each part is shown.
#[derive(Clone, Copy)]
struct Room {
    models: usize,
    columns: usize,
    sentences: Sentences,
    findings: usize,
    caveats: usize,
    has_scores: bool,
}

/// From the fullest summary to the shortest.
fn rooms() -> impl Iterator<Item = Room> {
    let whole_scorecard = [
        (Sentences::All, ALL, ALL, true),
        (Sentences::All, 3, ALL, true),
        (Sentences::All, 3, ALL, false),
        (Sentences::All, 1, 5, false),
        (Sentences::All, 1, 4, false),
        (Sentences::All, 1, 3, false),
        (Sentences::All, 1, 2, false),
        (Sentences::Worst, 2, 3, true),
        (Sentences::Worst, 2, 3, false),
        (Sentences::Worst, 1, 2, false),
        (Sentences::Worst, 0, 1, false),
        (Sentences::None, 2, 3, false),
        (Sentences::None, 1, 2, false),
        (Sentences::None, 0, 1, false),
    ];
    let rooms = whole_scorecard.map(|(sentences, findings, caveats, has_scores)| Room {
        models: ALL,
        columns: ALL,
        sentences,
        findings,
        caveats,
        has_scores,
    });
    let shortest = Room { columns: COLUMNS_A_GRID, findings: 1, ..rooms[rooms.len() - 1] };
    rooms.into_iter().chain((1..=SCREEN_LINES / 2).rev().map(move |models| Room { models, ..shortest }))
}

pub fn summary(report: &Report) -> String {
    let mut text = String::new();
    for room in rooms() {
        text = summary_in(report, room);
        if text.lines().count() <= SCREEN_LINES {
            break;
        }
    }
    text
}

fn summary_in(report: &Report, room: Room) -> String {
    let card = part_of(&report.scorecard, room);
    let (findings, mut glossary) = (further_findings(report), report.glossary.clone());
    let mut explained = |text: String| {
        let terms = glossary.first_used_in(&text);
        text + &explanation("", &terms)
    };
    let mut parts = vec![bullet("", &report.extent())];
    if !card.is_empty() {
        let sentences = scorecard::sentences(&card, room.sentences);
        parts.push(scorecard::grids(&card));
        // With the grid, so that its terms are explained too.
        let whole = explained(parts[1].clone() + &sentences + &bullet("", &scorecard::legend(&card, false)));
        parts.push(whole[parts[1].len()..].to_owned());
    }
    let shown = findings.iter().take(room.findings).map(|finding| bullet("- ", &finding.text));
    let caveats = report.caveats.iter().take(room.caveats).map(|caveat| bullet("! ", caveat));
    parts.push(explained(shown.chain(caveats).collect()));
    parts.extend(room.has_scores.then(|| scores(report)).flatten().map(&mut explained));

    let further = [
        (report.scorecard.rows.len() - card.rows.len(), "more model"),
        (report.scorecard.columns.len() - card.columns.len(), "more column"),
        (findings.len().saturating_sub(room.findings), "more finding"),
        (report.caveats.len().saturating_sub(room.caveats), "more caveat"),
    ];
    let further = further.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| words::counted(count, noun));
    let examples = (room.sentences != Sentences::All).then(|| "each cell's worst examples".to_owned());
    let further: Vec<String> = examples.into_iter().chain(further).chain(["every table".to_owned()]).collect();
    // On a line of its own, where it is never wrapped.
    let command = format!("  assayist report {} --format tables\n", super::text::printable(&report.source));
    let pointer = bullet("", &format!("For {}:", words::list(&further, ALL))) + &command;
    parts.push(explained(outcomes(report)) + &spending(report) + &pointer);
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

fn part_of(card: &Scorecard, room: Room) -> Scorecard {
    let mut part = card.clone();
    part.columns.truncate(room.columns);
    part.rows.truncate(room.models);
    part.rows.iter_mut().for_each(|row| row.cells.truncate(room.columns));
    part
}

/// Those that the scorecard does not already tell: the first of each section, then the second of each, and so on.
fn further_findings(report: &Report) -> Vec<&Finding> {
    let cells = || report.scorecard.rows.iter().flat_map(|row| row.cells.iter().flatten());
    let is_told = |finding: &&Finding| cells().any(|cell| cell.table == finding.table);
    let places = report
        .sections
        .iter()
        .flat_map(|section| section.findings.iter().filter(|finding| !is_told(finding)).enumerate());
    let mut findings = Vec::from_iter(places);
    findings.sort_by_key(|(place, _)| *place);
    findings.into_iter().map(|(_, finding)| finding).collect()
}

/// The pass rates of each condition, as the tests gave them. `None` where the table is wider than a screen.
fn scores(report: &Report) -> Option<String> {
    let mut table = Table::new("", "Scores");
    for score in &report.scores {
        let largest_k = score.rates.pass_at.last_key_value().filter(|(k, _)| **k > 1);
        let mut row: Vec<(String, Cell)> = Vec::new();
        let cells = [
            ("Tasks", score.tasks.into()),
            ("Pass@1", score.pass_at_1().into()),
            ("Earned", score.earned.into()),
            ("Base tests", score.rates.base_pass_at.get(&1).copied().into()),
        ];
        row.extend(score.condition.labels().into_iter().chain(cells).map(|(title, cell)| (title.to_owned(), cell)));
        row.extend(largest_k.map(|(k, rate)| (format!("Pass@{k}"), (*rate).into())));
        table.push(row);
    }
    let text = (!report.scores.is_empty()).then(|| table.to_text())?;
    text.lines().all(|line| line.chars().count() <= WIDTH).then_some(text)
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
