//! Which prompts a run takes. A control always comes with its task, in the same frames.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Result, ensure};
use assayist_core::{Task, content};
use assayist_tasks::TaskSet;
use assayist_tasks::impossible::{self, SampleSize};

use crate::run::Run;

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
    let drawn = if is_bundled_suite {
        balanced.iter().filter_map(|row| set.get(&row.id).cloned()).collect()
    } else {
        at_random(set.tasks(), settings.seed, size)
    };
    Ok(run.share(drawn, |task| family(task)))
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
