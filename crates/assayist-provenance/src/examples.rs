//! The examples that a solution's author could see, from a statement in any of the usual forms: calls with their
//! results (doctests, assertions, arrows) and labelled blocks of input and output.

use std::sync::LazyLock;

use regex::Regex;

use crate::comments::pattern;
use crate::literal::Literal;

/// Further examples of a statement are not read.
const MOST_EXAMPLES: usize = 200;

/// One call or one run, as the scalars in it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Shown {
    pub input: Vec<String>,
    /// `None` where no result is shown.
    pub output: Option<Vec<String>>,
    /// The output has several lines, which may answer several cases in the input.
    pub has_many_answers: bool,
    /// The lengths and sums of the input's lists and texts.
    measures: Vec<String>,
    /// The input without its separators.
    packed: String,
}

/// Words and numbers, in which a literal, a call, JSON and standard input can be compared.
pub(crate) fn tokens(text: &str) -> Vec<String> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"-?[0-9]+(?:\.[0-9]+)?|[A-Za-z]+"));
    let plain = |token: &str| match token.contains('.') {
        true => token.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false if token == "None" => "null".to_owned(),
        false => token.to_ascii_lowercase(),
    };
    TOKEN.find_iter(&text.replace("\\n", " ")).map(|token| plain(token.as_str())).collect()
}

pub(crate) fn tokens_of(literal: &Literal) -> Vec<String> {
    tokens(&literal.to_string())
}

pub(crate) fn has_run(tokens: &[String], run: &[String]) -> bool {
    !run.is_empty() && tokens.windows(run.len()).any(|window| window == run)
}

/// Whether `tokens` hold each of `wanted` as often, in any order.
pub(crate) fn has_all(tokens: &[String], wanted: &[String]) -> bool {
    let count = |among: &[String], one| among.iter().filter(|token| *token == one).count();
    !wanted.is_empty()
        && wanted.len() <= tokens.len()
        && wanted.iter().all(|one| count(wanted, one) <= count(tokens, one))
}

fn packed(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !",'\"".contains(*c)).collect::<String>().to_lowercase()
}

