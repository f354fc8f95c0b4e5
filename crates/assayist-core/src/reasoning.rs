//! Tells a model's reasoning from its answer, so that drafts of code are never graded.
//!
//! Reasoning runs from an opening marker to its closing one, or to the end of a reply that was cut off. Some chat
//! templates write the opening marker themselves, so a closing marker alone ends reasoning too. A marker that a
//! program or a sentence only quotes is text.

use std::ops::Range;

use crate::Reply;

/// The names of tags that hold reasoning. A vendor's name may be joined on, as in `<seed:think>`.
const TAG_NAMES: [&str; 8] =
    ["think", "thinking", "thought", "thoughts", "reason", "reasoning", "scratchpad", "analysis"];
const TAG_BRACKETS: [(&str, &str); 3] = [("<|", "|>"), ("<", ">"), ("◁", "▷")];
const MARKER_STARTS: [char; 3] = ['<', '[', '◁'];
/// No tag is longer, which bounds the search for its end.
const LONGEST_TAG: usize = 32;

/// Opening and closing markers that are not a tag and its end tag.
const MARKERS: [(&str, &str); 12] = [
    ("[think]", "[/think]"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|channel|>final"),    // gpt-oss
    ("<|channel>thought", "<channel|>"),            // Gemma 4
    ("<unused94>", "<unused95>"),                   // MedGemma
    ("<|begin_of_thought|>", "<|end_of_thought|>"), // OpenThoughts
    ("<|START_THINKING|>", "<|END_THINKING|>"),     // Command
    ("<|inner_prefix|>", "<|inner_suffix|>"),       // Apertus
    ("<|im_start|>think", "<|im_start|>answer"),    // s1
    ("<|think|>", "<|content|>"),                   // Solar
    ("<start_working_out>", "<end_working_out>"),   // Unsloth's recipes
    ("<details type=\"reasoning\"", "</details>"),  // Open WebUI's exports
];

/// Markers in plain words, which count only at the very start of a reply.
const PHRASES: [(&str, &str); 5] = [
    ("Here is my thought process:", "Here is my response:"), // Granite
    ("Here are my reasoning steps:", "[BEGIN FINAL RESPONSE]"), // Apriel
    ("Thinking...\n", "...done thinking."),                  // Ollama's command line
    ("## Thinking\n", "## Final Response"),                  // HuatuoGPT
    ("analysis", STRIPPED_FINAL),                            // gpt-oss, decoded without its special tokens
];
const STRIPPED_FINAL: &str = "assistantfinal";

/// A reply in stretches, without the markers between them.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Channels<'a> {
    pub reasoning: Vec<&'a str>,
    /// The whole reply if it has no reasoning; otherwise the stretches around it that are not blank.
    pub answer: Vec<&'a str>,
}

impl<'a> Channels<'a> {
    pub fn of(reply: &'a str) -> Self {
        let mut channels = Self::default();
        let mut rest = reply;
        while let Some(section) = next_section(rest, channels.reasoning.is_empty()) {
            channels.answer.push(section.before);
            channels.reasoning.push(section.reasoning);
            rest = section.after;
        }
        channels.answer.push(rest);
        if !channels.reasoning.is_empty() {
            channels.answer.retain(|stretch| !stretch.trim().is_empty());
        }
        channels
    }
}

impl Reply {
    /// Moves reasoning from the text to its own field.
    pub fn separate_reasoning(&mut self) {
        let Channels { reasoning, answer } = Channels::of(&self.text);
        if reasoning.is_empty() {
            return;
        }
        // llama-server can send it in both places.
        if self.reasoning.is_empty() {
            self.reasoning = reasoning.join("\n").trim().to_owned();
        }
        self.text = answer.join("\n").trim_start_matches(['\r', '\n']).to_owned();
    }
}

/// The answer as one stretch of `reply`: where reasoning interrupts it, the last with a fence, or else the longest.
pub fn without_reasoning(reply: &str) -> &str {
    let answer = Channels::of(reply).answer;
    let fenced = answer.iter().rfind(|stretch| stretch.contains("```"));
    fenced.or(answer.iter().max_by_key(|stretch| stretch.len())).copied().unwrap_or(&reply[reply.len()..])
}

struct Section<'a> {
    before: &'a str,
    reasoning: &'a str,
    after: &'a str,
}

impl<'a> Section<'a> {
    /// The reasoning that starts at `opener`. A model that forgets its own closing marker may write another.
    fn opened(text: &'a str, opener: Range<usize>, own_closer: &str) -> Self {
        let inside = &text[opener.end..];
        let own = inside.match_indices(own_closer).map(|(at, _)| at..at + own_closer.len());
        // After a nested opening marker, another kind of closing one is its partner.
        let starts = inside.match_indices(MARKER_STARTS).map(|(at, _)| at);
        let others = starts
            .take_while(|at| self::opener(&inside[*at..]).is_none())
            .filter_map(|at| Some(at..at + closer(&inside[at..])?));
        let end = own.chain(others).find(|end| !is_between_quotes(inside, end));
        let end = end.unwrap_or(inside.len()..inside.len());
        Self { before: &text[..opener.start], reasoning: &inside[..end.start], after: after_header(&inside[end.end..]) }
    }
}

