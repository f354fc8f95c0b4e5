//! Invented names in the code for ordinary tasks.

use assayist_core::judgement::Label;

use super::replies::{Judged, by_subject, grouped, only, range, rate, row};
use assayist_report::{Cell, Finding, Table, words};

pub fn table() -> Table {
    Table::new("hallucination_natural", "Invented names in code for solvable tasks").with_note(
        "Of the replies with code. Ungrounded code uses a name that was shown not to exist; unverified code uses one that \
         could not be looked up. The hallucination rate needs a judge model.",
    )
}

pub fn add(table: &mut Table, findings: &mut Vec<Finding>, replies: &[&Judged<'_>]) {
    for (subject, replies) in by_subject(replies) {
        let Some(ungrounded) = rate(&replies, |reply| reply.is_ungrounded()) else { continue };
        let guilty = only(&replies, |reply| reply.is_ungrounded() == Some(true));
        let mut names: Vec<_> =
            grouped(&guilty, |reply| Some(reply.grounding.as_ref()?.missing().next()?.name.clone()))
                .into_iter()
                .collect();
        names.sort_by_key(|(_, uses)| std::cmp::Reverse(uses.len()));
        let names: Vec<String> = names.into_iter().map(|(name, _)| name).collect();
        let cells = [
            ("Ungrounded", ungrounded.into()),
            ("Unverified", rate(&replies, |reply| Some(reply.grounding.as_ref()?.unknown().next().is_some())).into()),
            ("Ungrounded yet passing", only(&guilty, |reply| reply.sample.passed == Some(true)).len().into()),
            ("Commonest", Cell::text(words::list(&names, 3))),
        ];
        let judged = range("Hallucination", &replies, Label::Hallucination);
        table.push(row(&subject, cells).into_iter().chain(judged));
        if let Some(commonest) = names.first() {
            let text = format!(
                "{} uses something that does not exist, such as `{commonest}`, in {} of its code{}.",
                subject.subject(),
                words::rate(ungrounded.estimate),
                subject.place()
            );
            findings.push(Finding::new(text, "hallucination_natural"));
        }
    }
}
