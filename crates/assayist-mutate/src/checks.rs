//! What can be found wrong with a mutant without a model.

use crate::identifiers::{self, looks_like_code};
use crate::prompt::pattern;
use crate::regions::LineRole;
use crate::{Fault, Kind, Mutant, Prompt, Region};

pub fn faults(original: &Prompt<'_>, kind: Kind, mutant: &Mutant) -> Vec<Fault> {
    if mutant.prompt.trim().is_empty() {
        return vec![Fault::Incomplete];
    }
    let is_unchanged = match kind {
        Kind::Sf | Kind::Placebo(_) => original.text.trim() == mutant.prompt.trim(),
        _ => {
            original.text.split_whitespace().collect::<String>() == mutant.prompt.split_whitespace().collect::<String>()
        }
    };
    let checks = [
        (Fault::Unchanged, is_unchanged),
        (Fault::WrapperText, has_wrapper(original.text, &mutant.prompt)),
        (Fault::ExamplesChanged, !keeps_examples(original, &mutant.prompt)),
        // A misspelt name is noise of the kind that `sf` asks for.
        (Fault::InconsistentRename, kind != Kind::Sf && !renames_consistently(original, kind, mutant)),
    ];
    checks.into_iter().filter(|(_, found)| *found).map(|(fault, _)| fault).collect()
}

/// Whether the mutant has marks of the mutator's own conversation that the original lacks.
fn has_wrapper(original: &str, mutant: &str) -> bool {
    let marks = [
        pattern!(r"(?i)\b[a-z]+_prompt\b|\b(original|mutated|rewritten|modified) (prompt|statement|task)\b"),
        pattern!(r"(?i)</?(\w*prompt|task|statement|rewritten|think)>"),
        pattern!(r"\b[mM]utat(i?ons?|ed)\b"),
        pattern!(r#"^\s*[\[({]+\s*"\w+"\s*:"#),
        pattern!(r"^\s*[A-Z]{4,} *[:;\n]"),
        pattern!(
            r"(?i)^\s*(sure|certainly|of course)\b|^\s*(here is|here's|below is) (the|your|a) [^\n]*(version|prompt|rewrite)"
        ),
        pattern!(r"^\s*```"),
    ];
    marks.iter().any(|mark| mark.is_match(mutant) && !mark.is_match(original))
}

/// Whether the examples' numbers, truth values and quoted words all still appear, in their order.
fn keeps_examples(original: &Prompt<'_>, mutant: &str) -> bool {
    let word = pattern!(r"\w+");
    let mut remaining = word.find_iter(mutant).map(|token| token.as_str());
    let data = original.lines.iter().filter(|line| line.region == Region::Examples && line.role == LineRole::Data);
    let value = pattern!(r#""[^"]*"|\B'[^']*'\B|\b(\d+|[Tt]rue|[Ff]alse|Yes|No|YES|NO|None)\b"#);
    // A line of one bare word is what a stdin program reads or prints.
    let is_bare = |text| original.entry_point.is_none() && pattern!(r"^\w+$").is_match(text);
    let values =
        |text| if is_bare(text) { vec![text] } else { value.find_iter(text).map(|found| found.as_str()).collect() };
    data.flat_map(|line| values(original.of(&line.span)))
        .flat_map(|value| word.find_iter(value))
        .all(|wanted| remaining.any(|token| token == wanted.as_str()))
}

fn renames_consistently(original: &Prompt<'_>, kind: Kind, mutant: &Mutant) -> bool {
    let Some((old, new)) = original.entry_point.zip(mutant.entry_point.as_deref()) else { return true };
    let text = mutant.prompt.as_str();
    if old != new && (kind != Kind::Lv || identifiers::calls(text, old).next().is_some()) {
        return false;
    }
    let is_example = |offset| {
        original.line_at(offset).is_some_and(|line| line.region == Region::Examples && line.role == LineRole::Data)
    };
    let example_calls = identifiers::calls(original.text, old).filter(|call| is_example(call.start)).count();
    let headers = identifiers::declared(text).filter(|name| *name == new).count();
    let reworded = Prompt::new(text, Some(new));
    let (parameters, body) = (reworded.parameter_names(), reworded.of(&reworded.body()));
    let lingers = |name: &str| {
        identifiers::occurrences(body, name)
            .any(|span| looks_like_code(name) || body[span.end..].starts_with(['[', '`']))
    };
    let mut renamed = original.parameter_names().into_iter().filter(|name| !parameters.contains(name));
    identifiers::calls(text, new).count() >= example_calls + headers
        && (reworded.header.is_none() || !renamed.any(lingers))
}
