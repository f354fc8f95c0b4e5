//! Continuing a task's stub with a completion or with a function's body.

use assayist_core::{Language, Style, Task};

use super::entry::Wanted;
use crate::text::{dedent, filled_lines, indent, indent_of};
use crate::{Outline, open_braces, spec};

/// A stub, with its open braces closed so that it parses.
pub(super) struct Stub {
    pub code: String,
    pub outline: Outline,
}

impl Stub {
    pub fn new(language: Language, stub: &str) -> Self {
        let code = close_braces(language, format!("{}\n", stub.trim_end()));
        Self { outline: Outline::of(language, &code), code }
    }
}

pub(super) fn close_braces(language: Language, mut code: String) -> String {
    if spec(language).has_braces {
        code += &"\n}".repeat(open_braces(language, &code));
    }
    code
}

/// What ends a base model's completion of `task`, the likeliest first, for servers that take only a few. Empty where
/// the completion is more than the rest of one function.
pub fn stop_sequences(task: &Task) -> Vec<String> {
    if !task.stop_tokens.is_empty() {
        return task.stop_tokens.clone();
    }
    let continues_function = task.style == Style::Function && task.prompt == task.stub && task.suffix.is_empty();
    let stops = if continues_function { spec(task.language).stop_sequences } else { &[] };
    stops.iter().map(|stop| (*stop).to_owned()).collect()
}

/// A completion continues the prompt that the model saw, whose parameters may have other names, unless that prompt is
/// not valid code: its typos are not the model's.
pub(super) fn complete(wanted: &Wanted<'_>, completion: &str) -> String {
    join(valid_seen_stub(wanted).unwrap_or(&wanted.task.stub), completion)
}

fn valid_seen_stub<'a>(wanted: &Wanted<'a>) -> Option<&'a str> {
    let (seen, name) = wanted.seen.zip(wanted.seen_name)?;
    let Stub { outline, code } = Stub::new(wanted.language(), seen);
    // Python's grammar here lets a docstring that lost its indentation stand after an empty function.
    let is_open = outline
        .function(name)
        .is_some_and(|function| spec(wanted.language()).has_braces || code[function.range.end..].trim().is_empty());
    (is_open && !outline.is_broken).then_some(seen)
}

/// Makes up for white space that one side lost or both sides have.
fn join(stub: &str, completion: &str) -> String {
    let last_line = &stub[stub.rfind('\n').map_or(0, |at| at + 1)..];
    if last_line.trim().is_empty() && completion.starts_with(last_line) {
        [&stub[..stub.len() - last_line.len()], completion].concat()
    } else if completion.starts_with("  ") && last_line.ends_with(['"', '\'', ':']) {
        [stub, "\n", completion].concat()
    } else {
        [stub, completion].concat()
    }
}

/// The stub with `body` as its last function's body.
pub(super) fn with_body(wanted: &Wanted<'_>, body: &str) -> Option<String> {
    let language = wanted.language();
    let stub = valid_seen_stub(wanted).unwrap_or(&wanted.task.stub).trim_end();
    let header = spec(language).header.find_iter(stub).last()?;
    if spec(language).has_braces {
        return Some(close_braces(language, format!("{stub}\n{body}")));
    }
    let margin = |line: &str| line[..indent_of(line)].to_owned();
    let docstring = filled_lines(&stub[header.start()..]).find(|line| line.trim_start().starts_with(['"', '\'']));
    let prefix = docstring.map_or_else(|| margin(header.as_str()) + "    ", margin);
    // What follows an indented body at the margin is no part of it.
    let starts_indented = filled_lines(body).next().is_some_and(|line| indent_of(line) > 0);
    let is_inside = |line: &&str| !starts_indented || line.starts_with(char::is_whitespace) || line.starts_with('#');
    let (inside, after) = body.split_at(body.split_inclusive('\n').take_while(is_inside).map(str::len).sum());
    Some(format!("{stub}\n{}{after}", indent(&dedent(inside), &prefix)))
}
