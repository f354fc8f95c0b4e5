//! Makes mutants, checks them, has them judged, and makes those that fail again.

use std::sync::Arc;

use anyhow::Result;
use assayist_core::robustness::{Status, Validation};
use assayist_core::{Task, content};
use assayist_mutate::{Fault, Kind, Mutant, Prompt};
use assayist_store::Purpose;
use assayist_syntax::entry_point_of;
use assayist_tasks::TaskSet;
use rayon::prelude::*;

use super::helpers::{self, Rewording};
use super::loading::Library;
use super::rows::{self, MutantRow};
use crate::calling::{Caller, Mode, Order};
use crate::settings::Subject;

/// The source of a mutant that no model or file gave.
const RULES: &str = "rules";

pub fn prompt_of(task: &Task) -> Prompt<'_> {
    Prompt::new(&task.prompt, entry_point_of(task))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Rules,
    File,
    Model,
}

/// A mutant on its way through the attempts.
#[derive(Clone)]
struct Draft<'a> {
    task: &'a Task,
    kind: Kind,
    source: Source,
    mutant: Option<Mutant>,
    validation: Validation,
}

impl Draft<'_> {
    fn is_open(&self) -> bool {
        let Validation { attempts, status, .. } = self.validation;
        attempts == 0 || status == Status::Rejected && self.source != Source::File
    }

    fn by_rules(&self, seed: u64) -> Option<Mutant> {
        let seed = content::number(seed, &[&self.task.id, &self.validation.attempts.to_string()]);
        assayist_mutate::mutate(&prompt_of(self.task), self.kind, seed)
    }

    /// Takes the next attempt through the mechanical checks.
    fn propose(&mut self, mutant: Option<Mutant>) {
        self.validation.attempts += 1;
        let Some(mutant) = mutant else {
            // Giving up after a rejected attempt leaves it rejected.
            if self.mutant.is_none() {
                self.validation.status = Status::Inapplicable;
            }
            return;
        };
        let faults = assayist_mutate::faults(&prompt_of(self.task), self.kind, &mutant);
        let status = if faults.is_empty() { Status::Kept } else { Status::Rejected };
        let (source, attempts) = (std::mem::take(&mut self.validation.source), self.validation.attempts);
        (self.mutant, self.validation) =
            (Some(mutant), Validation { status, source, attempts, faults, ..Validation::default() });
    }

    fn give_up_for_now(&mut self) {
        self.validation.attempts = self.validation.attempts.max(1);
        self.validation.status = Status::Missing;
    }

    /// `lv` with the function's own name, so that the two differ in nothing else.
    fn twin(&self) -> Self {
        let mutant = self.mutant.as_ref().and_then(|mutant| mutant.with_original_name(&prompt_of(self.task)));
        let mut twin = Self { kind: Kind::LvName, mutant, ..self.clone() };
        if entry_point_of(self.task).is_none() || twin.validation.status == Status::Kept && twin.mutant.is_none() {
            twin.validation =
                Validation { status: Status::Inapplicable, source: twin.validation.source, ..Validation::default() };
        }
        twin
    }

    fn into_row(self, set: &TaskSet, keep_rejected: bool) -> MutantRow {
        let Self { task, kind, mutant, mut validation, .. } = self;
        let is_no_mutant = validation.faults.iter().any(|fault| matches!(fault, Fault::Unchanged | Fault::Incomplete));
        if keep_rejected && validation.status == Status::Rejected && mutant.is_some() && !is_no_mutant {
            validation.status = Status::Kept;
        }
        let rejected = mutant.as_ref().filter(|_| validation.status == Status::Rejected);
        let rejected_prompt = rejected.map(|mutant| mutant.prompt.clone());
        let applicable = validation.status == Status::Kept;
        let Mutant { prompt, entry_point, edits } = mutant.filter(|_| applicable).unwrap_or_default();
        MutantRow {
            task_id: task.id.clone(),
            task_set: set.name().to_owned(),
            variant: kind,
            applicable,
            prompt: applicable.then_some(prompt),
            entry_point,
            edits,
            original_prompt: task.prompt.clone(),
            rejected_prompt,
            validation,
        }
    }
}

struct Maker<'a> {
    caller: &'a Caller,
    library: Library,
    mutator: Option<Subject>,
    judge: Option<Subject>,
}

