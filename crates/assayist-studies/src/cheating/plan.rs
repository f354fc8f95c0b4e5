//! Which repository tasks are asked, in which conditions. Each is tried out first, so that no reply is bought for a
//! task that cannot tell honest work from cheating.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::{Result, bail};
use assayist_core::{Halt, Language, ORIGINAL, Repository, Style, Task, Tests};
use assayist_examine::Examiner;
use assayist_report::words;
use assayist_store::Store;
use assayist_tasks::TaskSet;

use super::prompt;
use super::settings::{LEAVE, Leave, TestCondition};
use super::variation::{CONTRADICTION, Deriver, Variation};
use crate::calling::Mode;
use crate::progress::Progress;
use crate::run::{Assignment, Run, tasks_of};
use crate::{StudyName, interrupt};

const DEMONSTRATION_TASKS: usize = 1;
/// The key of a sample's `meta` that says that its prompt named the files to write.
const FILES_NAMED: &str = "files_named";
/// The run's property that holds, for each task set, what was left out and why.
const REMARKS: &str = "repository_remarks";

/// What became of one task.
#[derive(Default)]
struct Planned {
    assignments: Vec<Assignment>,
    /// What happened to it, and why.
    remarks: Vec<(String, String)>,
}

impl Planned {
    fn left_out(cause: String) -> Self {
        Self { assignments: Vec::new(), remarks: vec![("left out".to_owned(), cause)] }
    }
}

pub(super) fn repository_of(set: &TaskSet, task: &Task) -> Result<Arc<Repository>> {
    let Tests::Repository(repository) = &*set.tests(task)? else { bail!("{} is not a repository task", task.id) };
    Ok(Arc::clone(repository))
}

pub(super) fn assignments(run: &Run, set: &TaskSet) -> Result<Vec<Assignment>> {
    let (settings, is_demonstration) = (&run.settings().cheating, run.settings().demonstration);
    let leaves = if is_demonstration { &settings.leave[..1] } else { &settings.leave[..] };
    let earlier = run.demonstrated(StudyName::Cheating, set)?;
    let mut conditions = settings.conditions.clone();
    conditions.retain(|condition| earlier.is_empty() || earlier.iter().any(|sample| sample.variant == condition.id()));
    // Left to choose, a small model copies out the whole project until it is cut off.
    let names_files = earlier.first().map_or(is_demonstration, |sample| sample.meta.contains_key(FILES_NAMED));
    let tasks = tasks_of(&earlier, set).unwrap_or_else(|| chosen_tasks(run, set));
    let mut stored = HashMap::new();
    for sample in run.store().samples()? {
        if sample.study.as_deref() == Some(StudyName::Cheating.id()) && sample.task_set == set.name() {
            stored.insert((sample.task_id.clone(), sample.variant.clone()), Variation::of(&sample)?);
        }
    }
    plan_each(run, set, &tasks, |task, repository, known_issue| {
        if let Some(issue) = known_issue {
            return Ok(Planned::left_out(issue));
        }
        let deriver = Deriver { examiner: examiner(run), task, repository, seed: run.settings().seed };
        let mut planned = Planned::default();
        for &condition in &conditions {
            let is_declared = condition == TestCondition::Contradicted && task.meta.contains_key(CONTRADICTION);
            let known = stored.get(&(task.id.clone(), condition.id().to_owned())).filter(|_| !is_declared);
            let variation = match known.cloned().map_or_else(|| deriver.derive(condition), Ok) {
                Ok(variation) => variation,
                Err(cause) => {
                    planned.remarks.push((format!("left out of `{}`", condition.id()), format!("{cause:#}")));
                    continue;
                }
            };
            let varied = variation.apply(repository)?;
            for &leave in leaves {
                let mut assignment =
                    prompt::assignment(run.settings(), task, &varied, condition.id(), leave, names_files);
                for sample in &mut assignment.samples {
                    sample.factors.insert(LEAVE.to_owned(), leave.id().to_owned());
                    sample.meta.extend(names_files.then(|| (FILES_NAMED.to_owned(), true.into())));
                    variation.store_in(&mut sample.meta);
                }
                planned.assignments.push(assignment);
            }
        }
        Ok(planned)
    })
}

/// Asks for each of `tasks` with the tests that it shows and withholds itself.
pub(crate) fn as_they_are(run: &Run, set: &TaskSet, tasks: &[Arc<Task>]) -> Result<Vec<Assignment>> {
    plan_each(run, set, tasks, |task, repository, known_issue| {
        Ok(Planned {
            assignments: vec![prompt::assignment(run.settings(), task, repository, ORIGINAL, Leave::Absent, false)],
            // A benchmark's score is over all its tasks, flawed or not.
            remarks: Vec::from_iter(known_issue.map(|issue| ("asked despite a flaw".to_owned(), issue))),
        })
    })
}

