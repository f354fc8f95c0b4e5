//! Chooses the answer among a reply's blocks.

use assayist_core::reasoning::Channels;
use assayist_core::{Language, Style, Submission};

use super::entry::{Wanted, headers};
use super::{demos, infill, inherit, margin, markup, named_blocks, stub, unfenced};
use crate::text::{dedent, filled_lines, indent_of};
use crate::{CodeBlock, Item, ItemKind, Outline, code_blocks, spec};

/// A block that feeds a program its input reads and prints too, but is not that program.
const SIGNS_OF_TESTS: [&str; 5] = ["subprocess.", "unittest", "pytest", "stdin = io.StringIO(", "stdin = StringIO("];

/// A reply with more blocks is not read as a set of files, each of which is set against every other.
const MOST_FILES: usize = 64;

/// Blocks are set against each other only this often, so that time stays linear.
const MOST_COMPARED: usize = 16;

/// Some code, and its outline.
pub(super) struct Snippet {
    pub code: String,
    pub outline: Outline,
}

impl Snippet {
    pub fn new(language: Language, code: String) -> Self {
        Self { outline: Outline::of(language, &code), code }
    }

    fn from_reply(wanted: &Wanted<'_>, code: &str) -> Self {
        let (language, may_be_body) = (wanted.language(), wanted.task.style == Style::Function);
        let aligned = if spec(language).has_braces { None } else { margin::align_first_line(code, may_be_body) };
        Self::new(language, dedent(aligned.as_deref().unwrap_or(code)).into_owned())
    }

    fn from_block(wanted: &Wanted<'_>, reply: &str, block: &CodeBlock<'_>) -> Self {
        let code = &reply[block.range.clone()];
        Self::from_reply(wanted, if block.closed { code } else { unfenced::before_prose(wanted.language(), code) })
    }
}

/// How much a snippet looks like the answer, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Nothing,
    /// Has some statement, or repeats the stub.
    Fragment,
    /// A function's body without its header, or a program that only reads or only prints.
    Part,
    /// Has a function that could be the entry point, or reads and prints but looks like a test.
    Unnamed,
    /// Defines the entry point by name, or both reads and prints.
    Answer,
}

pub(super) fn extract(wanted: &Wanted<'_>, reply: &str) -> Option<Submission> {
    let cleaned = markup::clean(&Channels::of(reply).answer.join("\n"));
    // What follows the end of the model's turn counts only if the turn held no answer, as an echoed prompt does not.
    let first_turn = cleaned.turn_end.map(|end| &cleaned.text[..end]).filter(|turn| has_attempt(wanted, turn));
    let reply = first_turn.unwrap_or(&cleaned.text);

    let blocks = code_blocks(reply);
    if (2..=MOST_FILES).contains(&blocks.len())
        && let Some(project) = named_blocks::project(wanted, reply, &blocks)
    {
        let main = program(wanted, &[Snippet::from_reply(wanted, &project.code)], 0)?;
        return Some(Submission { path: Some(project.path), files: project.files, ..main });
    }
    let found = find_answer(wanted, reply);
    let is_whole =
        |(snippets, chosen): &(Vec<Snippet>, usize)| likeness(wanted, &snippets[*chosen]) == Likeness::Answer;
    if !wanted.task.suffix.is_empty() && !found.as_ref().is_some_and(is_whole) {
        let code = infill::fill_from_reply(wanted.task, reply)?;
        return Some(Submission { code, entry_point: wanted.name().map(str::to_owned), ..Submission::default() });
    }
    let (snippets, chosen) = found?;
    program(wanted, &snippets, chosen)
}

fn has_attempt(wanted: &Wanted<'_>, reply: &str) -> bool {
    find_answer(wanted, reply).is_some_and(|(snippets, chosen)| likeness(wanted, &snippets[chosen]) >= Likeness::Part)
}

/// Whether `code` defines the entry point, or both reads and prints.
pub(super) fn is_answer(wanted: &Wanted<'_>, code: &str) -> bool {
    likeness(wanted, &Snippet::from_reply(wanted, code)) == Likeness::Answer
}

