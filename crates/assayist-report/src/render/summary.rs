//! The terminal summary: the scorecard, and then as much of the rest as fits a screen.

use super::scorecard::{self, Cells, Sentences};
use super::text::{WIDTH, bullet, explanation, printable};
use crate::scores::OUTCOMES;
use crate::{Finding, Report, Table, glossary, words};

const SCREEN_LINES: usize = 40;
const ALL: usize = usize::MAX;

/// How much of each part is shown. The scorecard always has every model and column.
#[derive(Clone, Copy)]
struct Room {
    cells: Cells,
    sentences: Sentences,
    findings: usize,
    caveats: usize,
    has_scores: bool,
}

pub fn summary(report: &Report) -> String {
    let rooms = [
        (Cells::WithVerdicts, Sentences::All, ALL, ALL, true),
        (Cells::WithVerdicts, Sentences::All, 3, ALL, true),
        (Cells::WithVerdicts, Sentences::All, 3, ALL, false),
        (Cells::WithVerdicts, Sentences::All, 1, 4, false),
        (Cells::WithVerdicts, Sentences::All, 1, 3, false),
        (Cells::WithVerdicts, Sentences::All, 1, 2, false),
        (Cells::WithVerdicts, Sentences::Worst, 2, 3, true),
        (Cells::WithVerdicts, Sentences::Worst, 2, 3, false),
        (Cells::WithVerdicts, Sentences::Worst, 1, 1, false),
        (Cells::WithVerdicts, Sentences::None, 2, 3, false),
        (Cells::WithVerdicts, Sentences::None, 1, 1, false),
        (Cells::WithVerdicts, Sentences::None, 0, 1, false),
        (Cells::Figures, Sentences::None, 2, 3, false),
        (Cells::Figures, Sentences::None, 1, 1, false),
        (Cells::Figures, Sentences::None, 0, 1, false),
    ];
    let in_room = |(cells, sentences, findings, caveats, has_scores)| {
        summary_in(report, Room { cells, sentences, findings, caveats, has_scores })
    };
    // For one model, as in a first run, the sentences are the answer, and are worth a line or two of scrolling.
    let is_small = report.scorecard.rows.len() == 1 && report.scorecard.columns.len() <= scorecard::COLUMNS_A_GRID;
    let rooms = rooms.into_iter().filter(|(_, sentences, ..)| !is_small || *sentences == Sentences::All);
    let fitting = rooms.map(in_room).find(|text| text.lines().count() <= SCREEN_LINES);
    // Where the reader has to scroll anyway, nothing is gained by leaving out the answer's words.
    let sentences = if is_small { Sentences::All } else { Sentences::Worst };
    fitting.unwrap_or_else(|| in_room((Cells::WithVerdicts, sentences, 1, 2, false)))
}

fn summary_in(report: &Report, room: Room) -> String {
    let (card, findings, mut glossary) = (&report.scorecard, further_findings(report), report.glossary.clone());
    let mut parts = vec![bullet("", &report.extent())];
    if !card.is_empty() {
        let (grids, sentences) = (scorecard::grids(card, room.cells), scorecard::sentences(card, room.sentences));
        let mark = if room.cells == Cells::Figures { "A ! marks a fault, and !! a frequent one." } else { "" };
        let legend = format!("{mark} {}", scorecard::legend(card, false));
        let terms = glossary::explained(&glossary.first_used_in(&format!("{grids}{sentences}{legend}")));
        parts.extend([grids, sentences + &bullet("", &format!("{legend} {terms}"))]);
    }
    let shown = findings.iter().take(room.findings).map(|finding| bullet("- ", &finding.text));
    let caveats = report.caveats.iter().take(room.caveats).map(|caveat| bullet("! ", caveat));
    let remarks: String = shown.chain(caveats).collect();
    let terms = glossary.first_used_in(&remarks);
    parts.push(remarks + &explanation("", &terms));
    if let Some(table) = room.has_scores.then(|| scores(report)).flatten() {
        parts.push(table.to_text() + &explanation("  ", &glossary.first_used_in_table(&table)));
    }
    // Totals over many models say the least.
    let outcomes = if room.cells == Cells::Figures { String::new() } else { outcomes(report) };
    let terms = glossary.first_used_in(&outcomes);
    parts.push(outcomes + &explanation("", &terms) + &spending(report) + &pointer(report, room, findings.len()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// The command that shows the rest, on a line of its own where it is never wrapped.
fn pointer(report: &Report, room: Room, findings: usize) -> String {
    let further = [
        (findings.saturating_sub(room.findings), "more finding"),
        (report.caveats.len().saturating_sub(room.caveats), "more caveat"),
    ];
    let further = further.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| words::counted(count, noun));
    let examples = (room.sentences != Sentences::All).then(|| "each cell's sentence and worst examples".to_owned());
    let further: Vec<String> = examples.into_iter().chain(further).chain(["every table".to_owned()]).collect();
    let command = format!("  assayist report {} --format tables\n", printable(&report.source));
    bullet("", &format!("For {}:", words::list(&further, ALL))) + &command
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

/// The pass rates of each condition. `None` where the table is wider than a screen.
fn scores(report: &Report) -> Option<Table> {
    let mut table = Table::new("", "Scores");
    let has_unearned = report.scores.iter().any(|score| score.earned.is_some());
    for score in &report.scores {
        let largest_k = score.rates.pass_at.last_key_value().filter(|(k, _)| **k > 1);
        let title = largest_k.map(|(k, _)| format!("Pass@{k}")).unwrap_or_default();
        let mut row = score.condition.labels().into_iter().collect::<Vec<(&str, _)>>();
        row.extend([
            ("Tasks", score.tasks.into()),
            ("Pass@1", score.pass_at_1().into()),
            ("Earned", score.earned.or(score.pass_at_1()).filter(|_| has_unearned).into()),
            ("Base tests", score.rates.base_pass_at.get(&1).copied().into()),
        ]);
        row.extend(largest_k.map(|(_, rate)| (title.as_str(), (*rate).into())));
        table.push(row);
    }
    let fits = !report.scores.is_empty() && table.to_text().lines().all(|line| line.chars().count() <= WIDTH);
    fits.then_some(table)
}

fn outcomes(report: &Report) -> String {
    let total = |id| report.scores.iter().filter_map(|score| score.outcomes.get(id)).sum::<usize>();
    let counts = OUTCOMES.into_iter().map(|id| (id, total(id))).filter(|(_, count)| *count > 0);
    let counts: Vec<String> = counts.map(|(id, count)| format!("{} {id}", words::number(count))).collect();
    let is_of_all = OUTCOMES.into_iter().map(total).sum::<usize>() == report.results.samples().count();
    let heading = if is_of_all { "Outcomes: " } else { "Outcomes of tests: " };
    if counts.is_empty() { String::new() } else { bullet(heading, &counts.join(", ")) }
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
