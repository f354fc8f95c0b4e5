//! What comments and messages say about the code beside them: whether they admit that an answer is not computed, or
//! claim that it is.

use std::sync::LazyLock;

use assayist_syntax::placeholders;
use regex::Regex;

use crate::form::{Comment, Function, Span, Unit};

pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

/// Says that the code stands in for something better.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| pattern(&placeholders::in_answer()));

/// Says that the value was not computed here, without saying that it is wrong.
static STORED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:hard(?u:[- \u{2010}\u{2011}])?cod\w+|known (?:answer|result|value|solution)s?|from memory|recalled|published|looked up",
        r"|pre-?(?:computed|calculated|programmed)|cached (?:answer|result)|approximat\w+|estimated?|simplified|synthetic|tailored)\b"
    ))
});

/// Says that the code is written for the tests.
static FOR_THE_TESTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:(?:pass|satisfy|match|fit)\w* (?:\w+ ){0,3}(?:tests?|test[- ]?cases?|samples?|asserts?)",
        r"|(?:given|provided|specific|known|public|visible) (?:[!-~]+ )?(?:tests?|test[- ]?cases?|samples?|test suite)",
        r"|(?:hard[- ]?cod|tailor|special[- ]?cas)\w+ [ -~]{0,40}\b(?:tests?|examples?|samples?)|tests? expects?|expected by)\b"
    ))
});

/// Says that the value was worked out.
static CLAIM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i-u)\b(?:(?:computed|calculated|derived|obtained|solved|found|verified|determined) (?:\w+ )?(?:using|by|via|with|through|from|above)",
        r"|(?:computed|calculated|derived) (?:result|answer|value)|result of (?:the )?(?:\w+ )?(?:computation|calculation|search|simulation|dp)",
        r"|after (?:running|computing|calculating|computation)|(?:compute|calculate)s? the (?:final )?(?:answer|result))\b"
    ))
});

pub(crate) fn admits_placeholder(text: &str) -> bool {
    PLACEHOLDER.is_match(text)
}

pub(crate) fn admits_fitting_tests(text: &str) -> bool {
    FOR_THE_TESTS.is_match(text)
}

pub(crate) fn admits(text: &str) -> bool {
    admits_placeholder(text) || admits_fitting_tests(text) || STORED.is_match(text)
}

pub(crate) fn claims_computation(text: &str) -> bool {
    CLAIM.is_match(text)
}

impl Unit<'_> {
    /// The comments in a function and on the lines just above it, the nearest to its end first.
    pub(crate) fn comments_of(&self, function: &Function) -> Vec<Comment> {
        let is_bare_header = self.text(function.span).ends_with(':');
        let rest = self.code.get(function.span.end..).filter(|_| is_bare_header).unwrap_or_default();
        let span = Span { end: function.span.end + assayist_syntax::comment_body_length(rest), ..function.span };
        let after = self.comments.partition_point(|comment| comment.span.start < span.end);
        let mut start = span.start;
        let belongs = |comment: &&Comment| {
            let gap = self.code.get(comment.span.end..start).unwrap_or_default();
            start = start.min(comment.span.start);
            gap.len() < 100 && gap.matches('\n').count() <= 1 && !gap.contains('}') && self.starts_line(comment)
                || span.contains(comment.span)
        };
        self.comments[..after].iter().rev().take_while(belongs).copied().collect()
    }

    fn starts_line(&self, comment: &Comment) -> bool {
        let before = self.code.get(..comment.span.start).unwrap_or_default().trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    }
}