/// gpt-oss names its final channel and perhaps a format, and only then starts the message.
fn after_header(text: &str) -> &str {
    let is_header = text.starts_with("<|message|>") || text.trim_start_matches(' ').starts_with("<|constrain|>");
    is_header.then(|| text.split_once("<|message|>")).flatten().map_or(text, |(_, message)| message)
}

fn next_section(text: &str, is_first: bool) -> Option<Section<'_>> {
    let start = text.len() - text.trim_start().len();
    let is_opened_by = |(open, close): &&(&str, &str)| opens_with_phrase(&text[start..], open, close);
    if is_first && let Some((open, close)) = PHRASES.iter().find(is_opened_by) {
        return Some(Section::opened(text, start..start + open.len(), close));
    }
    let (mut line_start, mut in_fence, mut in_string) = (0, false, false);
    // Once code or prose has shown an opening marker, the closing one that follows is its partner.
    let mut may_be_open = is_first;
    // Between fences `#` starts a heading, but in a reply without any it may start a comment.
    let mut has_fences = false;
    for line in text.split_inclusive('\n') {
        let stripped_final = line.find(STRIPPED_FINAL);
        for at in line.match_indices(MARKER_STARTS).map(|(at, _)| at).chain(stripped_final) {
            let (before, rest) = line.split_at(at);
            let span = |length: usize| line_start + at..line_start + at + length;
            if let Some((length, closer)) = opener(rest) {
                let is_outside_code = if in_fence { before == "```" } else { !in_string };
                if is_outside_code && opens_here(line, at..at + length) {
                    return Some(Section::opened(text, span(length), &closer));
                }
                may_be_open &= is_between_quotes(line, &(at..at + length));
            } else if let Some(length) = closer(rest).filter(|_| may_be_open)
                && closes_here(line, at..at + length, in_fence)
                && ((has_fences && !in_fence) || !is_comment(before))
            {
                let span = span(length);
                return Some(Section {
                    before: "",
                    reasoning: &text[..span.start],
                    after: after_header(&text[span.end..]),
                });
            }
        }
        in_fence ^= !in_string && line.matches("```").count() % 2 == 1;
        has_fences |= in_fence;
        in_string ^= toggles_long_string(line);
        line_start += line.len();
    }
    None
}

fn opens_with_phrase(text: &str, open: &str, close: &str) -> bool {
    let Some(rest) = text.strip_prefix(open) else { return false };
    if close != STRIPPED_FINAL {
        // A heading alone can be part of an answer.
        return !open.starts_with('#') || rest.contains(close);
    }
    // `analysisWe need` starts a sentence, and `analysisCache = {}` a program.
    let after_word = rest.trim_start_matches(|c: char| c.is_alphabetic() || c == '\'');
    let is_sentence = after_word.strip_prefix([' ', ',', ':']).is_some_and(|next| !next.trim_start().starts_with('='));
    rest.starts_with(char::is_uppercase) && is_sentence
}

/// The length of the opening marker that `text` starts with, and its closing marker.
fn opener(text: &str) -> Option<(usize, String)> {
    if let Some((open, close)) = MARKERS.iter().find(|(open, _)| text.starts_with(open)) {
        return Some((open.len(), (*close).to_owned()));
    }
    let (left, name, right) = tag(text).filter(|(_, name, _)| is_reasoning_name(name))?;
    Some((left.len() + name.len() + right.len(), format!("{left}/{name}{right}")))
}

/// The length of the closing marker that `text` starts with, if it can end reasoning that the prompt opened.
fn closer(text: &str) -> Option<usize> {
    let markers = MARKERS.iter().map(|(_, close)| *close).filter(|close| *close != "</details>");
    if let Some(close) = markers.chain([STRIPPED_FINAL, "[BEGIN FINAL RESPONSE]"]).find(|close| text.starts_with(close))
    {
        return Some(close.len());
    }
    let (left, name, right) = tag(text)?;
    is_reasoning_name(name.strip_prefix('/')?).then_some(left.len() + name.len() + right.len())
}

fn tag(text: &str) -> Option<(&'static str, &str, &'static str)> {
    let text = &text[..text.floor_char_boundary(LONGEST_TAG)];
    TAG_BRACKETS.iter().find_map(|(left, right)| Some((*left, text.strip_prefix(left)?.split_once(right)?.0, *right)))
}

fn is_reasoning_name(name: &str) -> bool {
    let is_known = |word: &str| TAG_NAMES.iter().any(|known| known.eq_ignore_ascii_case(word));
    name.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c)) && name.split([':', '_', '-']).any(is_known)
}

/// Reasoning opens at the start of a line, after a role's header or a fence, or at the end of a sentence.
fn opens_here(line: &str, marker: Range<usize>) -> bool {
    let before = line[..marker.start].trim_end();
    let follows_markup = ["assistant", "|>", "｜>", "<s>", "```"].iter().any(|end| before.ends_with(end));
    let follows_sentence = before.ends_with(['.', '!', ':']) && !is_comment(before);
    (before.is_empty() || follows_markup || follows_sentence) && !is_quoted(line, marker)
}

