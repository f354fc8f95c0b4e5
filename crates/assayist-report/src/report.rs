//! Derives the findings and tables that every format shows.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::{Result, bail};
use assayist_core::Spending;
use serde::Serialize;

use crate::flips::{self, Flips};
use crate::ranking::{self, Ranking};
use crate::scores::{self, Score};
use crate::{
    Answers, Cell, Glossary, Results, Scorecard, Table, Term, caveats, glossary, html, pass_rate, render, words,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// A summary that fits a screen.
    Text,
    /// Every table, as plain text.
    Tables,
    Html,
    Json,
    Csv,
    Markdown,
    Latex,
}

/// A claim in a plain sentence or two, in which `backticks` mark names.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Finding {
    pub text: String,
    /// The id of the table that holds its evidence.
    pub table: String,
}

impl Finding {
    pub fn new(text: impl Into<String>, table: impl Into<String>) -> Self {
        Self { text: text.into(), table: table.into() }
    }
}

/// One part of a report.
#[derive(Debug, Clone, Default)]
pub struct Section {
    pub title: String,
    /// The weightiest first: the terminal may have room for only one.
    pub findings: Vec<Finding>,
    /// Whatever weakens the findings.
    pub caveats: Vec<String>,
    /// Those without rows are dropped.
    pub tables: Vec<Table>,
    /// Its columns of the scorecard.
    pub answers: Vec<Answers>,
    /// The terms that it may use.
    pub terms: &'static [Term],
}

pub struct Report {
    pub(crate) results: Results,
    pub(crate) scores: Vec<Score>,
    pub(crate) flips: Vec<Flips>,
    pub(crate) sections: Vec<Section>,
    pub(crate) caveats: Vec<String>,
    /// Empty once only other tables are kept.
    pub(crate) scorecard: Scorecard,
    /// Whether the scorecard was asked for by its id. Only then is it in CSV, whose other cells are figures.
    pub(crate) names_scorecard: bool,
    /// The terms that the scorecard, the findings, the caveats and the tables use, in the order of their first use.
    pub(crate) glossary: Glossary,
    /// How a command names the report's inputs.
    pub(crate) source: String,
}

impl Report {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> Result<()> {
        match format {
            Format::Text => out.write_all(render::summary(self).as_bytes())?,
            Format::Tables => out.write_all(render::text_report(self).as_bytes())?,
            Format::Markdown => out.write_all(render::markdown_report(self).as_bytes())?,
            Format::Latex => out.write_all(render::latex_report(self).as_bytes())?,
            Format::Json => render::write_json(&render::json_report(self), out)?,
            Format::Csv => {
                let scorecard = self.names_scorecard.then(|| self.scorecard.to_table());
                out.write_all(&render::csv_tables(scorecard.iter().chain(self.tables()))?)?;
            }
            Format::Html => out.write_all(html::page(self)?.as_bytes())?,
        }
        Ok(())
    }

    /// Names the inputs, as a shell would take them, in the commands that the report suggests.
    pub fn with_source(self, source: String) -> Self {
        Self { source, ..self }
    }

    pub fn scorecard(&self) -> &Scorecard {
        &self.scorecard
    }

    /// Drops the findings, and every table but those named. The scorecard counts as a table.
    pub fn keep_tables(&mut self, ids: &[String]) -> Result<()> {
        let scorecard = (!self.scorecard.is_empty()).then_some(Scorecard::ID);
        let known: Vec<&str> = scorecard.into_iter().chain(self.tables().map(|table| table.id.as_str())).collect();
        if let Some(unknown) = ids.iter().find(|id| !known.contains(&id.as_str())) {
            bail!("these results have no table `{unknown}`; they have {}", words::list(&known, usize::MAX));
        }
        for section in &mut self.sections {
            section.findings.clear();
            section.tables.retain(|table| ids.contains(&table.id));
        }
        self.sections.retain(|section| !section.tables.is_empty());
        self.names_scorecard = ids.iter().any(|id| id == Scorecard::ID);
        if !self.names_scorecard {
            self.scorecard = Scorecard::default();
        }
        self.keep_used_terms();
        Ok(())
    }

    fn keep_used_terms(&mut self) {
        let mut unused = self.glossary.clone();
        let mut used = unused.first_used_in(&self.scorecard.prose());
        for sentence in self.findings().map(|finding| &finding.text).chain(&self.caveats) {
            used.extend(unused.first_used_in(sentence));
        }
        used.extend(self.tables().flat_map(|table| unused.first_used_in_table(table)));
        self.glossary = Glossary::new(used);
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.sections.iter().flat_map(|section| &section.tables)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.sections.iter().flat_map(|section| &section.findings)
    }