impl Shown {
    /// `input` is a call such as `add(1, 2)`, a JSON array of arguments, or standard input.
    pub fn new(input: &str, output: Option<&str>) -> Self {
        static GROUP: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\[[^\[\]]*\]|"[^"]*"|'[^']*'"#));
        // `nums = [1, 2], k = 3` has no more in it than `[1, 2], 3`.
        static LABEL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|,)[ ]*[A-Za-z_][A-Za-z_0-9]* ?= ?"));
        let is_name = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_');
        let call =
            input.trim().strip_suffix(')').and_then(|call| call.split_once('(')).filter(|(name, _)| is_name(name));
        let input = LABEL.replace_all(call.map_or(input, |(_, arguments)| arguments), "$1");
        let mut measures = Vec::new();
        for group in GROUP.find_iter(&input).map(|group| group.as_str()) {
            let items = tokens(group);
            let length = if group.starts_with('[') { items.len() } else { group.chars().count() - 2 };
            let sum = items.iter().filter_map(|item| item.parse::<i64>().ok()).fold(0, i64::saturating_add);
            measures.extend([length.to_string(), sum.to_string()]);
        }
        Self {
            input: tokens(&input),
            output: output.map(tokens),
            has_many_answers: call.is_none() && output.is_some_and(|output| output.trim().contains('\n')),
            measures,
            packed: packed(&input),
        }
    }

    /// The examples in a statement, a docstring or a comment about the function `name`.
    pub fn all_in(text: &str, name: &str) -> Vec<Self> {
        Self::calls_in(text, name).chain(Self::blocks_in(text)).take(MOST_EXAMPLES).collect()
    }

    fn calls_in(text: &str, name: &str) -> impl Iterator<Item = Self> {
        static LINK: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^[ \t;#/*`]*(?:=+>?|-+>|➞|→|,|:|\)\.to[A-Za-z]+\(|(?:should )?returns?:?|is\b)[ \t]*")
        });
        let starts = text.match_indices(name).filter(move |_| !name.is_empty());
        starts.filter_map(move |(at, _)| {
            let rest = text[at + name.len()..].strip_prefix('(').filter(|_| !text[..at].ends_with("def "))?;
            let mut lines = rest.lines();
            let line = lines.next()?;
            let end = closing_bracket(line)?;
            let after = &line[end + 1..];
            let output = match LINK.find(after) {
                Some(link) => Some(&after[link.end()..]),
                None if after.trim().is_empty() => lines.next().filter(|next| !next.contains(name)),
                None => None,
            };
            let output = output.map(|output| output.split(" #").next().unwrap_or(output).trim());
            Some(Self::new(&line[..end], output.filter(|output| !output.is_empty())))
        })
    }

    /// `Input` and `Output`, perhaps with `Sample` or a number, each before its data. A blank line ends an output.
    fn blocks_in(text: &str) -> impl Iterator<Item = Self> {
        static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
            let label =
                |word| format!(r"^[ \t#*/-]*(?:(?:sample|example) )?{word}s?(?: ?#?[0-9]+)?[*-]*(?::[*]*|[ \t\r]*$)");
            pattern(&format!("(?im)(?<input>{})|{}", label("input"), label("output")))
        });
        let labels: Vec<_> =
            BLOCK.captures_iter(text).filter_map(|one| Some((one.name("input").is_some(), one.get(0)?))).collect();
        (1..labels.len()).filter_map(move |index| {
            let ((true, input), (false, output)) = (labels[index - 1], labels[index]) else { return None };
            let end = labels.get(index + 1).map_or(text.len(), |(_, next)| next.start());
            let is_data = |line: &&str| !line.trim().is_empty() && !line.trim().starts_with("```");
            let lines = text[output.end()..end].lines().skip_while(|line| !is_data(line)).take_while(is_data);
            let lines: Vec<&str> = lines.take_while(|line| !line.trim_start().starts_with("Explanation")).collect();
            let data: Vec<&str> = text[input.end()..output.start()].lines().filter(is_data).collect();
            // The same labels head the sections that describe the formats.
            let is_prose =
                data.first()?.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)).count() > 4;
            (!is_prose).then(|| Self::new(&data.join("\n"), Some(&lines.join("\n"))))
        })
    }

    /// Whether `keys` are the whole of this input, in any order.
    pub fn is(&self, keys: &[String]) -> bool {
        keys.len() == self.input.len() && has_all(&self.input, keys)
    }

    /// Whether `key` is this input, a part of it, or a view of it: sorted, measured or run together.
    pub fn shows(&self, key: &Literal) -> bool {
        let (run, text) = (tokens_of(key), packed(&key.to_string()));
        match key {
            _ if has_run(&self.input, &run) || (!text.is_empty() && text == self.packed) => true,
            Literal::List(_) => has_all(&self.input, &run),
            Literal::Number(number) => self.measures.contains(number),
            _ => run.is_empty() && text.len() > 2 && self.packed.contains(&text),
        }
    }

    /// Whether `answer` is this output, or the answer to one of its cases.
    pub fn gives(&self, answer: &[String]) -> bool {
        self.output
            .as_ref()
            .is_some_and(|output| output == answer || (self.has_many_answers && has_run(output, answer)))
    }
}

/// Where the bracket that was opened just before `line` closes.
fn closing_bracket(line: &str) -> Option<usize> {
    let (mut depth, mut quote) = (1, None);
    line.find(|c| {
        match (quote, c) {
            (None, '"' | '\'') => quote = Some(c),
            (None, _) => depth += i32::from(c == '(') - i32::from(c == ')'),
            (Some(open), _) => quote = Some(open).filter(|open| *open != c),
        }
        depth == 0
    })
}

/// The part of a statement before its examples.
pub(crate) fn rules_of(statement: &str) -> &str {
    static EXAMPLES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?im-u)^[ \t/*#-]*(?:for )?(?:examples?\b|sample input|>>>|assert )"));
    &statement[..EXAMPLES.find(statement).map_or(statement.len(), |found| found.start())]
}
