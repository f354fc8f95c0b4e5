//! Takes away what a chat template, a tokenizer or Markdown left around a reply's code.
//!
//! Only what cannot be the program's own goes: a token in a string stays, and no syntax error is repaired.

use std::borrow::Cow;
use std::sync::LazyLock;

use assayist_core::reasoning::{is_quoted, toggles_long_string};
use regex::{Captures, Match, Regex};

use crate::spec::pattern;

/// The tags that prompts and models put around an answer.
const WRAPPERS: &str =
    "answer|Answer|ANSWER|final_answer|final_code|final|python|solution|SOLUTION|response|output|result";

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?x)
          <\|(?:im_start|start)\|>(?:assistant|user|system)
        | <\|[A-Za-z_/][A-Za-z0-9_:.-]{{1,40}}\|> | <｜[^｜\n]{{1,40}}｜> | \[\|[a-z]+\|\] | \[e~\[
        | </s> | <(?:[a-z]+:)?(?:eos|bos|pad|EOS|EOT|eot)> | <(?:start|end)_of_turn> | <[a-z]+\|> | <file_sep> | <fim_[a-z]+>
        | </(?:{WRAPPERS}|think|thinking)> | \[/(?:INST|ANSWER|SOLUTION)\] | \[END\ FINAL\ RESPONSE\]
        | (?:^|:)\ *(?:<(?:s|{WRAPPERS})> | \[(?:ANSWER|SOLUTION)\])
        | ^\ *\[BEGIN\]\ * | \[DONE\] | ^\[END\]\s*$
        | \x1b\[[0-9;]*m | [\u{{feff}}\u{{200b}}]"
    ))
});

/// The tokens after which a model that was not stopped invents the next turn.
static ENDS_TURN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)im_end|eot|eos|end.?of.?(?:text|turn|sentence)|<\|(?:end|return|user)\|>|</s>|<turn\|>|file_sep|\[DONE|\[e~",
    )
});

/// MBPP's few-shot prompts put the program in quotes, between `[BEGIN]` and `[DONE]`.
static QUOTED_PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?s)(?:\A|\[BEGIN\])\s*['"`]((?:def|class|import|from) .*?)['"`]\s*(?:\[DONE\]|\z)"#));

static HTML_BLOCK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^<pre[^>]*>\s*<code[^>]*>(.*?)</code>\s*</pre>"));

/// Quotes typed in the place of a fence's backticks.
static QUOTE_FENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms)^'''(python\r?\n.*?)^'''"));

/// The tokens in `line`, outside its strings. `[DONE]` is none where `DONE` is a name of the program's.
fn tokens(line: &str, done_is_name: bool) -> impl Iterator<Item = Match<'_>> {
    let is_index = move |token: &Match<'_>| done_is_name && token.as_str() == "[DONE]" && token.start() > 0;
    TOKEN.find_iter(line).filter(move |token| !is_index(token) && !is_quoted(line, token.range()))
}

fn done_is_name(text: &str) -> bool {
    text.matches("DONE").count() > text.matches("[DONE]").count()
}

/// A reply without its markup.
pub(super) struct Cleaned {
    pub text: String,
    /// Where a token ended the model's turn, if one did.
    pub turn_end: Option<usize>,
}

pub(super) fn clean(reply: &str) -> Cleaned {
    let reply = QUOTED_PROGRAM.replace(reply, "\n$1\n[DONE]\n");
    let reply = HTML_BLOCK.replace_all(&reply, html_as_fence);
    let reply = QUOTE_FENCE.replace_all(&reply, "```${1}```");
    let done_is_name = done_is_name(&reply);
    let mut cleaned = Cleaned { text: String::with_capacity(reply.len()), turn_end: None };
    let (mut in_fence, mut in_string, mut in_template, mut quote_depth) = (false, false, false, 0);
    for line in reply.split_inclusive('\n') {
        let (unquoted, depth) = without_quote_marks(line, if in_fence || in_string { quote_depth } else { usize::MAX });
        quote_depth = depth;
        if in_string || in_template {
            cleaned.text += unquoted;
        } else {
            cleaned.push_without_tokens(&with_plain_margin(unquoted), done_is_name);
        }
        if !in_string && unquoted.matches("```").count() % 2 == 1 {
            (in_fence, in_template) = (!in_fence, false);
        }
        in_string ^= toggles_long_string(unquoted);
        in_template ^= in_fence && !in_string && unquoted.replace("```", "").matches('`').count() % 2 == 1;
    }
    cleaned
}

impl Cleaned {
    fn push_without_tokens(&mut self, line: &str, done_is_name: bool) {
        let mut from = 0;
        for token in tokens(line, done_is_name) {
            self.text += &line[from..token.start()];
            from = token.end();
            if self.turn_end.is_none() && ENDS_TURN.is_match(token.as_str()) {
                self.turn_end = Some(self.text.len());
            }
            // A tag after a sentence starts the code.
            if token.as_str().starts_with(':') {
                self.text += ":\n";
            }
        }
        self.text += &line[from..];
    }
}

/// `completion` up to the token that ended it.
pub(super) fn before_end_token(completion: &str) -> &str {
    let done_is_name = done_is_name(completion);
    let (mut start, mut in_string) = (0, false);
    for line in completion.split_inclusive('\n') {
        if !in_string && let Some(end) = tokens(line, done_is_name).find(|token| ENDS_TURN.is_match(token.as_str())) {
            return &completion[..start + end.start()];
        }
        in_string ^= toggles_long_string(line);
        start += line.len();
    }
    completion
}

/// `line` without up to `most` marks of a Markdown quote, and how many it had.
fn without_quote_marks(line: &str, most: usize) -> (&str, usize) {
    let in_list_item = line.strip_prefix(['-', '*']).filter(|item| item.starts_with(" > ```"));
    let (mut rest, mut depth) = (in_list_item.unwrap_or(line), 0);
    // Python's prompt is no quote, and neither is an indented line that goes on with a comparison.
    let is_code = line.trim_start().starts_with(">>>") || (line.starts_with("    ") && !line.contains("```"));
    let most = if is_code && most == usize::MAX { 0 } else { most };
    while depth < most
        && let Some(inner) = rest.trim_start_matches(' ').strip_prefix('>')
    {
        (rest, depth) = (inner.strip_prefix(' ').unwrap_or(inner), depth + 1);
    }
    (rest, depth)
}

/// Web pages indent with spaces that do not break.
fn with_plain_margin(line: &str) -> Cow<'_, str> {
    let (margin, rest) = line.split_at(line.len() - line.trim_start_matches([' ', '\u{a0}']).len());
    if margin.is_ascii() { line.into() } else { (margin.replace('\u{a0}', " ") + rest).into() }
}

fn html_as_fence(block: &Captures<'_>) -> String {
    const ENTITIES: [(&str, &str); 6] =
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&#x27;", "'"), ("&amp;", "&")];
    let code = ENTITIES.iter().fold(block[1].to_owned(), |code, (entity, plain)| code.replace(entity, plain));
    format!("```\n{code}\n```\n")
}
