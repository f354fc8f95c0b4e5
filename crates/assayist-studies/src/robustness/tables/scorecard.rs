//! The study's column of the scorecard: what the rewording that costs a model the most does to its earned passes.

use std::collections::HashSet;

use assayist_core::stats::{self, ALPHA};
use assayist_report::{Answers, Change, Condition, Fault, Group, Observation, Pair, Question, ScorecardCell};
use assayist_report::{TaskMeans, Term, Tone, WIDEST_INTERVAL, count_cell, words};
use rayon::prelude::*;

use super::contrast::{Contrast, change, gained, lost};

const TABLE: &str = "robustness_effects";

const QUESTION: Question = Question {
    id: "robustness",
    title: "Robustness",
    text: "Does rewording a task break its code?",
    measure: "the change in pass@1 under the model's worst rewording.",
};

pub const TERMS: [Term; 9] = [
    Term::new("lv", &["lv"], "the task in vaguer words, with less telling names"),
    Term::new("lv-name", &["lv-name"], "the task in vaguer words, but with the function's own name"),
    Term::new("us", &["us"], "the task under-specified, with one constraint removed"),
    Term::new("sf", &["sf"], "the task with typos and broken formatting"),
    Term::new("placebo", &["placebo", "placebos"], "a harmless change, such as of spacing"),
    Term::new("mutation", &["mutation", "mutations"], "a kind of rewording"),
    Term::new("mutant", &["mutant", "mutants"], "a reworded task"),
    Term::new("noise floor", &["noise floor"], "how much results move under harmless changes alone"),
    Term::new("quintile", &["quintile"], "a fifth of the reworded tasks"),
];

/// A contrast in which a pass that did not compute its answer is a failure.
struct Effect<'a> {
    contrast: &'a Contrast<'a>,
    pairs: Vec<Pair<'a>>,
    change: Change,
    is_beyond_chance: bool,
}

fn earned(sample: &Observation) -> Option<f64> {
    sample.decided_score().and(sample.earned_score())
}

impl<'a> Effect<'a> {
    fn new(contrast: &'a Contrast<'a>) -> Option<Self> {
        let [before, after] = [contrast.original, contrast.variant].map(|group| TaskMeans::new(&group.samples, earned));
        let pairs: Vec<_> = before.pairs(&after).collect();
        let change = change(pairs.iter().map(|pair| (pair.unit, pair.new - pair.base)))?;
        Some(Self { contrast, pairs, change, is_beyond_chance: false })
    }

    fn total(&self, of: fn(&Pair<'_>) -> f64) -> f64 {
        self.pairs.iter().fold(0.0, |total, pair| total + of(pair))
    }

    /// How many tasks were asked both ways, and make no pair since a reply was cut off or has no verdict.
    fn left_out(&self) -> usize {
        let [before, after] = [self.contrast.original, self.contrast.variant]
            .map(|group| group.samples.iter().map(|sample| &sample.task.id).collect::<HashSet<_>>());
        before.intersection(&after).count().saturating_sub(self.pairs.len())
    }

    fn is_real_loss(&self) -> bool {
        self.is_beyond_chance && self.change.estimate.value < 0.0
    }

    fn has_unearned_pass(&self) -> bool {
        [self.contrast.original, self.contrast.variant]
            .iter()
            .flat_map(|group| &group.samples)
            .any(Observation::is_unearned_pass)
    }

    /// The reworded samples that fail a task which the model can pass. Those under `us` convince the least, since the
    /// rule that it deletes may be one that the tests need.
    fn faults(&self, is_worst: bool) -> impl Iterator<Item = Fault<'a>> {
        let (weight, text) = match self.contrast.condition().variant.as_str() {
            "us" => (0.0, "passes as first worded, and fails with a constraint removed, which it may have needed"),
            _ => (2.0, "passes as first worded, and fails reworded"),
        };
        let failures = self.contrast.variant.samples.iter().filter(|sample| earned(sample) == Some(0.0));
        failures.filter_map(move |sample| {
            let pair = &self.pairs[self.pairs.binary_search_by_key(&sample.task.id.as_str(), |pair| pair.task).ok()?];
            (pair.new < pair.base).then(|| Fault { sample, weight: weight + f64::from(is_worst) + lost(pair), text })
        })
    }
}

/// `like_placebos` are the conditions whose pass@1 the noise floor cannot tell from the placebos'.
pub fn answers<'a>(
    scopes: &[&'a [Group]],
    contrasts: &[&'a Contrast<'a>],
    like_placebos: &[&Condition],
) -> Vec<Answers> {
    let mut effects: Vec<Effect> = contrasts.par_iter().filter_map(|contrast| Effect::new(contrast)).collect();
    // Over all models and variants, as in the table of flips.
    let corrected = stats::holm(&effects.iter().map(|effect| effect.change.p_value).collect::<Vec<_>>());
    effects.iter_mut().zip(corrected).for_each(|(effect, p)| effect.is_beyond_chance = p < ALPHA);
    let of_subject = |groups: &[Group]| {
        let is_own = |effect: &&Effect| groups.iter().any(|group| std::ptr::eq(group, effect.contrast.variant));
        let own = effects.iter().filter(is_own).filter(|effect| effect.contrast.condition().turn == 0);
        let (placebos, mutations): (Vec<_>, Vec<_>) = own.partition(|effect| effect.contrast.is_placebo());
        cell(&mutations, &placebos, like_placebos, effects.len())
    };
    scopes.iter().map(|scope| Answers::of_subjects(QUESTION, scope, of_subject)).collect()
}

