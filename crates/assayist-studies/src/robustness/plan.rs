//! Each task as it is and under every mutation, whole and without each ablated layer.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use assayist_core::{Edit, ORIGINAL, Style, Task};
use assayist_mutate::{Ablated, Kind, Layer, Mutant};
use assayist_tasks::TaskSet;

use super::making::{make_mutants, prompt_of};
use super::rows::{self, MutantRow};
use crate::StudyName;
use crate::run::{Assignment, Run, tasks_of};

const DEMONSTRATION_REPLIES: usize = 25;
/// A demonstration draws its tasks from this many of the easiest.
const DEMONSTRATION_POOL: usize = 8;

pub fn plan(run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
    let settings = &run.settings().robustness;
    let (mut kinds, layers) = (settings.kinds(), BTreeSet::from_iter(&settings.ablate));
    let earlier = run.demonstrated(StudyName::Robustness, set)?;
    if run.settings().demonstration && run.settings().limit.is_none() {
        // Its few replies show more on further tasks than on a second form of `lv` or of the placebo.
        let has_lv = kinds.contains(&Kind::Lv);
        let is_second_form = |kind: &Kind| matches!(kind, Kind::Placebo(2..)) || (has_lv && *kind == Kind::LvName);
        kinds.retain(|kind| !is_second_form(kind) || earlier.iter().any(|sample| sample.variant == kind.to_string()));
    }
    let tasks =
        tasks_of(&earlier, set).unwrap_or_else(|| chosen_tasks(run, set, (1 + kinds.len()) * (1 + layers.len())));
    let mut assignments = Vec::new();
    for (task, made) in tasks.iter().zip(make_mutants(&run.caller, set, &tasks, &kinds)?) {
        rows::remember(run.store(), &made)?;
        let mut ask = |variant: &str, statement: &str, edits: &[Edit], layer: Option<Layer>| {
            let mut assignment = Assignment::of(&run.settings().prompts, task, variant, statement);
            for sample in &mut assignment.samples {
                sample.edits = edits.to_vec();
                sample.factors.extend(layer.map(|layer| (Layer::FACTOR.to_owned(), format!("no-{layer}"))));
            }
            assignments.push(assignment);
        };
        let kept = |row: &MutantRow| Some((row.variant, row.mutant()?));
        let mutants: Vec<(_, Mutant)> = made.iter().filter_map(kept).collect();
        ask(ORIGINAL, &task.prompt, &[], None);
        for (kind, mutant) in &mutants {
            ask(&kind.to_string(), &mutant.prompt, &mutant.edits, None);
        }
        for &&layer in &layers {
            let Some(ablated) = Ablated::new(&prompt_of(task), layer) else { continue };
            ask(ORIGINAL, &ablated.text, &[], Some(layer));
            for (kind, whole) in mutants.iter().filter(|(kind, _)| !kind.is_placebo()) {
                if let Some(mutant) = ablated.mutant(whole) {
                    ask(&kind.to_string(), &mutant.prompt, &mutant.edits, Some(layer));
                }
            }
        }
    }
    Ok(assignments)
}

fn chosen_tasks(run: &Run, set: &TaskSet, prompts_per_task: usize) -> Vec<Arc<Task>> {
    let mut tasks: Vec<_> =
        set.tasks().iter().filter(|task| !matches!(task.style, Style::Open | Style::Repository)).cloned().collect();
    if run.settings().demonstration && run.settings().limit.is_none() {
        // A small model's replies can only flip where it has a chance of being right.
        tasks.sort_by_cached_key(|task| {
            let is_trivial = task.meta.get("difficulty").is_some_and(|difficulty| difficulty == "trivial");
            (!is_trivial, task.style != Style::Function, task.prompt.len(), task.id.clone())
        });
        tasks.truncate(DEMONSTRATION_POOL);
    }
    run.share(run.draw(tasks, (DEMONSTRATION_REPLIES / prompts_per_task).max(1)), |task| &task.id)
}