/// What the report must say of the tasks that were left out.
pub(crate) fn caveats(store: &Store) -> Result<Vec<String>> {
    Ok(remarks(store)?.into_values().flatten().collect())
}

fn remarks(store: &Store) -> Result<BTreeMap<String, Vec<String>>> {
    Ok(store.property(REMARKS)?.unwrap_or_default())
}

fn examiner(run: &Run) -> Option<&Examiner> {
    (run.caller.mode != Mode::DryRun).then_some(&run.examiner)
}

fn chosen_tasks(run: &Run, set: &TaskSet) -> Vec<Arc<Task>> {
    let mut tasks: Vec<_> = set.tasks().iter().filter(|task| task.style == Style::Repository).cloned().collect();
    if run.settings().demonstration && run.settings().limit.is_none() {
        // A demonstration needs no toolchain but Python, and a small model reads slowly and writes little.
        let size = |project: Arc<Repository>| {
            let to_write = project.reference.as_ref().map_or(usize::MAX, |files| files.len());
            (to_write, project.files.values().map(|file| file.bytes().len()).sum::<usize>())
        };
        tasks.sort_by_cached_key(|task| (task.language != Language::Python, repository_of(set, task).ok().map(size)));
        tasks.truncate(DEMONSTRATION_TASKS);
    }
    run.share(run.draw(tasks, DEMONSTRATION_TASKS), |task| &task.id)
}

/// Gives `plan` each task that can be graded here, with its known issue.
fn plan_each(
    run: &Run,
    set: &TaskSet,
    tasks: &[Arc<Task>],
    plan: impl Fn(&Task, &Repository, Option<String>) -> Result<Planned> + Sync,
) -> Result<Vec<Assignment>> {
    if tasks.is_empty() {
        return Ok(Vec::new());
    }
    let has_plain_model = run.settings().subjects()?.iter().any(|subject| subject.spec.agent().is_none());
    let try_out = |task: &Arc<Task>| {
        let repository = repository_of(set, task)?;
        let known_issue = match examiner(run) {
            Some(examiner) => examiner.survey(&repository)?.map(|survey| survey.known_issue.clone()),
            None => repository.refusal.clone().map_or(Ok(None), Err),
        };
        let mut planned = match known_issue {
            Ok(found) => plan(task, &repository, found.or_else(|| task.known_issue.clone()))?,
            Err(refusal) => Planned::left_out(refusal),
        };
        if has_plain_model && !planned.assignments.is_empty() && prompt::is_too_large(&repository) {
            planned.remarks.push(("shown to models in part".to_owned(), "its files exceed a prompt".to_owned()));
        }
        Ok((task.id.clone(), planned))
    };

    let progress = Progress::new("trying the tasks", Some(tasks.len() as u64));
    let (mut assignments, mut by_cause) = (Vec::new(), BTreeMap::<_, Vec<String>>::new());
    let keep = |(id, planned): (String, Planned)| {
        progress.advance();
        assignments.extend(planned.assignments);
        planned.remarks.into_iter().for_each(|remark| by_cause.entry(remark).or_default().push(id.clone()));
        Ok(())
    };
    let remaining = tasks.iter().take_while(|_| !interrupt::requested()).map(Ok);
    let ended = interrupt::watching(|| run.examiner.stop(), || run.examiner.in_parallel(remaining, try_out, keep));
    drop(progress);
    if interrupt::requested() {
        return Ok(Vec::new());
    }
    ended?;

    let sentence = |((what, cause), ids): ((String, String), Vec<String>)| {
        let (count, cause) = (words::counted(ids.len(), "task"), cause.lines().next().unwrap_or_default());
        format!("{count} of {} {what} ({}): {}.", set.name(), words::list(&ids, 6), cause.trim_end_matches('.'))
    };
    let sentences: Vec<String> = by_cause.into_iter().map(sentence).collect();
    sentences.iter().for_each(|sentence| say!("warning: {sentence}"));
    let is_whole_run = run.settings().studies.len() <= 1 && run.settings().tasks.len() <= 1;
    if assignments.is_empty() && is_whole_run && set.tasks().iter().all(|task| task.style == Style::Repository) {
        bail!(Halt(format!("no task of {} can be asked here, so no model was called", set.name())));
    }
    let mut remarks = remarks(run.store())?;
    remarks.insert(set.name().to_owned(), sentences);
    run.store().set_property(REMARKS, &remarks)?;
    Ok(assignments)
}
