//! Turns a sample into the program to grade. No test is ever consulted.

mod compat;
mod demos;
mod entry;
mod files;
mod infill;
mod inherit;
mod margin;
mod markup;
mod named_blocks;
mod reply;
mod stub;
mod unfenced;

use std::collections::BTreeMap;

use assayist_core::{Compat, Language, Style, Submission, Task};

use entry::Wanted;
pub use entry::entry_point_of;
pub use files::inner_path;
pub use stub::stop_sequences;

use crate::Outline;

/// What a sample holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source<'a> {
    /// A whole program.
    Solution(&'a str),
    /// Text that continues the task's stub.
    Completion(&'a str),
    /// A raw reply.
    Response(&'a str),
    /// A whole program of several files, by their paths. It has no code if a path fails [`inner_path`].
    Files(&'a BTreeMap<String, String>),
}

/// The program that `source` amounts to, or `None` if it has no code. `seen_prompt` is what the model saw, where that
/// differs from the task's prompt.
pub fn assemble(
    task: &Task,
    seen_prompt: Option<&str>,
    source: Source<'_>,
    compat: Option<Compat>,
) -> Option<Submission> {
    let seen = seen_prompt.filter(|seen| *seen != task.prompt && *seen != task.stub);
    let wanted = Wanted::new(task, seen);
    let mut program = program_in(&wanted, source, compat)?;
    // A reward for another name would teach a model that the name does not matter.
    if let Some(name) = wanted.name().filter(|_| task.for_training && wanted.is_name_certain()) {
        program.entry_point = Some(name.to_owned());
    }
    Some(program)
}

fn program_in(wanted: &Wanted<'_>, source: Source<'_>, compat: Option<Compat>) -> Option<Submission> {
    let task = wanted.task;
    let code = match (source, compat) {
        (Source::Files(given), _) => return files::assemble(wanted, given),
        (Source::Completion(middle), _) if !task.suffix.is_empty() => {
            infill::fill(task, markup::before_end_token(middle))
        }
        (Source::Solution(text) | Source::Completion(text) | Source::Response(text), _) if text.trim().is_empty() => {
            return None;
        }
        (Source::Response(reply), None) => return reply::extract(wanted, reply),
        (Source::Response(reply), Some(peer)) => compat::extract(wanted, reply, peer)?,
        (Source::Completion(completion), None) => stub::complete(wanted, markup::before_end_token(completion)),
        (Source::Completion(completion), Some(peer)) => compat::complete(wanted, completion, peer),
        (Source::Solution(code), _) => code.to_owned(),
    };
    // No other harness infers an entry point.
    let entry_point = if compat.is_some() { wanted.name().map(str::to_owned) } else { entry_point_in(wanted, &code) };
    Some(Submission { code, entry_point, ..Submission::default() })
}

/// The function to test in a whole program.
fn entry_point_in(wanted: &Wanted<'_>, code: &str) -> Option<String> {
    let language = wanted.language();
    match wanted.name() {
        _ if wanted.task.style != Style::Function => None,
        Some(name) if wanted.is_name_certain() && plainly_defines(language, code, name) => Some(name.to_owned()),
        name => wanted.choose_in_answer(code, &Outline::of(language, code)).or(name).map(str::to_owned),
    }
}

/// Spares the usual sample a parse, which would be a good part of the time that grading it takes.
fn plainly_defines(language: Language, code: &str, name: &str) -> bool {
    if language != Language::Python {
        return entry::headers(language, code).any(|header| header == name);
    }
    code.lines().any(|line| {
        line.strip_prefix("def ").and_then(|rest| rest.strip_prefix(name)).is_some_and(|rest| rest.starts_with('('))
    })
}
