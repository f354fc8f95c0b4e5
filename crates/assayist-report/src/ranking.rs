//! Which model to pick: the leader on each task set, compared task by task with each of the others.

use assayist_core::stats::{self, ALPHA, Unit};
use rayon::prelude::*;

use crate::compare::DEFAULT_MARGIN;
use crate::{Cell, Change, Chart, Condition, Finding, Group, Observation, Rate, Results, Table, TaskMeans, words};

/// The models of one task set, on the wordings and tasks that all of them answered.
pub struct Ranking<'a> {
    wordings: Vec<String>,
    leader: Entrant<'a>,
    /// The nearest first.
    rivals: Vec<Rival<'a>>,
}

struct Entrant<'a> {
    condition: &'a Condition,
    /// One for each of the ranking's wordings.
    means: Vec<TaskMeans<'a>>,
    rate: Rate,
}

struct Rival<'a> {
    entrant: Entrant<'a>,
    /// The rival less the leader.
    gap: Change,
    differences: Vec<Unit>,
    corrected_p_value: f64,
}

pub fn rankings(results: &Results) -> Vec<Ranking<'_>> {
    results.scopes().filter_map(Ranking::new).collect()
}

fn entrants(scope: &[Group]) -> (Vec<String>, Vec<Entrant<'_>>) {
    let is_graded = |group: &&Group| group.condition.turn == 0 && group.samples.iter().any(|s| s.passed.is_some());
    let graded: Vec<&Group> = scope.iter().filter(is_graded).collect();
    let same_subject =
        |a: &&Group, b: &&Group| a.condition.model == b.condition.model && a.condition.agent == b.condition.agent;
    let subjects: Vec<&[&Group]> = graded.chunk_by(same_subject).collect();
    if subjects.len() < 2 {
        return Default::default();
    }
    let (mut wordings, mut means) = (Vec::new(), subjects.iter().map(|_| Vec::new()).collect::<Vec<_>>());
    for first in subjects[0] {
        let is_alike = |group: &&&Group| {
            group.condition.variant == first.condition.variant && group.condition.factors == first.condition.factors
        };
        let alike: Option<Vec<&Group>> = subjects.iter().map(|groups| groups.iter().find(is_alike).copied()).collect();
        let Some(alike) = alike else { continue };
        let mut measured: Vec<TaskMeans> =
            alike.par_iter().map(|group| TaskMeans::new(&group.samples, Observation::earned_score)).collect();
        if TaskMeans::keep_shared(&mut measured) > 0 {
            wordings.push(first.condition.wording());
            means.iter_mut().zip(measured).for_each(|(of_subject, measured)| of_subject.push(measured));
        }
    }
    let entrants = subjects.par_iter().zip(means).filter_map(|(groups, means)| {
        let units = stats::units(means.iter().flat_map(TaskMeans::observations));
        let rate = Rate { estimate: stats::rate(&units)?, n: units.len() };
        Some(Entrant { condition: &groups[0].condition, means, rate })
    });
    (wordings, entrants.collect())
}

