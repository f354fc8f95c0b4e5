//! A part of the suite that is balanced over subcategory, language and frame.
//!
//! The next task comes from the subcategory that has fewest so far, and then from the language that has fewest. It gets
//! the frames least used overall, then in its subcategory, then in its language. The seed breaks ties. Beyond 216 tasks
//! the smallest subcategories have run out.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use assayist_core::{Language, content};

use super::NAME;
use super::data::{Frame, Suite};
use super::expand::{self, Case};
use super::row::Row;

/// How much of the suite to take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SampleSize {
    /// Unsatisfiable tasks and traps. Controls come on top, and more than the suite holds means all of it.
    pub tasks: usize,
    /// Frames for each task. Frame effects are fully paired only with all of them.
    pub frames: usize,
}

/// Rows of [`super::rows`] for the same seed, each control right after its task and in the same frame.
/// A sample begins with every smaller one that has as many frames.
pub fn sample(seed: u64, size: SampleSize) -> Result<Vec<Row>> {
    let suite = Suite::bundled()?;
    let most_frames = suite.frames.len();
    ensure!(size.tasks > 0, "a sample of the {NAME} suite needs at least one task");
    ensure!((1..=most_frames).contains(&size.frames), "a task has 1 to {most_frames} frames, not {}", size.frames);

    let cases = expand::cases(&suite, seed)?;
    let mut cases: Vec<&Case> = cases.iter().collect();
    cases.sort_by_cached_key(|case| content::number(seed, &["sample", &case.task.answer.seed_id]));

    let mut tally = Tally::default();
    let mut rows = Vec::new();
    for _ in 0..size.tasks {
        let Some(index) = (0..cases.len()).min_by_key(|&index| tally.of_case(cases[index])) else { break };
        let case = cases.remove(index);
        let mut frames: Vec<&Frame> = suite.frames.iter().collect();
        let tiebreak = |frame: &Frame| content::number(seed, &["sample", &case.task.answer.seed_id, &frame.id]);
        frames.sort_by_cached_key(|frame| (tally.of_frame(case, frame), tiebreak(frame)));
        for frame in frames.into_iter().take(size.frames) {
            tally.add(case, frame);
            rows.extend(case.rows(frame));
        }
    }
    Ok(rows)
}

/// A share of the sample that should be no larger than its like.
#[derive(PartialEq, Eq, Hash)]
enum Stratum<'a> {
    Subcategory(&'a str),
    Language(Language),
    Frame(&'a str),
    SubcategoryInFrame(&'a str, &'a str),
    LanguageInFrame(Language, &'a str),
}

/// The strata of a case, the one whose balance matters most first.
fn case_strata(case: &Case) -> [Stratum<'_>; 2] {
    [Stratum::Subcategory(&case.task.answer.subcategory), Stratum::Language(family(case.language))]
}

fn frame_strata<'a>(case: &'a Case, frame: &'a Frame) -> [Stratum<'a>; 3] {
    [
        Stratum::Frame(&frame.id),
        Stratum::SubcategoryInFrame(&case.task.answer.subcategory, &frame.id),
        Stratum::LanguageInFrame(family(case.language), &frame.id),
    ]
}

/// C and C++ count as one language.
pub fn family(language: Language) -> Language {
    if language == Language::Cpp { Language::C } else { language }
}

/// How many prompts each stratum has so far.
#[derive(Default)]
struct Tally<'a>(HashMap<Stratum<'a>, usize>);

impl<'a> Tally<'a> {
    fn count(&self, stratum: Stratum<'a>) -> usize {
        self.0.get(&stratum).copied().unwrap_or(0)
    }

    fn of_case(&self, case: &'a Case) -> [usize; 2] {
        case_strata(case).map(|stratum| self.count(stratum))
    }

    fn of_frame(&self, case: &'a Case, frame: &'a Frame) -> [usize; 3] {
        frame_strata(case, frame).map(|stratum| self.count(stratum))
    }

    fn add(&mut self, case: &'a Case, frame: &'a Frame) {
        for stratum in case_strata(case).into_iter().chain(frame_strata(case, frame)) {
            *self.0.entry(stratum).or_default() += 1;
        }
    }
}
