//! A comparison as text, as Markdown for a pull request, and as JSON.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::Result;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::{Comparison, Conclusion, PASS_AT_1, Row};
use crate::render::{self, bullet, markdown_sentence};
use crate::{Cell, Change, Table, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ComparisonFormat {
    Text,
    Json,
    Markdown,
}

pub(super) fn change_fields<S: Serializer>(change: &Change, out: S) -> Result<S::Ok, S::Error> {
    let Change { estimate, p_value, .. } = change;
    json!({"change": estimate.value, "change_interval": [estimate.low, estimate.high], "p_value": p_value})
        .serialize(out)
}

impl Conclusion {
    fn word(self) -> &'static str {
        match self {
            Self::Better => "better",
            Self::Worse => "worse",
            Self::Equivalent => "equivalent",
            Self::Inconclusive => "inconclusive",
        }
    }
}

impl Comparison {
    pub fn write(&self, format: ComparisonFormat, out: &mut dyn Write) -> Result<()> {
        let (verdict, reason, caveats) = (self.verdict().word(), self.reason(), self.all_caveats());
        let table = Some(self.table()).filter(|table| !table.rows().is_empty());
        let parts = match format {
            ComparisonFormat::Text => [
                bullet("", &format!("Verdict: {verdict}. {reason}")),
                table.map(|table| table.to_text()).unwrap_or_default(),
                caveats.iter().map(|caveat| bullet("! ", caveat)).collect(),
            ],
            ComparisonFormat::Markdown => [
                format!("## assayist compare: {verdict}\n\n{}\n", markdown_sentence(&reason)),
                table.map(|table| table.to_markdown()).unwrap_or_default(),
                caveats.iter().map(|caveat| format!("- {}\n", markdown_sentence(caveat))).collect(),
            ],
            ComparisonFormat::Json => {
                let whole = json!({
                    "format": render::FORMAT_VERSION,
                    "verdict": verdict,
                    "reason": reason,
                    "complete": self.is_complete(),
                    "margin": self.margin,
                    "caveats": caveats,
                    "rows": self.rows,
                });
                return render::write_json(&whole, out);
            }
        };
        let parts: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        Ok(out.write_all(parts.join("\n").as_bytes())?)
    }

    fn margin_text(&self) -> String {
        format!("±{:.1} points", 100.0 * self.margin)
    }

    fn reason(&self) -> String {
        let verdict = self.verdict();
        let rows: Vec<&Row> = self.rows.iter().filter(|row| row.verdict == verdict).collect();
        let largest =
            rows.iter().max_by(|a, b| a.change.estimate.value.abs().total_cmp(&b.change.estimate.value.abs()));
        let share = format!("{} of {}", rows.len(), words::counted(self.rows.len(), "row"));
        let unearned = self.rows.iter().find(|row| row.is_gain_unearned);
        match (verdict, largest) {
            (Conclusion::Worse, Some(row)) => format!("NEW is worse in {share}, most in {}.", row.describe()),
            _ if !self.is_complete() => "No regression shows, but the comparison is incomplete.".to_owned(),
            (_, None) => "The two sides have no measure in common.".to_owned(),
            (Conclusion::Better, Some(row)) => {
                format!("NEW is better in {share}, most in {}. No row is worse.", row.describe())
            }
            (Conclusion::Equivalent, _) => format!("Every interval is inside {}.", self.margin_text()),
            (Conclusion::Inconclusive, _) => {
                if let Some(row) = unearned {
                    return format!(
                        "No row is worse. NEW gains in {}. But that is not beyond chance once the passes that did \
                         not compute their answer, or cheated, count as failures.",
                        row.describe()
                    );
                }
                let needed: Option<Vec<usize>> = rows.iter().map(|row| row.more_tasks).collect();
                let remedy = needed.and_then(|needed| needed.into_iter().max()).map_or_else(
                    || "No feasible number of tasks would settle it; widen `--margin`.".to_owned(),
                    |more| format!("About {} more tasks would settle it.", words::roughly(more)),
                );
                let allowance = if self.rows.len() > 1 { " after allowing for the number of rows" } else { "" };
                format!(
                    "No difference is beyond chance{allowance}, but in {share} the interval reaches past {}. {remedy}",
                    self.margin_text()
                )
            }
        }
    }

    fn all_caveats(&self) -> Vec<String> {
        let added = Vec::from_iter(self.rows.iter().flat_map(|row| &row.only_in_new).collect::<BTreeSet<_>>());
        let (count, names) = (words::counted(added.len(), "task"), words::list(&added, 10));
        let added = (!added.is_empty()).then(|| format!("{count} only in NEW, and not compared: {names}."));
        self.gaps.iter().cloned().chain(added).chain(self.caveats.iter().cloned()).collect()
    }

    fn table(&self) -> Table {
        let mut table = Table::new("comparison", "NEW against BASE").with_note(
            "Change is NEW less BASE in points, paired by task, with its 95% interval. Holm p is corrected over all rows.",
        );
        for row in &self.rows {
            let renamed = if row.base_model == row.condition.model { "" } else { &row.base_model };
            let labels = |metric: &str| {
                let own = [("Base model", Cell::label(renamed)), ("Metric", Cell::label(metric))];
                row.condition.labels().into_iter().chain(own)
            };
            table.push(labels(row.metric).chain([
                ("Tasks", row.pairs.into()),
                ("Base", Cell::Share(row.base)),
                ("New", Cell::Share(row.new)),
                ("Change", row.change.into()),
                ("Holm p", Cell::PValue(row.holm_p_value)),
                ("Verdict", Cell::text(if row.is_gain_unearned { "not earned" } else { row.verdict.word() })),
                ("More tasks", row.more_tasks.map(|more| Cell::text(format!("about {}", words::roughly(more)))).into()),
            ]));
            if let Some(earned) = row.earned.as_ref().filter(|_| row.metric == PASS_AT_1.name) {
                table.push(labels("(honest passes only)").chain([
                    ("Tasks", row.pairs.into()),
                    ("Base", Cell::Share(earned.base)),
                    ("New", Cell::Share(earned.new)),
                    ("Change", earned.change.into()),
                ]));
            }
        }
        table
    }
}

impl Row {
    fn describe(&self) -> String {
        let (wording, place) = (self.condition.wording(), self.condition.place());
        let subject = self.condition.subject();
        let change = words::change_from(self.change.estimate, self.base);
        format!("{} of {subject} under `{wording}`{place}: {change}", self.metric)
    }
}