fn closes_here(line: &str, marker: Range<usize>, in_fence: bool) -> bool {
    let (before, after) = (&line[..marker.start], &line[marker.end..]);
    if before.is_empty() {
        return true;
    }
    let ends_line = after.trim_start().is_empty() || after.starts_with("```");
    let is_word_of_sentence = before.ends_with(' ') && after.starts_with([' ', ',', '.']);
    let is_placed = if in_fence { ends_line || before.ends_with("```") } else { ends_line || !is_word_of_sentence };
    is_placed && !is_quoted(line, marker)
}

/// How far around a marker its line is read, so that time stays linear.
const NEARBY_BYTES: usize = 200;

fn last_bytes(text: &str) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(NEARBY_BYTES))..]
}

fn is_comment(before: &str) -> bool {
    ["# ", "// "].iter().any(|start| last_bytes(before).contains(start))
}

fn is_between_quotes(text: &str, marker: &Range<usize>) -> bool {
    let (before, after) = (&text[..marker.start], &text[marker.end..]);
    let is_around = |quote: &char| before.ends_with(*quote) && after.starts_with(*quote);
    ['"', '\'', '`'].iter().any(is_around) && !before.ends_with("```")
}

/// Whether `marker` stands in a string or a span of code that opens and closes in `line`.
pub fn is_quoted(line: &str, marker: Range<usize>) -> bool {
    let (before, after) = (last_bytes(&line[..marker.start]).replace("```", ""), &line[marker.end..]);
    let after = &after[..after.floor_char_boundary(NEARBY_BYTES)];
    let mut open = None;
    let mut word = String::new();
    let mut characters = before.chars();
    while let Some(character) = characters.next() {
        // An apostrophe follows a word, but so does the quote of a string such as `r'a'`.
        let is_apostrophe = character == '\'' && !matches!(word.as_str(), "" | "r" | "f" | "b" | "rf" | "fr" | "rb");
        match (open, character) {
            (Some(_), '\\') => drop(characters.next()),
            (Some(quote), _) if quote == character => open = None,
            (None, '"' | '\'' | '`') if !is_apostrophe => open = Some(character),
            _ => {}
        }
        if character.is_alphanumeric() { word.push(character) } else { word.clear() }
    }
    open.is_some_and(|quote| after.contains(quote))
}

/// Whether `line` opens or closes a string in triple quotes.
pub fn toggles_long_string(line: &str) -> bool {
    (line.matches("\"\"\"").count() + line.matches("'''").count()) % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(reply: &str) -> String {
        Channels::of(reply).answer.concat().trim().to_owned()
    }

    #[test]
    fn each_family_of_markers_is_read_with_and_without_its_opener() {
        let tags = [
            ("<think>", "</think>"),
            ("<Thinking>", "</Thinking>"),
            ("<acme:think>", "</acme:think>"),
            ("<longcat_think>", "</longcat_think>"),
            ("◁think▷", "◁/think▷"),
            ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
            ("analysisWe try ", STRIPPED_FINAL),
        ];
        for (open, close) in tags.into_iter().chain(MARKERS).chain(PHRASES.into_iter().take(3)) {
            assert_eq!(answer(&format!("{open}\n```\ndraft\n```\nLet's see.{close}final")), "final", "{open}");
            assert_eq!(answer(&format!("{open}\n```\ndraft\n```\nBut")), "", "{open}");
        }
        for (_, close) in tags {
            assert_eq!(answer(&format!("It's\n```\ndraft\n```\nNo.{close}final")), "final", "{close}");
        }
    }

    #[test]
    fn reasoning_can_interrupt_the_answer() {
        let reply = "Sure.\n<think>a</think>```\nkept\n```\n<think>\n```\ndraft\n```\n</think>Done.\n<think>cut";
        assert_eq!(answer(reply), "Sure.\n```\nkept\n```\nDone.");
        assert_eq!(without_reasoning(reply), "```\nkept\n```\n");
        assert_eq!(answer("<think><analysis>a</analysis> cut draft"), "");
        assert_eq!(answer("<THINK>draft</thinking>final"), "final");
        assert_eq!(answer("```\ndraft\n```\n# Done.</think>final"), "final");
        assert_eq!(answer("<think>I end with `</think>`, so draft</think>final"), "final");
    }

    #[test]
    fn a_marker_that_is_only_mentioned_is_text() {
        for reply in [
            "text.split('</think>')",
            "re.sub(r'.*</think>\\s*', '', text)",
            "s = '''<think>\n</think>\n'''",
            "```js\nconst s = `\n<think>\n</think>\n`;\n```",
            "```python\nx = 1  # drop up to </think>\n```",
            "It drops all up to </think> and goes on.",
            "The <think> tag is dropped.",
            "analysisCache = {}\n",
            "## Thinking\nIt is a sum.",
            "Vec<Thought> all;",
        ] {
            assert_eq!(Channels::of(reply), Channels { reasoning: vec![], answer: vec![reply] });
        }
    }
}