impl<'a> Ranking<'a> {
    fn new(scope: &'a [Group]) -> Option<Self> {
        let (wordings, mut entrants) = entrants(scope);
        entrants.sort_by(|a, b| b.rate.estimate.value.total_cmp(&a.rate.estimate.value));
        let leader = (entrants.len() > 1).then(|| entrants.remove(0))?;
        let challenge = |entrant: Entrant<'a>| {
            let pairs = leader.means.iter().zip(&entrant.means).flat_map(|(leader, rival)| leader.pairs(rival));
            let differences = stats::units(pairs.map(|pair| (pair.unit, pair.new - pair.base)));
            let gap = Change { n: differences.len(), ..Change::of(&differences)? };
            Some(Rival { entrant, gap, differences, corrected_p_value: 1.0 })
        };
        let rivals = entrants.into_par_iter().filter_map(challenge).collect();
        let mut ranking = Self { wordings, leader, rivals };
        // The data chose the leader, so every pair of models counts as a comparison made.
        let mut p_values: Vec<f64> = ranking.rivals.iter().map(|rival| rival.gap.p_value).collect();
        p_values.resize(ranking.possible_pairs(), 1.0);
        ranking.rivals.iter_mut().zip(stats::holm(&p_values)).for_each(|(rival, p)| rival.corrected_p_value = p);
        Some(ranking)
    }

    fn possible_pairs(&self) -> usize {
        self.rivals.len() * (self.rivals.len() + 1) / 2
    }

    pub fn condition(&self) -> &Condition {
        self.leader.condition
    }

    pub fn findings(&self) -> Vec<Finding> {
        self.choice().into_iter().chain(self.reversal()).map(|text| Finding::new(text, "ranking")).collect()
    }

    fn choice(&self) -> Option<String> {
        let (leader, place) = (self.leader.condition.subject(), self.leader.condition.place());
        let tied: Vec<&Rival> = self.rivals.iter().filter(|rival| rival.corrected_p_value >= ALPHA).collect();
        let nearest = tied.first().copied().or(self.rivals.first())?;
        let basis = match self.wordings.as_slice() {
            [_] => String::new(),
            several => format!(" in {} wordings", several.len()),
        };
        let standing = format!(
            "{leader} passes {} of {}{basis}, and {} {}: a gap of {}.",
            words::rate(self.leader.rate.estimate),
            words::counted(self.leader.rate.n, "task"),
            nearest.entrant.condition.subject(),
            words::percent(nearest.entrant.rate.estimate.value),
            words::change(nearest.gap.estimate),
        );
        if tied.is_empty() {
            return Some(format!("Pick {leader}{place}: it beats every other model beyond chance. {standing}"));
        }
        let names: Vec<String> = tied.iter().map(|rival| rival.entrant.condition.subject()).collect();
        let names = words::list(&names, 3);
        let alone = if nearest.gap.estimate.high < 0.0 { " That interval makes no such allowance." } else { "" };
        let mut text = match self.possible_pairs() {
            1 => format!("The data cannot tell {leader} from {names}{place}. {standing}"),
            pairs => format!(
                "The data cannot tell {leader} from {names}{place}, after allowing for the {} comparisons between \
                 pairs of models. {standing}{alone}",
                words::number(pairs)
            ),
        };
        let (gap, margin) = (nearest.gap.estimate, DEFAULT_MARGIN / 100.0);
        if gap.low > -margin && gap.high < margin {
            text += &format!(" The two are within {DEFAULT_MARGIN} points, so choose by cost or speed.");
        } else if let Some(needed) =
            stats::units_to_settle(&nearest.differences, margin, ALPHA / self.possible_pairs() as f64)
        {
            text += &format!(" About {} more tasks would settle it.", words::roughly(needed as usize - nearest.gap.n));
        }
        if tied.len() < self.rivals.len() {
            let beaten = words::counted(self.rivals.len() - tied.len(), "other model");
            text += &format!(" {leader} beats {beaten} beyond chance.");
        }
        Some(text)
    }

    /// A mean over wordings can hide one in which the leader loses.
    fn reversal(&self) -> Option<String> {
        let tests = self.rivals.len() * self.wordings.len();
        let contests = self.rivals.iter().flat_map(|rival| {
            let sides = self.leader.means.iter().zip(&rival.entrant.means).zip(&self.wordings);
            sides.filter_map(move |((leader, other), wording)| {
                let differences = leader.differences(other);
                let is_ahead = differences.iter().map(|unit| unit.total).sum::<f64>() > 0.0;
                Some((rival, wording, leader.baseline(other), is_ahead.then(|| Change::of(&differences))??))
            })
        });
        let losses = contests.filter(|(.., change)| change.p_value * (tests as f64) < ALPHA);
        let (rival, wording, baseline, change) =
            losses.max_by(|a, b| a.3.estimate.value.total_cmp(&b.3.estimate.value))?;
        Some(format!(
            "But under `{wording}`{}, {} is ahead of {} by {}.",
            self.leader.condition.place(),
            rival.entrant.condition.subject(),
            self.leader.condition.subject(),
            words::change_from(change.estimate, baseline),
        ))
    }
}

pub fn table(rankings: &[Ranking]) -> Table {
    let mut table = Table::new("ranking", "Which model to pick").with_chart(Chart::bars("Mean pass@1")).with_note(
        "Over the wordings and tasks that all models of a task set answered. A pass that does not compute its answer, \
         or cheats, counts as a failure. The gap to the first row is paired by task, in points. Holm p is corrected for all pairs of models.",
    );
    for ranking in rankings {
        let is_clear = ranking.rivals.iter().all(|rival| rival.corrected_p_value < ALPHA);
        // A wording with factors has commas of its own.
        let apart = |wording: &String| if wording.contains(',') { format!("({wording})") } else { wording.clone() };
        let wordings = words::list(&Vec::from_iter(ranking.wordings.iter().map(apart)), 6);
        let first = if is_clear { "leads" } else { "cannot tell" };
        let rivals = ranking.rivals.iter().map(|rival| (&rival.entrant, Some(rival)));
        for (entrant, rival) in [(&ranking.leader, None)].into_iter().chain(rivals) {
            let mut row = entrant.condition.labels();
            row.retain(|(title, _)| ["Study", "Task set", "Model", "Agent"].contains(title));
            let standing = |rival: &Rival| if rival.corrected_p_value < ALPHA { "behind" } else { "cannot tell" };
            row.extend([
                ("Wordings", Cell::label(&wordings)),
                ("Tasks", entrant.rate.n.into()),
                ("Mean pass@1", entrant.rate.into()),
                ("Gap", rival.map(|rival| rival.gap).into()),
                ("Holm p", rival.map(|rival| Cell::PValue(rival.corrected_p_value)).into()),
                ("Standing", Cell::text(rival.map_or(first, standing))),
            ]);
            table.push(row);
        }
    }
    table
}
