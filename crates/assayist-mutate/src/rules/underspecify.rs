//! Removes exactly one constraint: an item of a list, a sentence, a clause or a qualifier.

use std::collections::HashSet;
use std::ops::Range;

use assayist_core::content::Rng;
use rand::seq::IndexedRandom;

use super::{article_before, article_for, cased_like};
use crate::edits::Change;
use crate::prompt::{overlaps, overlaps_any, pattern};
use crate::regions::LineRole;
use crate::{Prompt, Region, constraint};

/// A longer sentence says more than one thing.
const LONGEST_CONSTRAINT: usize = 170;
/// Enough to take "consists" and "consisting" for one word.
const STEM_LETTERS: usize = 6;

pub fn remove_constraint(prompt: &Prompt<'_>, rng: &mut Rng) -> Option<Change> {
    // What the author set apart as a constraint comes first; a single word is the last resort.
    let tiers: [fn(&Prompt<'_>) -> Vec<Change>; 3] =
        [listed_items, |prompt| [sentences(prompt), clauses(prompt)].concat(), qualifiers];
    tiers.iter().find_map(|candidates| {
        let mut changes = candidates(prompt);
        changes.retain(|change| !is_boilerplate(prompt.of(&change.span)));
        changes.choose(rng).cloned()
    })
}

/// Whether every solver takes it for granted: that the inputs are integers, or valid.
fn is_boilerplate(text: &str) -> bool {
    let text = text.split_whitespace().filter(|word| !word.starts_with("Constraint")).collect::<Vec<_>>().join(" ");
    let gives_a_type = pattern!(r"(?i)\b(is an integer|are (all )?integers)\W*$").is_match(&text);
    let says_more = pattern!(r"(?i)[<≤]|\\l[et]|\b(between|distinct|answer|sum|guaranteed)\b").is_match(&text);
    // A clause of a longer sentence may be the very thing that is to be tested.
    gives_a_type && !says_more && !text.starts_with(',')
        || pattern!(r"(?i)\binputs? (is|are|will be) (always )?valid\W*$").is_match(&text)
}

/// Whether the prompt says it elsewhere too, so that nothing would be lost with it.
fn is_restated(prompt: &Prompt<'_>, stated: &Range<usize>) -> bool {
    let text = prompt.of(stated);
    if pattern!(r"[<>≤≥≠]|!=|\\(l[et]|g[et]|ne|in)").is_match(text) {
        return false;
    }
    // An equation gives a name to a size, or repeats the shape of an item.
    if pattern!(r"^[-* ]*[\w.\[\]|]+ ?==? ?[\w.\[\]|, ]+$").is_match(text) {
        return true;
    }
    let words = |text: &'_ str| -> HashSet<String> {
        let found = pattern!(r"[A-Za-z]{4,}|\d+").find_iter(text).map(|word| word.as_str().to_lowercase());
        found.filter(|word| word != "only").map(|word| word.chars().take(STEM_LETTERS).collect()).collect()
    };
    let own = words(text);
    let mut others = prompt.prose_lines().filter(|line| line.region == Region::Description);
    own.len() > 1 && others.any(|line| !overlaps(&line.span, stated) && own.is_subset(&words(prompt.of(&line.span))))
}

fn removal(prompt: &Prompt<'_>, span: Range<usize>, stated: &Range<usize>) -> Change {
    Change::new(span, "", constraint::label(prompt.of(stated)))
}

/// The items under a heading of constraints. The heading goes with its only item.
fn listed_items(prompt: &Prompt<'_>) -> Vec<Change> {
    let lines = &prompt.lines;
    let mut changes = Vec::new();
    let is_heading =
        |position: &usize| lines[*position].role == LineRole::Heading && lines[*position].region == Region::Constraints;
    for heading in (0..lines.len()).filter(is_heading) {
        let items = items_under(prompt, heading);
        for (number, item) in items.iter().enumerate() {
            let stated = lines[item.start].span.start..lines[item.end - 1].span.end;
            // A gap in the numbers would show, and an item that leads into others is not one constraint.
            let leaves_gap = pattern!(r"^\d+[.)] ").is_match(prompt.of(&stated)) && number + 1 < items.len();
            let leads_on = |text| pattern!(r"(?i)[:,]$|\bfollowing\b|\bas follows\b").is_match(text);
            let is_led_into = number > 0 && prompt.of(&lines[item.start - 1].span).ends_with([',', ':']);
            if leaves_gap || leads_on(prompt.of(&stated)) || is_led_into || is_restated(prompt, &stated) {
                continue;
            }
            let start = if items.len() == 1 { prompt.with_blanks_before(heading) } else { item.start };
            changes.push(removal(prompt, prompt.extent(start..item.end), &stated));
        }
    }
    changes
}

/// The positions of the lines of each item, up to the first blank line after one.
fn items_under(prompt: &Prompt<'_>, heading: usize) -> Vec<Range<usize>> {
    let below = prompt.lines.iter().enumerate().skip(heading + 1).skip_while(|(_, line)| line.role == LineRole::Blank);
    let section = below.take_while(|(_, line)| {
        line.region == Region::Constraints && matches!(line.role, LineRole::Words | LineRole::Data)
    });
    let (mut items, mut has_bullets, mut is_open) = (Vec::<Range<usize>>::new(), false, false);
    for (position, line) in section {
        let is_bullet = pattern!(r"^([-*•]|\d+[.)]) ").is_match(prompt.of(&line.span));
        has_bullets |= is_bullet;
        match items.last_mut() {
            Some(item) if !is_bullet && (has_bullets || is_open) => item.end = position + 1,
            _ => items.push(position..position + 1),
        }
        // Docstrings are wrapped; elsewhere each line is an item.
        is_open =
            prompt.is_code && line.role == LineRole::Words && !pattern!(r"[.<>=]").is_match(prompt.of(&line.span));
        is_open |= prompt.is_code && prompt.of(&line.span).len() > 60 && !prompt.of(&line.span).ends_with('.');
    }
    items
}

/// Every sentence of the prose, which may run over several lines.
fn all_sentences(prompt: &Prompt<'_>) -> Vec<Range<usize>> {
    let literals = prompt.literals();
    let (mut found, mut open) = (Vec::new(), None::<Range<usize>>);
    for line in &prompt.lines {
        let text = prompt.of(&line.span);
        let starts_anew = !prompt.is_code || pattern!(r"^([-*•] |\d+[.)] |[A-Z][a-z]*[ ,:])").is_match(text);
        if starts_anew || !line.is_prose() {
            found.extend(open.take());
        }
        if !line.is_prose() {
            continue;
        }
        let mut start = open.take().map_or(line.span.start, |sentence| sentence.start);
        for stop in pattern!(r"[.!?]( +|$)").find_iter(text) {
            let end = line.span.start + stop.start() + 1;
            let is_abbreviation = [".e.", ".g.", "..", " ."].iter().any(|tail| prompt.text[..end].ends_with(tail));
            let is_numbering = prompt.text[start..end - 1].chars().all(|c| c.is_ascii_digit());
            if !is_abbreviation && !is_numbering && !overlaps_any(&literals, &(end - 1..end)) {
                found.push(start..end);
                start = line.span.start + stop.end();
            }
        }
        open = Some(start..line.span.end).filter(|rest| !rest.is_empty());
    }
    found.extend(open);
    found
}

/// Sentences that only add a requirement to what the others ask for.
fn sentences(prompt: &Prompt<'_>) -> Vec<Change> {
    let all = all_sentences(prompt);
    let qualifies = pattern!(
        r"(?i)^([-*•] )?(if|in case|when|note|assume|knowing|ignore|keep|round|count overlap\w+|also|moreover|here,? \S+ is also|do not|all|there (is|are|will be) no|it('s| is) (guaranteed|assumed)|you (may|can) assume|for (an )?empty|you should return a tuple|return (none|-1|0|an empty \w+) if)\b|\b(guaranteed|always|never|(will|should|must) not|are (ignored|delimited|less than)|starts from|in case|empty|(should|must|will) be (in|sorted|listed|equal|one of|ascending|descending))\b|\b(should|must|will) be '\w'|\bshould\b.*\b(if|unless|order)\b"
    );
    let states_the_task = pattern!(
        r"(?i)\b(write|create|implement|your (task|job)|you are given|if and only if|otherwise|else|denoted)\b|^(otherwise|else|for example|given)\b"
    );
    let asks = pattern!(r"(?i)\b(returns?|prints?|output|find|write|create|implement|task|check)\b");
    let mut changes = Vec::new();
    for (position, sentence) in all.iter().enumerate().skip(1) {
        let text = prompt.of(sentence);
        let next = all.get(position + 1).map_or("", |next| prompt.of(next));
        let is_leaned_on =
            pattern!(r"(?i)^(otherwise|else|if not|for example|in (this|that) case|e\.g)").is_match(next);
        let leaves_gap = pattern!(r"^\d+[.)] ").is_match(next);
        let is_only_request =
            asks.is_match(text) && !all.iter().any(|other| other != sentence && asks.is_match(prompt.of(other)));
        let is_whole = text.len() <= LONGEST_CONSTRAINT
            && !leaves_gap
            && !text.ends_with([':', ','])
            && text.matches('(').count() == text.matches(')').count();
        if qualifies.is_match(text) && is_whole && !(states_the_task.is_match(text) || is_leaned_on || is_only_request)
        {
            changes.push(removal(prompt, sentence_extent(prompt, sentence), sentence));
        }
    }
    changes
}

/// The sentence with the white space on one side of it.
fn sentence_extent(prompt: &Prompt<'_>, sentence: &Range<usize>) -> Range<usize> {
    let position = |offset| prompt.lines.partition_point(|line| line.span.end <= offset);
    let (first, last) = (position(sentence.start), position(sentence.end - 1));
    if sentence.end < prompt.lines[last].span.end && sentence.start == prompt.lines[first].span.start {
        return sentence.start..prompt.text.len() - prompt.text[sentence.end..].trim_start().len();
    }
    if sentence.start > prompt.lines[first].span.start {
        return prompt.text[..sentence.start].trim_end().len()..sentence.end;
    }
    let ends_paragraph = prompt.lines.get(last + 1).is_none_or(|line| line.role == LineRole::Blank);
    prompt.extent(if ends_paragraph { prompt.with_blanks_before(first) } else { first }..last + 1)
}

/// The matches of `wording` in the prose, but for those whose text comes up again and so would still be stated.
fn stated_once(prompt: &Prompt<'_>, wording: &regex::Regex) -> Vec<Range<usize>> {
    let literals = prompt.literals();
    let prose = prompt.prose_lines().map(|line| prompt.of(&line.span).to_lowercase()).collect::<Vec<_>>().join(" ");
    let in_line = |line: &crate::regions::Line| {
        let found =
            wording.captures_iter(prompt.of(&line.span)).filter_map(|found| found.iter().skip(1).flatten().next());
        found.map(|found| line.span.start + found.start()..line.span.start + found.end()).collect::<Vec<_>>()
    };
    let mut spans: Vec<_> = prompt.prose_lines().flat_map(in_line).collect();
    spans.retain(|span| {
        let cuts_literal = literals
            .iter()
            .any(|literal| [span.start, span.end].iter().any(|&at| literal.start < at && at < literal.end));
        !cuts_literal && prose.matches(prompt.of(span).trim_matches([' ', ',']).to_lowercase().as_str()).count() == 1
    });
    spans
}

/// Phrases that a sentence is whole without.
fn clauses(prompt: &Prompt<'_>) -> Vec<Change> {
    let clause = pattern!(
        r"(?x)
          (?:\b(?:is|are|be|not|first|last)\ (?:sorted\ )?in\ \S+\ order)
        | (,?\ (?:sorted\ |ordered\ )?in\ (?:an?\ )?(?:strictly\ )?(?:ascending|descending|increasing|decreasing|non-decreasing|alphabetical|lexicographical|sorted|the\ same)\ order)(?:[.,]|$|\ according|\ based)
        | (\ from\ (?:shortest|smallest|lowest)\ to\ (?:longest|largest|highest))
        | (,?\ (?:rounded|round\ it)\ to\ (?:\w+\ decimal\ (?:places?|points?)|the\ nearest\ integer))
        | (\ \((?:regardless|ignoring|including|inclusive|exclusive|case[-\ ]insensitive|both|possibly|not|starting|always|of\ (?:length\ )?at\ (?:least|most))\b[^()]*\))
        | (,?\ (?:both\ )?(?:inclusive|exclusive))[.,]
        | (,?\ modulo\ [\d^+\ ]*\d)[.,]
        | (,?\ or\ (?:-1|None|0)\ if\ [^.,]+)\.
        | (\ as\ an?\ (?:string|tuple|integer|float))(?:\.|$)
        | \w(,\ (?:smaller|less|greater|larger)\ than\ \w+)(?:\.|$)
        | (,?\ (?:ignoring|regardless\ of|excluding|preserving|without\ changing)\ [^.,()]+)\.
        | (,?\ (?:where\ each\ \w+|which|that)\ (?:consists?\ of|contains?)\ only\ [^.,()]+)[.,]
        | (,?\ (?:starting|that\ starts)\ (?:from|with|at)\ (?:\d|zero)(?:\ [a-z]+)?)\.
        | (,?\ separated\ by\ (?:a\ |single\ )?(?:spaces?|commas?)(?:\ or\ (?:spaces|commas))?)\.
        | (,?\ respectively|\ in\ the\ same\ form(?:at)?|,\ (?:both|all)\ \w+\ consist\ of\ [^.]+\ only|,\ and\ all\ [^.,()]+)(?:\.|$)
        "
    );
    stated_once(prompt, clause).iter().map(|span| removal(prompt, span.clone(), span)).collect()
}

/// Adjectives that describe what is given or returned. Without one that picks among the items, as in "count the positive
/// numbers", the task would be another and no less precise.
fn qualifiers(prompt: &Prompt<'_>) -> Vec<Change> {
    let qualifier = pattern!(
        r"(?x) \b(?: (?:[Gg]iven|takes|accepts)\ (?:(?:an?|two|three|the)\ )?(?:[\w-]+\ of\ (?:\w\ )?)? | [Rr]eturns?\ | [Aa]n?\ | (?:any|two|three|\d)\ | (?:will|must|should)\ be\ )
          ((?:non-?negative|positive|non-?empty|non-zero|sorted|lowercase|uppercase|strictly|[01]-indexed|space[-\ ](?:separated|delimited))\ )[a-z]
          | \b(?:two|three)\ (distinct\ )[a-z]"
    );
    let mut changes = Vec::new();
    for span in stated_once(prompt, qualifier) {
        let rest = &prompt.text[span.end..];
        let is_the_question = pattern!(r"\b(is|has|contains) an? $").is_match(&prompt.text[..span.start]);
        if is_the_question || pattern!(r"^(and|or|in|by|if|then|from|to|order)\b").is_match(rest) {
            continue;
        }
        let change = removal(prompt, span.clone(), &span);
        changes.push(match article_before(prompt.text, span.start) {
            Some(start) if !prompt.text[start..span.start - 1].eq_ignore_ascii_case(article_for(rest)) => Change {
                span: start..span.end,
                after: format!("{} ", cased_like(&prompt.text[start..], article_for(rest))),
                ..change
            },
            _ => change,
        });
    }
    changes
}