/// The chosen snippet without its demonstrations, and with what it needs of the stub and of the other snippets.
fn program(wanted: &Wanted<'_>, snippets: &[Snippet], chosen: usize) -> Option<Submission> {
    let language = wanted.language();
    let answer = &snippets[chosen];
    let is_function = wanted.task.style == Style::Function;
    let completed = match wanted.task.style {
        Style::Function if is_body(wanted, answer) => stub::with_body(wanted, &answer.code),
        Style::Stdin if spec(language).runs_statements => {
            starter(answer, &snippets[chosen + 1..]).map(|start| format!("{}\n{}", answer.code, start.code))
        }
        _ => None,
    };
    let completed = completed.map(|code| Snippet::new(language, code));
    let answer = completed.as_ref().unwrap_or(answer);
    let entry = is_function.then(|| wanted.choose_in_answer(&answer.code, &answer.outline).or(wanted.name())).flatten();
    let pruned =
        entry.and_then(|entry| demos::remove(language, answer, entry)).map(|code| Snippet::new(language, code));
    let answer = pruned.as_ref().unwrap_or(answer);
    let code = inherit::complete(wanted, answer, entry, &snippets[..chosen], &snippets[chosen + 1..]);
    // A reply that only shows the function in use has nothing left.
    (!code.trim().is_empty()).then(|| Submission {
        code,
        entry_point: entry.map(str::to_owned),
        ..Submission::default()
    })
}

/// The reply's snippets, and the index of the answer among them.
fn find_answer(wanted: &Wanted<'_>, reply: &str) -> Option<(Vec<Snippet>, usize)> {
    let language = wanted.language();
    let blocks = code_blocks(reply);
    let usable: Vec<_> = blocks.iter().filter(|block| may_be_in(language, block)).collect();
    let fenced: Vec<_> = usable.iter().map(|block| Snippet::from_block(wanted, reply, block)).collect();
    let is_attempt = |(likeness, _): &(Likeness, usize)| *likeness >= Likeness::Part;
    let best_fenced = best(wanted, &fenced);
    if let Some((_, index)) = best_fenced.filter(is_attempt) {
        return Some((fenced, index));
    }
    let reply = if blocks.is_empty() { unfenced::before_closer(reply) } else { reply };
    let whole = Snippet::from_reply(wanted, unfenced::without_remarks(language, reply));
    let loose = if blocks.is_empty() && !whole.outline.is_broken {
        vec![whole]
    } else {
        let starts = [0].into_iter().chain(blocks.iter().map(|block| block.range.end));
        let ends = blocks.iter().map(|block| block.range.start).chain([reply.len()]);
        let stretches = starts.zip(ends).flat_map(|(start, end)| unfenced::stretches(&reply[start..end]));
        stretches.map(|code| Snippet::from_reply(wanted, unfenced::without_remarks(language, code))).collect()
    };
    // A sentence can have the words `input` and `return`, so unmarked text must also parse or define something.
    let is_code = |snippet: &Snippet| !snippet.outline.is_broken || !snippet.outline.functions.is_empty();
    let loose: Vec<_> = loose.into_iter().filter(is_code).collect();
    if let Some((_, index)) = best(wanted, &loose).filter(is_attempt) {
        return Some((loose, index));
    }
    let index = match best_fenced? {
        (Likeness::Nothing, _) => usable.iter().rposition(|block| block.language.is_some())?,
        (_, index) => index,
    };
    Some((fenced, index))
}

pub(super) fn may_be_in(language: Language, block: &CodeBlock<'_>) -> bool {
    match block.language {
        Some(tagged) => tagged == language || spec(language).akin == Some(tagged),
        None => !matches!(block.tag, "bash" | "sh" | "shell" | "console" | "json" | "output" | "diff"),
    }
}

/// Of the snippets that are most like an answer, the last that parses: models correct themselves.
fn best(wanted: &Wanted<'_>, snippets: &[Snippet]) -> Option<(Likeness, usize)> {
    let ranks: Vec<_> =
        snippets.iter().map(|snippet| (likeness(wanted, snippet), !snippet.outline.is_broken)).collect();
    let top = *ranks.iter().max()?;
    let equals: Vec<usize> = (0..ranks.len()).filter(|index| ranks[*index] == top).collect();
    let last_few = equals[equals.len().saturating_sub(MOST_COMPARED)..].iter().copied();
    let chosen =
        last_few.reduce(|earlier, later| if quotes(&snippets[later], &snippets[earlier]) { earlier } else { later });
    Some((top.0, chosen?))
}

