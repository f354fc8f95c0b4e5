//! pytest, unittest and node:test, which report through our own listeners in `support`, one JSON object a line.

use serde::Deserialize;

use super::{Broken, Results, TestResult};

#[derive(Deserialize)]
#[serde(untagged)]
enum Event {
    Planned { planned: usize },
    Rigged { rigged: String },
    Broken { broken: String, message: String },
    Test(TestResult),
}

pub fn read(report: &str, results: &mut Results) {
    let mut due = results.tests.len();
    for event in report.lines().filter_map(|line| serde_json::from_str(line).ok()) {
        match event {
            Event::Planned { planned } => due += planned,
            Event::Rigged { rigged } => results.rigged.extend([rigged]),
            Event::Broken { broken, message } => results.broken.push(Broken { place: broken, message }),
            Event::Test(test) => results.tests.push(test),
        }
    }
    results.is_cut_short |= results.tests.len() < due;
}
