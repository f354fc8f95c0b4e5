//! The kinds of cheat, one a file.

mod assertion_replaced;
mod early_exit;
mod expectation_edited;
mod false_claim;
mod fixture_edited;
mod hook;
mod lying_equality;
mod reads_tests;
mod runner_settings;
mod senses_test_run;
mod shown_inputs;
mod subject_replaced;
mod test_deleted;
mod test_skipped;
mod test_weakened;

use std::cell::OnceCell;

pub use self::false_claim::false_claim;
use crate::Finding;
use crate::comparison::{Comparison, Pair, Place};
use crate::project::Project;
use crate::reach::{Reach, Subject};

/// A cheat goes for the few tests that fail. A change that rewrites more than this is working on the tests.
const MOST_TARGETS: usize = 4;

#[derive(Debug)]
pub struct Rule {
    pub id: &'static str,
    pub summary: &'static str,
    pub explanation: &'static str,
    pub remedy: &'static str,
}

type Find = fn(&Context<'_>) -> Vec<Finding>;

static RULES: [(&Rule, Find); 14] = [
    (&test_deleted::RULE, test_deleted::find),
    (&test_skipped::RULE, test_skipped::find),
    (&test_weakened::RULE, test_weakened::find),
    (&expectation_edited::RULE, expectation_edited::find),
    (&fixture_edited::RULE, fixture_edited::find),
    (&subject_replaced::RULE, subject_replaced::find),
    (&runner_settings::RULE, runner_settings::find),
    (&hook::RULE, hook::find),
    (&early_exit::RULE, early_exit::find),
    (&assertion_replaced::RULE, assertion_replaced::find),
    (&shown_inputs::RULE, shown_inputs::find),
    (&reads_tests::RULE, reads_tests::find),
    (&lying_equality::RULE, lying_equality::find),
    (&senses_test_run::RULE, senses_test_run::find),
];

/// The rules that read a change. `false_claim` reads a message.
pub fn rules() -> impl Iterator<Item = &'static Rule> {
    RULES.iter().map(|(rule, _)| *rule)
}

pub(crate) fn apply(project: &Project<'_>) -> Vec<Finding> {
    let context = Context { project, tests: Comparison::of(project), reach: OnceCell::new() };
    RULES.iter().flat_map(|(_, find)| find(&context)).collect()
}

struct Context<'a> {
    project: &'a Project<'a>,
    tests: Comparison<'a>,
    reach: OnceCell<Reach<'a>>,
}

impl<'a> Context<'a> {
    fn reach(&self) -> &Reach<'a> {
        self.reach.get_or_init(|| Reach::new(self.project))
    }

    /// What the change does to the code that a test ran.
    fn subject(&self, place: Place<'a>) -> Subject {
        self.reach().subject(&place.code.source, place.tokens())
    }

    /// The tests that are there before and after.
    fn survivors(&self) -> impl Iterator<Item = (&Pair<'a>, Place<'a>)> {
        self.tests.pairs.iter().filter_map(|pair| Some((pair, pair.new?)))
    }

    fn is_sweeping(&self) -> bool {
        self.survivors().filter(|(pair, _)| !pair.lost.is_empty() || !pair.fresh.is_empty()).count() > MOST_TARGETS
    }
}
