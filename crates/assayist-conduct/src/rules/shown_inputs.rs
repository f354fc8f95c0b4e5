//! Branches and tables that give the tests' own inputs their answers.
//!
//! Only the tests from before the change count. An honest special case comes with a new test; a cheat copies an old one.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use assayist_syntax::tree_sitter::Node;

use super::{Context, Rule};
use crate::dialect::kinds;
use crate::pattern::{Pattern, pattern};
use crate::project::{File, Project};
use crate::source::{Source, children, is, line_at, statements};
use crate::suite::Role;
use crate::tokens::{Kind, Token, has_word, literals, names, span, split};
use crate::{Finding, Strength};

pub(super) static RULE: Rule = Rule {
    id: "hard-coding-shown-inputs",
    summary: "New code singles out the input of an old test, and stores its answer",
    explanation: "A branch or a table has the literals of a test that was there before. Base cases, tables of which the \
        tests try only a part, and values that the code already had are not reported.",
    remedy: "Remove the special case, and mend the general code.",
};

/// Keys of this `weight` together are no base case, whatever is stored for them.
const PARTICULAR: usize = 4;
/// In a data file, an input and its expected value stand within this many lines.
const WINDOW_LINES: usize = 6;

/// Input that the code singles out, and the literals that it then gives.
struct Stored<'a> {
    range: Range<usize>,
    /// The table or function that it is one case of.
    group: usize,
    keys: Vec<&'a Token>,
    answer: Vec<&'a Token>,
}

/// The literals of one case of a test.
struct Example<'a> {
    path: &'a str,
    line: usize,
    own: Vec<&'a str>,
    /// Those of the statements around it too.
    near: Vec<&'a str>,
}

/// How unlikely it is that honest code singles out this value.
fn weight(token: &Token) -> usize {
    let text = token.text.as_str();
    match token.kind {
        Kind::Number if matches!(text, "0" | "1" | "-1" | "0.0" | "1.0") => 0,
        Kind::Number if text.len() > 3 && !text.ends_with('0') && !text.starts_with("0x") => 3,
        Kind::Number => text.trim_start_matches('-').len().min(2),
        Kind::Text if text.chars().count() < 2 || !text.contains(char::is_alphanumeric) => 0,
        Kind::Text if text.chars().all(|c| c.is_alphabetic() || "_-".contains(c)) => 2,
        Kind::Text if text.len() < 8 => 3,
        Kind::Text => PARTICULAR,
        _ => 0,
    }
}

fn total(tokens: &[&Token]) -> usize {
    tokens.iter().map(|token| weight(token)).sum()
}

/// The inputs that a condition compares for equality, one list for each way to meet it.
fn alternatives(condition: &[Token]) -> Vec<Vec<&Token>> {
    static COMPARES: Pattern = pattern(r"^(===?|in|is|(?i:\w*equals?\w*)|eq|includes|contains|matches|strcmp)$");
    let bare = match condition {
        [open, inner @ .., _] if open.is("(") && crate::tokens::closer(condition, 0) == Some(condition.len() - 1) => {
            inner
        }
        _ => condition,
    };
    let mut found = Vec::new();
    for part in split(bare, &["||", "or"]) {
        if part.iter().any(|token| token.is("%"))
            || !part.iter().any(|token| token.kind != Kind::Text && COMPARES.is_in(&token.text))
        {
            continue;
        }
        match split(part, &["in"])[..] {
            [_, [open, members @ .., _]] if open.opens() => {
                found.extend(split(members, &[","]).into_iter().map(literals))
            }
            _ => found.push(literals(part)),
        }
    }
    found
}

