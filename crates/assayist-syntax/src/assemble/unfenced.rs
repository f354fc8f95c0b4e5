//! Code that stands in a reply with nothing to mark it.

use std::sync::LazyLock;

use assayist_core::Language;
use assayist_core::reasoning::toggles_long_string;
use regex::Regex;

use crate::spec::pattern;
use crate::{Outline, spec};

/// A line at the margin that reads as a sentence, a list item or other Markdown.
static PROSE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:\s*```|\| .*\|\s*$|\*\*|[-*] |[0-9]+\. |`|\[/?[A-Z]+\]|</?[a-z|]|[A-Z][A-Za-z']*(?:[,!.:]? [A-Za-z`'(]|[.!:]\s*$))",
    )
});

/// A sentence in small letters, or in a script that has none, and its first word.
static OTHER_PROSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:([\p{L}']+)[,!.:]? [\p{L}`']+,? [\p{L}`]|[\p{L}--\p{ASCII}][^=(]*$)"));
/// The words with which a line of code can start that goes on with two more.
const KEYWORDS: &str = "abstract assert async await class const declare def del elif else enum except export extern \
    final fn for from func function global if impl import inline int interface let long match mod package private \
    protected pub public raise record return short signed static struct template trait type typedef unsafe unsigned \
    use using var while with yield";

fn is_prose(line: &str) -> bool {
    let is_keyword = |word: regex::Match<'_>| KEYWORDS.split(' ').any(|keyword| keyword == word.as_str());
    PROSE.is_match(line) || OTHER_PROSE.captures(line).is_some_and(|found| !found.get(1).is_some_and(is_keyword))
}

/// The stretches of `reply` between lines of prose.
pub(super) fn stretches(reply: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let (mut start, mut at) = (0, 0);
    let mut in_docstring = false;
    for line in reply.split_inclusive('\n') {
        let is_code = in_docstring || line.trim_end().ends_with([';', '{']) || !is_prose(line);
        if is_code {
            in_docstring ^= toggles_long_string(line);
        } else {
            found.push(&reply[start..at]);
            start = at + line.len();
        }
        at += line.len();
    }
    found.push(&reply[start..]);
    found.retain(|stretch| !stretch.trim().is_empty());
    found
}

/// A line that may parse although it is a remark, such as `Complexity: O(n)`. It binds no name.
static REMARK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) ^(?: [A-Z][a-z]+ | python | javascript | typescript | -{3,} | O\([^=]*\)
        | (?: [A-Za-z]{2,}:\s | [A-Z][a-z]+\ (?:-|is|in|or|and)\ ) (?:[^=]|==)* )\s*$",
    )
});

pub(super) fn is_remark(text: &str) -> bool {
    REMARK.is_match(text) && !["else:", "try:", "except:", "finally:"].iter().any(|clause| text.starts_with(clause))
}

/// `reply` up to the end of a block that the prompt opened.
pub(super) fn before_closer(reply: &str) -> &str {
    static CLOSER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)(?:```|</code>|\[/PYTHON\]|\[/CODE\])[ \t\r]*$"));
    let mut start = 0;
    let mut in_string = false;
    for line in reply.split_inclusive('\n') {
        if let Some(closer) =
            CLOSER.find(line).filter(|_| !in_string && !line.trim_start().starts_with(['#', '/', '*']))
        {
            return &reply[..start + closer.start()];
        }
        in_string ^= toggles_long_string(line);
        start += line.len();
    }
    reply
}

/// `code` without the remarks above and below it.
pub(super) fn without_remarks(language: Language, code: &str) -> &str {
    if !spec(language).runs_statements {
        return code;
    }
    let is_outside = |line: &&str| line.trim().is_empty() || is_remark(line);
    let end = code.len() - code.split_inclusive('\n').rev().take_while(is_outside).map(str::len).sum::<usize>();
    &code[code[..end].split_inclusive('\n').take_while(is_outside).map(str::len).sum()..end]
}

/// The code of a block that was never closed: up to the prose that follows it, if it parses only without that.
pub(super) fn before_prose(language: Language, block: &str) -> &str {
    /// Each attempt is a parse.
    const ATTEMPTS: usize = 8;
    let parses = |code: &&str| !code.trim().is_empty() && !Outline::of(language, code).is_broken;
    let mut start = 0;
    let cuts = block.split_inclusive('\n').filter_map(|line| {
        start += line.len();
        is_prose(line).then(|| &block[..start - line.len()])
    });
    let code = Some(block).filter(parses).or_else(|| cuts.take(ATTEMPTS).filter(parses).last());
    without_remarks(language, code.unwrap_or(block))
}
