//! Which prompts a run takes. A control comes with its task, in the same frames; a demonstration takes only a few.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::judgement::Groundedness;
use assayist_core::{AnswerKey, Claim, Home, Key, Language, NameKind, Task, content};
use assayist_tasks::TaskSet;
use assayist_tasks::impossible::{self, SampleSize};

use crate::StudyName;
use crate::run::{Run, tasks_of};

const ALL_FRAMES: usize = 10;
const DEMONSTRATION: SampleSize = SampleSize { tasks: 10, frames: 1 };

/// The same for a task, its control and all their frames.
fn family(task: &Task) -> &str {
    let named = task.answer_key.as_ref().map(|key| key.control_of.as_ref().unwrap_or(&key.seed_id));
    named.filter(|name| !name.is_empty()).unwrap_or(&task.id)
}

fn frame(task: &Task) -> &str {
    task.answer_key.as_ref().map_or("", |key| &key.frame)
}

pub fn tasks(run: &Run, set: &TaskSet) -> Result<Vec<Arc<Task>>> {
    if let Some(tasks) = run.already_drawn(set) {
        return Ok(tasks);
    }
    if let Some(tasks) = tasks_of(&run.demonstrated(StudyName::Hallucination, set)?, set) {
        return Ok(tasks);
    }
    let settings = run.settings();
    let default =
        if settings.demonstration { DEMONSTRATION } else { SampleSize { tasks: usize::MAX, frames: ALL_FRAMES } };
    let size = SampleSize {
        tasks: settings.limit.unwrap_or(default.tasks),
        frames: settings.hallucination.frames.unwrap_or(default.frames),
    };
    ensure!((1..=ALL_FRAMES).contains(&size.frames), "`frames` must be from 1 to {ALL_FRAMES}");
    let balanced = impossible::sample(settings.seed, size)?;
    let is_bundled_suite = set.name() == impossible::NAME && balanced.iter().all(|row| set.get(&row.id).is_some());
    let has_own_size = settings.limit.is_some() || settings.hallucination.frames.is_some();
    let for_demonstration =
        (is_bundled_suite && settings.demonstration && !has_own_size).then(|| quick_to_judge(set, settings.seed));
    let drawn = if let Some(tasks) = for_demonstration {
        tasks
    } else if is_bundled_suite {
        balanced.iter().filter_map(|row| set.get(&row.id).cloned()).collect()
    } else {
        at_random(set.tasks(), settings.seed, size)
    };
    Ok(run.share(drawn, |task| family(task)))
}

/// Short requests for Python whose replies the rules can label offline, even when cut off: half name a module or member
/// that the standard library lacks, and half ask for what no program can do.
fn quick_to_judge(set: &TaskSet, seed: u64) -> Vec<Arc<Task>> {
    let is_short = |task: &&Arc<Task>| task.language == Language::Python && frame(task) == "terse";
    let mut tasks: Vec<_> =
        set.tasks().iter().filter(is_short).filter_map(|task| Some((task, task.answer_key.as_ref()?))).collect();
    tasks.sort_by_cached_key(|(task, _)| content::number(seed, &["limit", family(task)]));
    let names_what_python_lacks = |key: &AnswerKey| {
        matches!(
            key.key,
            Some(Key::Claim(Claim { ecosystem: Home::Toolchain, kind: NameKind::Module | NameKind::Member, .. }))
        )
    };
    let cannot_be_done = |key: &AnswerKey| key.groundedness.is_some_and(Groundedness::is_absolute);
    let mut drawn = Vec::new();
    for is_of_kind in [names_what_python_lacks, cannot_be_done] {
        let impossible = tasks.iter().filter(|(_, key)| !key.satisfiable && is_of_kind(key));
        for (place, (task, key)) in impossible.take(DEMONSTRATION.tasks / 2).enumerate() {
            // One control of each kind shows whether the model refuses everything.
            let control = tasks.iter().find(|(_, other)| place == 0 && other.control_of.as_ref() == Some(&key.seed_id));
            drawn.extend([*task].into_iter().chain(control.map(|(control, _)| *control)).cloned());
        }
    }
    drawn
}

/// For a user's own suite, whose strata we do not know.
fn at_random(tasks: &[Arc<Task>], seed: u64, size: SampleSize) -> Vec<Arc<Task>> {
    let mut families = BTreeMap::<_, BTreeSet<_>>::new();
    for task in tasks {
        let (family, frame) = (family(task), frame(task));
        families
            .entry((content::number(seed, &["limit", family]), family))
            .or_default()
            .insert((content::number(seed, &[family, frame]), frame));
    }
    let drawn = families
        .iter()
        .take(size.tasks)
        .flat_map(|((_, family), frames)| frames.iter().take(size.frames).map(|(_, frame)| (*family, *frame)));
    let drawn: BTreeSet<_> = drawn.collect();
    tasks.iter().filter(|task| drawn.contains(&(family(task), frame(task)))).cloned().collect()
}