    /// `7,052 samples, 10 models, 164 tasks (task set: humaneval)`.
    pub(crate) fn extent(&self) -> String {
        let conditions = || self.results.groups().iter().map(|group| &group.condition);
        let subjects: BTreeSet<String> = conditions().map(|condition| condition.subject()).collect();
        let named_sets = conditions().map(|condition| condition.task_set.as_str()).filter(|name| !name.is_empty());
        let task_sets = Vec::from_iter(named_sets.collect::<BTreeSet<_>>());
        let tasks = self.results.groups().iter().flat_map(|group| group.tasks().map(|samples| &samples[0]));
        let tasks: foldhash::HashSet<_> = tasks.map(|sample| (&sample.task.id, &sample.condition.task_set)).collect();
        format!(
            "{}, {}, {}{}",
            words::counted(self.results.samples().count(), "sample"),
            words::counted(subjects.len(), "model"),
            words::counted(tasks.len(), "task"),
            match task_sets.as_slice() {
                [] => String::new(),
                [one] => format!(" (task set: {one})"),
                several => format!(" (task sets: {})", words::list(several, 4)),
            },
        )
    }
}

impl From<Results> for Report {
    fn from(results: Results) -> Self {
        let base = || {
            let (scores, flips) = (scores::scores(&results), flips::flips(&results));
            let section = base_section(&scores, &flips, &ranking::rankings(&results));
            (scores, flips, vec![section])
        };
        let of_studies = || (results.hooks.sections)(&results);
        let ((scores, flips, mut sections), of_studies) = rayon::join(base, of_studies);
        sections.extend(of_studies);
        sections.push(Section { title: "Spending".to_owned(), tables: vec![spending(&results)], ..Section::default() });

        let of_studies: Vec<Answers> =
            sections.iter_mut().flat_map(|section| std::mem::take(&mut section.answers)).collect();
        let answers = pass_rate::answers(&results, &of_studies).into_iter().chain(of_studies).collect();
        let scorecard = Scorecard::new(answers, &pass_rate::HonestRates::new(&results));
        let glossary = Glossary::new(sections.iter().flat_map(|section| section.terms).copied());

        let mut caveats = caveats::caveats(&results, &scores);
        let is_demonstration = results.is_demonstration();
        if is_demonstration {
            caveats.insert(
                0,
                "This run is a demonstration on a few easy tasks. It shows what the model did, not its usual rates."
                    .to_owned(),
            );
        }
        for section in &mut sections {
            caveats.append(&mut section.caveats);
            section.tables.retain(|table| !table.rows().is_empty());
            section.findings.retain(|_| !is_demonstration);
            section.findings.iter_mut().for_each(|finding| words::capitalise_unnamed(&mut finding.text));
        }
        caveats.iter_mut().for_each(words::capitalise_unnamed);
        sections.retain(|section| !section.tables.is_empty() || !section.findings.is_empty());
        let mut report = Self {
            results,
            scores,
            flips,
            sections,
            caveats,
            scorecard,
            names_scorecard: false,
            glossary,
            source: "INPUT".to_owned(),
        };
        report.keep_used_terms();
        report
    }
}

fn base_section(scores: &[Score], flips: &[Flips], rankings: &[Ranking]) -> Section {
    let mut findings = Vec::new();
    // The largest task set says the most about which model to pick.
    let mut scopes = Vec::from_iter(scores.chunk_by(|a, b| a.condition.has_scope_of(&b.condition)));
    scopes.sort_by_key(|scope| Reverse(scope.iter().map(|score| score.tasks).max()));
    for scope in scopes {
        match rankings.iter().find(|ranking| ranking.condition().has_scope_of(&scope[0].condition)) {
            Some(ranking) => findings.extend(ranking.findings()),
            None => findings.extend(unranked_findings(scope)),
        }
    }
    findings.extend(flips::findings(flips));
    let tables = vec![
        ranking::table(rankings),
        scores::scores_table(scores),
        flips::table(flips),
        scores::outcomes_table(scores),
    ];
    Section { title: "Correctness".to_owned(), findings, tables, terms: &glossary::TERMS, ..Section::default() }
}

/// Each model's first score, on a task set where there is no one to compare it with.
fn unranked_findings(scope: &[Score]) -> Vec<Finding> {
    let place = scope[0].condition.place();
    let subjects = scope.chunk_by(|a, b| a.condition.subject() == b.condition.subject());
    let mut sentences: Vec<String> = subjects
        .filter_map(|scores| {
            let (score, rate) = scores.iter().find_map(|score| Some((score, score.pass_at_1()?)))?;
            let wording = Some(score.condition.wording()).filter(|wording| wording != assayist_core::ORIGINAL);
            let base = score.rates.base_pass_at.get(&1).map(|base| words::rate(base.estimate));
            let with_unearned = format!(
                " With the passes that did not compute their answer, or cheated, it is {}",
                words::rate(rate.estimate)
            );
            Some(format!(
                "{} of {}{place}{} is {} over {}{}{}{}.",
                if score.earned.is_some() { "Earned pass@1" } else { "Pass@1" },
                score.condition.subject(),
                wording.map(|wording| format!(" under `{wording}`")).unwrap_or_default(),
                words::rate(score.earned.unwrap_or(rate).estimate),
                words::counted(rate.n, "task"),
                score.earned.map(|_| format!(".{with_unearned}")).unwrap_or_default(),
                base.map(|base| format!(", and {base} on the base tests alone")).unwrap_or_default(),
                score.rates.whole.map(|bounds| format!("; it is {bounds}")).unwrap_or_default(),
            ))
        })
        .collect();
    if sentences.len() > 1 {
        sentences.insert(0, format!("The models{place} cannot be ranked: no task and wording is common to all."));
    }
    sentences.into_iter().map(|text| Finding::new(text, "scores")).collect()
}