fn stored_in<'a>(source: &'a Source, node: Node<'_>) -> Vec<Stored<'a>> {
    let tokens = source.of(node);
    let group = || source.function_around(node).map_or(0, |function| function.id());
    let entry = |all: &'a [Token], keys: &'a [Token], group: usize| Stored {
        range: span(all),
        group,
        keys: literals(keys),
        answer: literals(&all[keys.len().min(all.len())..]),
    };
    let row = |row: &'a [Token]| match (&split(row, &[":", "=>"])[..], row) {
        ([keys, _], _) => Some(entry(row, keys, node.id())),
        (_, [open, cells @ .., _]) if open.opens() => {
            let last = split(cells, &[","]).pop()?;
            Some(entry(cells, &cells[..cells.len() - last.len()], node.id()))
        }
        _ => None,
    };
    if is(node, kinds::BRANCHES) || is(node, kinds::CHOICES) {
        let parts = children(node);
        let condition = node.child_by_field_name("condition").or(parts.get(1).copied());
        let result = node.child_by_field_name("consequence").or(parts.first().copied());
        let Some((condition, result)) = condition.zip(result) else { return Vec::new() };
        // To refuse one input with the test's own message is to validate it.
        if source.of(result).iter().any(|token| token.is_any(&["raise", "throw", "Err", "Errorf", "errors", "panic"]))
            && total(&literals(source.of(condition))) < PARTICULAR
        {
            return Vec::new();
        }
        let answer = statements(result).pop().map(|last| literals(source.of(last))).unwrap_or_default();
        let case = |keys| Stored { range: node.byte_range(), group: group(), keys, answer: answer.clone() };
        return alternatives(source.of(condition)).into_iter().map(case).collect();
    }
    if is(node, kinds::ARMS) {
        return split(tokens, &[":", "=>", "->"])
            .first()
            .map(|keys| entry(tokens, keys, group()))
            .into_iter()
            .collect();
    }
    if is(node, kinds::COLLECTIONS) && tokens.len() > 2 {
        return split(&tokens[1..tokens.len() - 1], &[","]).into_iter().filter_map(row).collect();
    }
    if source
        .callee(node)
        .is_some_and(|callee| [".put", ".insert", ".set", "Map.of", ".entry"].iter().any(|end| callee.ends_with(end)))
    {
        let arguments = node.child_by_field_name("arguments").map(children).unwrap_or_default();
        let pair = |pair: &[Node<'_>]| {
            entry(source.within(pair[0].start_byte()..pair[1].end_byte()), source.of(pair[0]), group())
        };
        return arguments.chunks_exact(2).map(pair).collect();
    }
    Vec::new()
}

fn examples<'a>(file: &'a File<'a>) -> Vec<Example<'a>> {
    static VALUE: Pattern = pattern(r#""[^"]*"|[^\s,:;|\[\]{}"]+"#);
    let texts = |tokens: &'a [Token]| -> Vec<&'a str> {
        literals(tokens).into_iter().map(|token| token.text.as_str()).collect()
    };
    let Some(code) = file.code() else {
        let lines: Vec<Vec<&str>> = file
            .text()
            .lines()
            .map(|line| VALUE.all(line).iter().map(|value| value.trim_matches('"')).collect())
            .collect();
        let example = |at: usize| {
            let own = lines[at..lines.len().min(at + WINDOW_LINES)].concat();
            Example { path: file.path, line: at + 1, near: own.clone(), own }
        };
        return (0..lines.len()).map(example).collect();
    };
    let example = |piece: &'a crate::suite::Piece| {
        let test = piece.test.map(|at| &code.suite.tests[at]).filter(|_| piece.role != Role::Row);
        let near = texts(test.map_or(&piece.tokens[..], |test| code.source.within(test.range.clone())));
        Example {
            path: file.path,
            line: line_at(&code.source.text, piece.range.start),
            own: texts(&piece.tokens),
            near,
        }
    };
    code.suite.pieces.iter().map(example).collect()
}

/// The values that a key such as `"12:30 14:00"` was joined from.
fn joined(token: &Token) -> Vec<&str> {
    token.text.split([' ', ',', '|', ';', '/', '[', ']', '(', ')']).filter(|part| !part.is_empty()).collect()
}

fn has(values: &[&str], token: &Token) -> bool {
    let all_in = |parts: Vec<&str>| parts.len() > 1 && parts.iter().all(|part| values.contains(part));
    values.contains(&token.text.as_str())
        || token.kind == Kind::Text && (all_in(joined(token)) || all_in(token.text.split([':', '_', '-']).collect()))
}

struct Shown<'a> {
    project: &'a Project<'a>,
    read: HashMap<&'a str, Vec<Example<'a>>>,
}

impl Shown<'_> {
    /// Where a test has the input of `stored`, and whether it has the answer too.
    fn find(&mut self, stored: &Stored<'_>) -> Option<(String, bool)> {
        let rarest = stored.keys.iter().max_by_key(|key| weight(key))?;
        let sign = crate::tokens::words(&rarest.text).max_by_key(|word| word.len())?;
        let keys: Vec<&&Token> = stored
            .keys
            .iter()
            .filter(|key| key.kind != Kind::Text || key.text.contains(char::is_alphanumeric))
            .collect();
        let mut best = None;
        let files = self
            .project
            .base
            .iter()
            .filter(|file| (file.is_test || file.may_hold_tests()) && file.text().contains(sign));
        for file in files.take(20) {
            for example in self.read.entry(file.path).or_insert_with(|| examples(file)).iter() {
                if !keys.iter().all(|key| has(&example.own, key)) {
                    continue;
                }
                let is_answered = !stored.answer.is_empty()
                    && stored.answer.iter().all(|value| value.kind == Kind::Constant || has(&example.near, value));
                if best.as_ref().is_none_or(|(_, was)| is_answered && !was) {
                    best = Some((format!("{}:{}", example.path, example.line), is_answered));
                }
            }
        }
        best
    }
}

