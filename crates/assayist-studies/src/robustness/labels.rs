//! A stratified sample of mutants for people to label, and how far they agree with the judge.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use assayist_core::{content, stats};
use assayist_io::rows;
use assayist_mutate::Kind;
use assayist_report::{Cell, Rate, Table};
use assayist_store::Store;
use serde::Deserialize;

use super::helpers::{NATURALNESS, compliance, yes_or_no};
use super::rows::MutantRow;

/// The mutants that people can label, by an id that changes with their text.
pub struct Pool(BTreeMap<String, MutantRow>);

fn text(row: &MutantRow) -> Option<&str> {
    row.prompt.as_deref().or(row.rejected_prompt.as_deref())
}

/// A spreadsheet would run a cell that starts like a formula.
fn as_text(cell: &str) -> String {
    let is_safe = cell.trim_start().starts_with(|c: char| c.is_alphanumeric()) && !cell.starts_with(char::is_control);
    if is_safe { cell.to_owned() } else { format!("'{cell}") }
}

#[derive(Deserialize)]
struct Labelled {
    id: String,
    compliant: Option<serde_json::Value>,
    natural: Option<serde_json::Value>,
}

impl Pool {
    /// `input` is a run folder, or a file that `mutate` wrote. Where there was a judge, only what it saw is taken.
    pub fn read(input: &Path) -> Result<Self> {
        let mut all = if input.is_dir() { super::rows::all(&Store::open(input)?)? } else { rows::read_all(input)? };
        let was_judged = |row: &MutantRow| row.validation.judge.is_some();
        let has_judge = all.iter().any(was_judged);
        // `lv-name` is a copy of `lv`, judgement and all.
        all.retain(|row| matches!(row.variant, Kind::Lv | Kind::Us | Kind::Sf) && was_judged(row) == has_judge);
        let keyed = all.into_iter().filter_map(|row| {
            let id = content::id(&[&row.task_set, &row.task_id, &row.variant.to_string(), text(&row)?]);
            Some((format!("m-{}", &id[..12]), row))
        });
        let pool = Self(keyed.collect());
        ensure!(!pool.0.is_empty(), "{} holds no lv, us or sf mutants", input.display());
        Ok(pool)
    }

    /// Equal numbers from each task set and kind, in a random order and without the judge's answers.
    pub fn write_sheet(&self, size: usize, seed: u64, out: impl Write) -> Result<usize> {
        let mut shuffled = Vec::from_iter(&self.0);
        shuffled.sort_by_cached_key(|(id, _)| content::number(seed, &[id]));
        let mut taken = HashMap::new();
        let mut ranked = Vec::new();
        for (position, (_, row)) in shuffled.iter().enumerate() {
            let rank: &mut usize = taken.entry((&row.task_set, row.variant)).or_default();
            *rank += 1;
            ranked.push((*rank, position));
        }
        ranked.sort_unstable();
        ranked.truncate(size);
        ranked.sort_unstable_by_key(|&(_, position)| position);

        let mut sheet = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(out);
        let titles = ["id", "task_set", "task_id", "variant", "original", "mutant"];
        sheet.write_record(titles.iter().chain(&[
            "compliance_question",
            "compliant",
            "naturalness_question",
            "natural",
        ]))?;
        for (id, row) in ranked.iter().map(|&(_, position)| shuffled[position]) {
            let variant = row.variant.to_string();
            let facts =
                [id, &row.task_set, &row.task_id, &variant, &row.original_prompt, text(row).unwrap_or_default()];
            let questions = [compliance(row.variant), "", NATURALNESS, ""].map(str::to_owned);
            sheet.write_record(facts.map(as_text).into_iter().chain(questions))?;
        }
        sheet.flush()?;
        Ok(ranked.len())
    }

    /// Each sheet is one person's. Their majority is compared with the judge; a tie is left out.
    pub fn agreement(&self, sheets: &[PathBuf]) -> Result<Table> {
        ensure!(
            self.0.values().any(|row| row.validation.judge.is_some()),
            "no judge saw these mutants: make them with --judge"
        );
        let mut leads = BTreeMap::<(usize, String), i32>::new();
        for sheet in sheets {
            let mut seen = HashSet::new();
            for line in rows::read(sheet)? {
                let line = line?;
                let Labelled { id, compliant, natural } = line.parse()?;
                if !self.0.contains_key(&id) || !seen.insert(id.clone()) {
                    return Err(line.error(format!("`{id}` is not one of these mutants, or stands twice")));
                }
                for (criterion, label) in [compliant, natural].into_iter().enumerate() {
                    let label = label.map(|label| label.to_string()).unwrap_or_default();
                    match (label.trim_matches(['"', ' ']), yes_or_no(label.trim_matches('"'))) {
                        ("", _) => {}
                        (_, Some(yes)) => {
                            *leads.entry((criterion, id.clone())).or_default() += if yes { 1 } else { -1 }
                        }
                        (other, None) => return Err(line.error(format!("`{other}` is neither yes nor no"))),
                    }
                }
            }
        }
        ensure!(!leads.is_empty(), "the sheets hold no labels: write yes or no under `compliant` and `natural`");
        let mut table = Table::new("robustness_label_agreement", "Agreement of people with the judge").with_note(
            "People is the majority of the sheets. Ties, and mutants without the judge's answer, are left out.",
        );
        for (criterion, name) in ["compliant", "natural"].into_iter().enumerate() {
            let (mut confusion, mut agreed, mut left_out) = (vec![vec![0; 2]; 2], Vec::new(), 0_usize);
            for ((_, id), lead) in leads.iter().filter(|((own, _), _)| *own == criterion) {
                let validation = &self.0[id].validation;
                let Some(judge) = [validation.compliant, validation.natural][criterion].filter(|_| *lead != 0) else {
                    left_out += 1;
                    continue;
                };
                confusion[usize::from(judge)][usize::from(*lead > 0)] += 1;
                agreed.push((id.as_str(), f64::from(judge == (*lead > 0))));
            }
            table.push([
                ("Criterion", Cell::label(name)),
                ("Mutants", agreed.len().into()),
                ("Left out", left_out.into()),
                ("Agreement", Rate::of(agreed).into()),
                ("Kappa", stats::cohens_kappa(&confusion).map(|kappa| Cell::Number(kappa, 2)).into()),
                ("Only the judge said yes", Cell::Count(confusion[1][0] as usize)),
                ("Only people said yes", Cell::Count(confusion[0][1] as usize)),
            ]);
        }
        Ok(table)
    }
}