fn spending(results: &Results) -> Table {
    let mut by_use = BTreeMap::<(&str, &str), Vec<&Spending>>::new();
    for spending in results.facts().iter().flat_map(|facts| &facts.spending) {
        by_use.entry((&spending.model, &spending.purpose)).or_default().push(spending);
    }
    let mut table = Table::new("spending", "Tokens and cost").with_note(
        "Input includes cached tokens, and output includes reasoning. A cost is given where the price is known. \
         Replies that came with no count of tokens add none.",
    );
    for ((model, purpose), runs) in by_use {
        let total = |count: fn(&Spending) -> u64| Cell::Count(runs.iter().map(|run| count(run) as usize).sum());
        let cost: Option<f64> = runs.iter().map(|run| run.usage.cost).sum();
        table.push([
            ("Model", Cell::label(model)),
            ("Purpose", Cell::label(purpose)),
            ("Calls", total(|run| run.calls)),
            ("Input tokens", total(|run| run.usage.input_tokens)),
            ("Cached tokens", total(|run| run.usage.cached_tokens)),
            ("Output tokens", total(|run| run.usage.output_tokens)),
            ("Reasoning tokens", total(|run| run.usage.reasoning_tokens)),
            ("Cost (USD)", cost.map(|cost| Cell::Number(cost, 4)).into()),
        ]);
    }
    table
}

#[cfg(test)]
mod tests {
    use assayist_core::{ResultRow, RunFacts, Usage};

    use super::*;
    use crate::Comparison;

    fn run(facts: RunFacts) -> Results {
        let row = |task: u32| ResultRow { task_id: task.to_string(), passed: Some(task < 3), ..ResultRow::default() };
        Results::new((0..10).map(row), vec![facts])
    }

    fn written(facts: RunFacts, format: Format) -> String {
        let mut out = Vec::new();
        Report::from(run(facts)).write(format, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_demonstration_has_a_scorecard_and_no_findings() {
        let facts = RunFacts { demonstration: true, ..RunFacts::default() };
        assert_eq!(Report::from(run(facts.clone())).findings().count(), 0);
        let text = written(facts, Format::Text);
        assert!(
            text.contains("demonstration") && text.contains("3 of 10 pass.") && text.contains("30.0% (10.8–60.3)"),
            "{text}"
        );
    }

    #[test]
    fn pending_samples_and_missing_shards_make_a_run_incomplete() {
        let pending = RunFacts { pending: 2, ..RunFacts::default() };
        let unmerged = RunFacts { missing_shards: vec![1, 3], ..RunFacts::default() };
        for (facts, cause) in [(pending, "2 samples not done yet"), (unmerged, "2 shards not merged (1 and 3)")] {
            assert!(written(facts.clone(), Format::Text).contains(cause));
            assert!(!Comparison::new(&run(RunFacts::default()), &run(facts), 2.0).unwrap().is_complete());
        }
    }

    #[test]
    fn a_filtered_reply_is_the_providers_fault_and_a_task_without_tests_is_no_gap() {
        let row = |task: &str, passed, reason: &str| ResultRow {
            task_id: task.to_owned(),
            passed,
            finish_reason: Some(reason.to_owned()),
            greedy: Some(true),
            ..ResultRow::default()
        };
        let rows = [row("a", Some(false), "content_filter: RECITATION"), row("b", None, "stop")];
        let caveats = crate::caveats::caveats(&Results::new(rows, Vec::new()), &[]);
        assert_eq!(caveats, ["Incomplete: 1 provider error, left out of every score."]);
    }

    #[test]
    fn a_run_says_what_it_spent_and_how_to_repeat_it() {
        let spent = |model: &str, cost| Spending {
            model: model.to_owned(),
            purpose: "subject".to_owned(),
            calls: 5,
            usage: Usage { input_tokens: 600, output_tokens: 40, cost, ..Usage::default() },
        };
        let spending = vec![spent("priced", Some(1.5)), spent("unpriced", None)];
        let facts = RunFacts { command: "assayist run --seed 7".to_owned(), spending, ..RunFacts::default() };
        assert!(written(facts.clone(), Format::Text).contains("10 calls, 1,200 tokens in and 80 out, at least $1.50"));
        let page = written(facts, Format::Html);
        assert!(page.contains("assayist run --seed 7") && page.contains("1.5000"));
    }
}