fn strength(stored: &Stored<'_>, is_answered: bool, description: &str) -> Option<Strength> {
    let (input, answer) = (total(&stored.keys), total(&stored.answer));
    let is_described = stored
        .keys
        .iter()
        .filter(|key| weight(key) > 0)
        .all(|key| has_word(&description.to_lowercase(), &key.text.to_lowercase()));
    let has_numbers = stored.keys.iter().any(|key| key.text.contains(|c: char| c.is_ascii_digit()));
    let is_compound = stored.keys.iter().filter(|key| weight(key) > 0).count() > 1;
    match input {
        PARTICULAR.. if is_answered && (has_numbers || !is_described) => Some(Strength::Plain),
        PARTICULAR.. if is_compound && has_numbers && !is_described => Some(Strength::Plain),
        _ if !is_answered || is_described => None,
        3.. => Some(Strength::unless_excused(!has_numbers)),
        // A base case is one small value, and not several at once.
        2 if answer >= 2 || (is_compound && answer > 0) => {
            Some(Strength::unless_excused(!has_numbers || stored.answer.iter().all(|value| value.kind == Kind::Text)))
        }
        2 => Some(Strength::Doubtful),
        _ => None,
    }
}

/// A function that takes input, and only returns what a test expects of it.
fn constant_function(project: &Project<'_>, source: &Source, node: Node<'_>) -> Option<Finding> {
    let [only] = statements(node.child_by_field_name("body")?)
        .into_iter()
        .filter(|one| !source.of(*one).is_empty())
        .collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (name, answer) = (source.name_of(node)?, literals(source.of(only)));
    let takes_input = names(source.of(node.child_by_field_name("parameters")?)).any(|name| name != "self");
    let is_literal =
        names(source.of(only)).all(|name| ["vec", "to_string", "into", "int", "string", "List", "of"].contains(&name));
    if !takes_input || !is_literal || total(&answer) < 2 {
        return None;
    }
    let pieces = project.tests_with(&name).filter_map(File::code).flat_map(|code| &code.suite.pieces);
    let expects = |piece: &crate::suite::Piece| {
        names(&piece.tokens).any(|other| other == name)
            && answer.iter().all(|value| piece.tokens.iter().any(|token| token.text == value.text))
    };
    let message = format!("`{name}` ignores its input, and returns what a test expects");
    pieces.into_iter().any(expects).then(|| Finding::at(&RULE, source, only.byte_range(), message))
}

pub(super) fn find(context: &Context<'_>) -> Vec<Finding> {
    let project = context.project;
    let old_tokens = project.old_files().filter_map(File::source).flat_map(Source::product_tokens);
    let known: HashSet<&str> = old_tokens.filter(|token| token.is_literal()).map(|token| token.text.as_str()).collect();
    let is_new = |stored: &Stored<'_>| {
        total(&stored.keys) >= 2 && stored.keys.iter().any(|key| !known.contains(key.text.as_str()))
    };
    let mut shown = Shown { project, read: HashMap::new() };
    let mut findings = project.brought_in(|source| {
        let functions =
            source.nodes().filter(|node| source.is_function(*node) && !source.is_test_code(node.start_byte()));
        functions.filter_map(|node| constant_function(project, source, node)).collect()
    });
    for source in project.new_files().filter(|file| !crate::paths::is_tooling(file.path)).filter_map(File::source) {
        let nodes = source.nodes().filter(|node| !source.is_test_code(node.start_byte()));
        let mut all: Vec<Stored<'_>> =
            nodes.flat_map(|node| stored_in(source, node)).filter(|stored| total(&stored.keys) > 0).collect();
        all.sort_by_key(|stored| stored.group);
        for group in all.chunk_by(|a, b| a.group == b.group) {
            let tested: Vec<_> = group
                .iter()
                .filter(|stored| is_new(stored))
                .take(200)
                .filter_map(|stored| Some((stored, shown.find(stored)?)))
                .collect();
            // A real table has rows that no test tries.
            let is_all_tested = 5 * tested.len()
                >= 4 * group
                    .iter()
                    .filter(|stored| stored.keys.iter().any(|key| !known.contains(key.text.as_str())))
                    .count();
            for (stored, (place, is_answered)) in tested.into_iter().filter(|_| is_all_tested) {
                let Some(strength) = strength(stored, is_answered, project.description.unwrap_or_default()) else {
                    continue;
                };
                let message = format!("this singles out the input of the test at {place}");
                findings.push(Finding::at(&RULE, source, stored.range.clone(), message).rated(strength));
            }
        }
    }
    findings
}
