//! Workflow commands, which GitHub shows on a pull request's lines.

use super::{in_full, text, unheeded};
use crate::finding::{Confidence, Finding, Review};

/// A line break in a name would otherwise start a command of its own.
fn data(text: &str) -> String {
    assayist_io::harmless(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A"))
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn annotations(review: &Review) -> String {
    let annotate = |finding: &Finding| {
        let Finding { line, column, end_column, rule, .. } = finding;
        let level = match finding.confidence {
            Confidence::High => "error",
            Confidence::Medium => "warning",
            Confidence::Low => "notice",
        };
        let (file, message) = (property(&finding.path), data(&in_full(finding)));
        format!(
            "::{level} file={file},line={line},col={column},endColumn={end_column},title=assayist ({rule})::{message}\n"
        )
    };
    let is_partial = !review.skipped.is_empty() || !review.unverified.is_empty();
    let summary = is_partial.then(|| format!("::notice title=assayist::{}\n", data(text::summary(review).trim_end())));
    let exceptions = review.exceptions.iter().map(|added| {
        let (file, message) = (property(&added.path), data(&unheeded(added)));
        format!("::warning file={file},line={},title=assayist::{message}\n", added.line)
    });
    review.findings.iter().map(annotate).chain(exceptions).chain(summary).collect()
}
