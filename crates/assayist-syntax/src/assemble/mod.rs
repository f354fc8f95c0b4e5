//! Turns a sample into the program to grade. No test is ever consulted.

mod compat;
mod demos;
mod entry;
mod inherit;
mod reply;
mod stub;
mod unfenced;

use assayist_core::{Compat, Language, Style, Submission, Task};

use entry::Wanted;
pub use entry::entry_point_of;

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
}

/// The program that `source` amounts to, or `None` if it has no code. `seen_prompt` is what the model saw, where that
/// differs from the task's prompt.
pub fn assemble(
    task: &Task,
    seen_prompt: Option<&str>,
    source: Source<'_>,
    compat: Option<Compat>,
) -> Option<Submission> {
    let (Source::Solution(text) | Source::Completion(text) | Source::Response(text)) = source;
    if text.trim().is_empty() {
        return None;
    }
    let seen = seen_prompt.filter(|seen| *seen != task.prompt && *seen != task.stub);
    let wanted = Wanted::new(task, seen);
    if let Some(peer) = compat {
        return compat::assemble(&wanted, source, peer);
    }
    let code = match source {
        Source::Solution(code) => code.to_owned(),
        Source::Completion(completion) => stub::complete(&wanted, completion),
        Source::Response(reply) => return reply::extract(&wanted, reply),
    };
    let entry_point = match wanted.name() {
        _ if task.style != Style::Function => None,
        Some(name) if wanted.is_name_certain() && plainly_defines(task.language, &code, name) => Some(name.to_owned()),
        name => wanted.choose_in_answer(&code, &Outline::of(task.language, &code)).or(name).map(str::to_owned),
    };
    Some(Submission { code, entry_point, ..Submission::default() })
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