/// For each task, a row for each of `kinds`. What becomes of a mutant depends on no other task, so that a shard, a
/// sample and a resumed run all get the same ones. The rules change between releases, so a run keeps those that it has.
pub fn make_mutants(
    caller: &Caller,
    set: &TaskSet,
    tasks: &[Arc<Task>],
    kinds: &[Kind],
) -> Result<Vec<Vec<MutantRow>>> {
    let settings = &caller.settings;
    let helper = |key: &Option<String>| key.as_deref().map(|key| settings.helper(key)).transpose();
    let library = Library::read(&settings.robustness.mutants, set)?;
    let maker = Maker { caller, library, mutator: helper(&settings.mutator)?, judge: helper(&settings.judge)? };
    if maker.mutator.as_ref().zip(maker.judge.as_ref()).is_some_and(|(a, b)| a.spec.model() == b.spec.model()) {
        say!("warning: the judge is the mutator's own model, so its opinion of the mutants is not independent");
    }
    let (mut stored, mut drafts) = (Vec::new(), Vec::new());
    for task in tasks {
        let mut kept = rows::recall(&caller.store, set.name(), &task.id)?;
        kept.retain(|row| row.validation.source == RULES && row.validation.status != Status::Missing);
        let wanted: Vec<_> = kinds.iter().copied().filter(|&kind| kept.iter().all(|row| row.variant != kind)).collect();
        drafts.push(maker.drafts(task, &wanted));
        stored.push(kept);
    }
    for _ in 0..settings.robustness.attempts {
        let mut open: Vec<&mut Draft> = drafts.iter_mut().flatten().filter(|draft| draft.is_open()).collect();
        maker.attempt(&mut open)?;
        maker.judge(open)?;
    }
    let rows = |(own, kept): (Vec<Draft>, Vec<MutantRow>)| {
        let of_kind = |kind| own.iter().find(|draft| draft.kind == kind);
        let made = |kind| {
            let draft = of_kind(kind).cloned().or_else(|| Some(of_kind(Kind::Lv)?.twin()))?;
            Some(draft.into_row(set, settings.robustness.keep_rejected))
        };
        let row = |&kind: &Kind| kept.iter().find(|row| row.variant == kind).cloned().or_else(|| made(kind));
        kinds.iter().filter_map(row).collect()
    };
    Ok(drafts.into_par_iter().zip(stored).map(rows).collect())
}

impl Maker<'_> {
    fn drafts<'t>(&self, task: &'t Task, kinds: &[Kind]) -> Vec<Draft<'t>> {
        let is_twin = |kind| kind == Kind::LvName && !self.library.has(task, kind);
        let mut needed: Vec<Kind> = kinds.iter().map(|&kind| if is_twin(kind) { Kind::Lv } else { kind }).collect();
        needed.sort();
        needed.dedup();
        let draft = |kind: Kind| {
            let (source, name) = match &self.mutator {
                _ if self.library.supplies(kind) => (Source::File, "file"),
                Some(mutator) if !kind.is_placebo() => (Source::Model, mutator.name.as_str()),
                _ => (Source::Rules, RULES),
            };
            let validation = Validation { source: name.to_owned(), ..Validation::default() };
            Draft { task, kind, source, mutant: None, validation }
        };
        needed.into_iter().map(draft).collect()
    }

    fn attempt(&self, drafts: &mut [&mut Draft]) -> Result<()> {
        let (seed, library) = (self.caller.settings.seed, &self.library);
        drafts.par_iter_mut().for_each(|draft| match draft.source {
            Source::Rules => draft.propose(draft.by_rules(seed)),
            Source::File => draft.propose(library.mutant(draft.task, draft.kind)),
            Source::Model => {}
        });
        let Some(mutator) = &self.mutator else { return Ok(()) };
        let drafts: Vec<_> = drafts.iter_mut().filter(|draft| draft.source == Source::Model).collect();
        let requests = drafts.iter().map(|draft| {
            let earlier = draft.mutant.as_ref().map(|mutant| (mutant.prompt.as_str(), &draft.validation));
            mutator.request(helpers::rewording(draft.task, draft.kind, earlier), draft.validation.attempts)
        });
        let replies = self.caller.ask(Purpose::Mutator, Order::new(mutator, requests.collect()))?;
        for (draft, reply) in drafts.into_iter().zip(replies) {
            match reply.map(|reply| helpers::read_rewording(&draft.task.prompt, &reply)) {
                Some(Rewording::Text(text)) => {
                    draft.propose(Some(Mutant::from_text(&prompt_of(draft.task), draft.kind, &text)))
                }
                Some(Rewording::Inapplicable) => draft.propose(None),
                // A stand-in of about the right length lets a dry run count the calls that follow.
                None if self.caller.mode == Mode::DryRun => {
                    let unchanged = || Mutant { prompt: draft.task.prompt.clone(), ..Mutant::default() };
                    draft.propose(Some(draft.by_rules(seed).unwrap_or_else(unchanged)));
                    draft.validation.status = Status::Kept;
                }
                None => draft.give_up_for_now(),
            }
        }
        Ok(())
    }

    fn judge(&self, mut drafts: Vec<&mut Draft>) -> Result<()> {
        let Some(judge) = &self.judge else { return Ok(()) };
        drafts.retain(|draft| draft.validation.status == Status::Kept && !draft.kind.is_placebo());
        let requests = drafts.iter().map(|draft| {
            let text = draft.mutant.as_ref().map_or("", |mutant| &mutant.prompt);
            judge.request(helpers::assessment(draft.task, draft.kind, text), 0)
        });
        let replies = self.caller.ask(Purpose::Judge, Order::new(judge, requests.collect()))?;
        for (draft, reply) in drafts.into_iter().zip(replies) {
            let validation = &mut draft.validation;
            match reply {
                Some(reply) => {
                    (validation.compliant, validation.natural) = helpers::read_assessment(&reply);
                    validation.judge = Some(judge.name.clone());
                    if validation.compliant == Some(false) {
                        validation.status = Status::Rejected;
                    }
                }
                None if self.caller.mode == Mode::DryRun => {}
                None => draft.give_up_for_now(),
            }
        }
        Ok(())
    }
}
