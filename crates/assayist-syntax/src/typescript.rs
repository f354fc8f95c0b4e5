//! TypeScript that its grammar does not know yet, respelt so that it parses. Every byte keeps its place.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::spec::pattern;

/// `None` where there is nothing to respell.
pub(crate) fn respelt(source: &str) -> Option<String> {
    static VARIANCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"([<,]\s*)(in out|in|out)( +[A-Z_$])"));
    // A generic call signature on a line of its own would be read as type arguments of the type before it.
    static SIGNATURE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"((?:[A-Za-z0-9_\])}]|[^=]>)(?:\s*(?://.*|/\*(?s:.*?)\*/))*\r?\n[ \t]*)[ \t]<"));
    let plain =
        VARIANCE.replace_all(source, |found: &Captures| [&found[1], &" ".repeat(found[2].len()), &found[3]].concat());
    Some(SIGNATURE.replace_all(&plain, "$1;<").into_owned()).filter(|respelt| respelt != source)
}