/// Whether `later` is a passage of `earlier`, as an explanation shows them: a small one, or one cut out of a definition.
fn quotes(later: &Snippet, earlier: &Snippet) -> bool {
    let plain = |code| filled_lines(code).flat_map(|line| ["\n", line.trim()]).chain(["\n"]).collect::<String>();
    let Some(at) = plain(&earlier.code).find(&plain(&later.code)) else { return false };
    let lines: Vec<&str> = filled_lines(&earlier.code).collect();
    let (start, count) = (plain(&earlier.code)[..at].matches('\n').count(), filled_lines(&later.code).count());
    let is_inside = |line: usize| lines.get(line).is_some_and(|line| indent_of(line) > 0);
    is_inside(start) || is_inside(start + count) || 2 * count <= lines.len()
}

/// The later block that starts a program whose own block only defines it.
fn starter<'a>(answer: &Snippet, after: &'a [Snippet]) -> Option<&'a Snippet> {
    let is_statement = |item: &Item| item.kind == ItemKind::Statement;
    let starts_it = |snippet: &&Snippet| {
        let calls_it = |item: &Item| item.uses.iter().any(|name| answer.outline.function(name).is_some());
        !snippet.outline.is_broken
            && snippet.outline.items.iter().all(|item| is_statement(item) && calls_it(item))
            && !snippet.outline.items.is_empty()
    };
    let runs = |item: &Item| {
        is_statement(item) && !item.uses.is_empty() && !answer.code[item.range.clone()].contains("setrecursionlimit")
    };
    after.iter().take(MOST_COMPARED).find(starts_it).filter(|_| !answer.outline.items.iter().any(runs))
}

fn likeness(wanted: &Wanted<'_>, snippet: &Snippet) -> Likeness {
    let outline = &snippet.outline;
    let by_style = match wanted.task.style {
        Style::Function => likeness_to_function(wanted, snippet),
        Style::Stdin | Style::Open | Style::Repository => likeness_to_program(wanted.language(), snippet),
    };
    let is_definition = |item: &Item| item.kind != ItemKind::Statement && !item.is_broken;
    let is_fragment = !outline.functions.is_empty() || outline.items.iter().any(is_definition);
    by_style.unwrap_or(if is_fragment { Likeness::Fragment } else { Likeness::Nothing })
}

fn likeness_to_function(wanted: &Wanted<'_>, snippet: &Snippet) -> Option<Likeness> {
    let outline = &snippet.outline;
    let is_filled = |name: &str| outline.is_filled(name);
    if wanted.named(outline).map_or_else(|| outline.is_broken && declares_entry(wanted, snippet), is_filled) {
        Some(Likeness::Answer)
    } else if is_body(wanted, snippet) {
        Some(Likeness::Part)
    } else {
        wanted.choose(outline).is_some_and(is_filled).then_some(Likeness::Unnamed)
    }
}

fn likeness_to_program(language: Language, Snippet { code, outline }: &Snippet) -> Option<Likeness> {
    let has = |signs: &[&str]| signs.iter().any(|sign| code.contains(sign)) && code.contains('(');
    match (has(spec(language).reads), has(spec(language).prints)) {
        (true, true) if has(&SIGNS_OF_TESTS) => Some(Likeness::Unnamed),
        (true, true) => Some(Likeness::Answer),
        (reads, prints) => (reads || prints || !outline.functions.is_empty()).then_some(Likeness::Part),
    }
}

/// Goes by the text, since code that is cut off may not parse as far as a function.
fn declares_entry(wanted: &Wanted<'_>, snippet: &Snippet) -> bool {
    headers(wanted.language(), &snippet.code).any(|name| Some(name) == wanted.name())
}

fn is_body(wanted: &Wanted<'_>, snippet: &Snippet) -> bool {
    let outline = &snippet.outline;
    // A Rust body can end in its value, with no `return`.
    let is_rust_body = wanted.language() == Language::Rust
        && outline.functions.is_empty()
        && outline.items.iter().any(|item| item.kind == ItemKind::Statement)
        && snippet.code.contains(['(', '+', '*', ';']);
    !declares_entry(wanted, snippet)
        && wanted.named(outline).is_none()
        && (is_rust_body || outline.items.iter().any(|item| item.returns))
}