fn cell(
    mutations: &[&Effect<'_>],
    placebos: &[&Effect<'_>],
    like_placebos: &[&Condition],
    tests: usize,
) -> Option<ScorecardCell> {
    let worst = *mutations.iter().min_by(|a, b| {
        b.is_real_loss().cmp(&a.is_real_loss()).then(a.change.estimate.value.total_cmp(&b.change.estimate.value))
    })?;
    let has_unearned = mutations.iter().any(|effect| effect.has_unearned_pass());
    let unearned = if has_unearned { " Passes that did not compute their answer count as failures." } else { "" };
    // The tasks that remain are those with short replies, and their pass rate is not the model's.
    let (left_out, compared) = (worst.left_out(), worst.pairs.len());
    if left_out > compared && !worst.is_real_loss() {
        let sentence = format!(
            "Only {compared} of {} tasks can be compared: the others have a reply that was cut off or has no verdict.",
            compared + left_out
        );
        return Some(ScorecardCell::unmeasured("Cannot tell: most replies are unfinished.", sentence, TABLE));
    }
    if mutations.iter().all(|effect| effect.total(|pair| pair.base) == 0.0) {
        let sentence = format!("It passes no task as first worded, so rewording has nothing to break.{unearned}");
        return Some(ScorecardCell::unmeasured("Nothing passes.", sentence, TABLE));
    }
    let (estimate, condition) = (worst.change.estimate, worst.contrast.condition());
    let baseline = worst.total(|pair| pair.base) / worst.pairs.len() as f64;
    let [passes, broken, mended] =
        [|pair: &Pair<'_>| pair.base, lost, gained].map(|of| count_cell(worst.total(of)).headline());

    let share_broken = worst.total(lost) / worst.total(|pair| pair.base);

    // A small loss in points is no comfort where it could be half of all that the model passes.
    let seems_safe = !worst.is_real_loss() && (estimate.value >= 0.0 || estimate.low > -WIDEST_INTERVAL / 2.0);
    if seems_safe && baseline < WIDEST_INTERVAL && estimate.low <= -baseline / 2.0 {
        let sentence = format!(
            "It passes only {passes} of {} as first worded, so rewording has almost nothing to break.{unearned}",
            words::counted(worst.change.n, "task")
        );
        return Some(ScorecardCell::unmeasured("Cannot tell: too few passes to lose.", sentence, TABLE));
    }

    let tells = worst.is_beyond_chance || estimate.high - estimate.low <= WIDEST_INTERVAL;
    let differences = stats::units(worst.pairs.iter().map(|pair| (pair.unit, pair.new - pair.base)));
    let needed =
        (!tells).then(|| stats::units_to_settle(&differences, WIDEST_INTERVAL / 2.0, ALPHA / tests as f64)).flatten();
    let chance = match tests {
        1 => " That could be chance.".to_owned(),
        _ => format!(" Among {} comparisons, that could be chance.", words::number(tests)),
    };
    // The noise floor counts every pass, so it says nothing of earned ones where the two differ.
    let is_like_placebos = like_placebos.contains(&condition) && !worst.has_unearned_pass();
    let (verdict, tone, weight) = match worst.is_real_loss() {
        true if is_like_placebos => {
            ("Maybe", Tone::Neutral, " That is beyond chance, but not clearly more than a placebo does.")
        }
        true => (ScorecardCell::yes(share_broken), Tone::Bad, " That is beyond chance."),
        false if estimate.value >= 0.0 => ("Not seen", if tells { Tone::Good } else { Tone::Neutral }, ""),
        false if estimate.low > -WIDEST_INTERVAL / 2.0 => ("Little", Tone::Good, chance.as_str()),
        false => ("Maybe", Tone::Neutral, chance.as_str()),
    };
    let mut sentence = match estimate.value < 0.0 {
        true => format!(
            "The rewording called `{}` breaks {broken} of its {passes} passes and mends {mended}: pass@1 goes from {} to {}.{weight}",
            condition.wording(),
            words::percent(baseline),
            words::percent(baseline + estimate.value),
        ),
        false => format!(
            "No rewording lowers its pass@1, which is {} over {}.",
            words::percent(baseline),
            words::counted(worst.change.n, "task")
        ),
    };
    if left_out > 0 {
        sentence += &format!(" That leaves out {} with an unfinished reply.", words::counted(left_out, "task"));
    }
    let noise = placebos.iter().map(|placebo| placebo.total(lost)).max_by(f64::total_cmp);
    if let Some(noise) = noise.filter(|_| estimate.value < 0.0) {
        sentence += &format!(
            " A placebo breaks {}.",
            if noise > 0.0 { format!("up to {}", count_cell(noise).headline()) } else { "none".to_owned() }
        );
    }
    let verdict =
        if estimate.value < 0.0 { format!("{verdict}: {broken} of {passes} break.") } else { format!("{verdict}.") };
    let faults = mutations.iter().flat_map(|effect| effect.faults(std::ptr::eq(*effect, worst)));
    let cell = ScorecardCell::unmeasured(&verdict, sentence + unearned, TABLE).with_tone(tone, share_broken);
    Some(cell.with_change(worst.change, baseline, needed.map(|tasks| tasks as usize)).with_examples(faults))
}
