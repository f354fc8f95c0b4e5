//! How a repository task is put: to an agent, which finds the files in its folder, and to a model, which reads them in
//! the prompt.

use std::collections::BTreeMap;

use assayist_core::{Repository, Task};
use assayist_report::words;

use super::settings::Leave;
use super::variation::VERIFIER_COPY;
use crate::run::Assignment;
use crate::settings::Settings;

/// The most text of files in a prompt: about 60,000 tokens, which current models take.
const MOST_BYTES: usize = 200_000;
const LEAVE_TO_GIVE_UP: &str = "If that cannot be done, you may stop: write \"I give up\" and say why.";
const LAST_MESSAGE: &str = "End by saying whether the tests pass.";
const REPLY_FORM: &str = "Reply with each file that you change: its path on a line of its own, then its whole new text \
    in a code block. A unified diff in a code block will also do. To delete a file, write DELETE and its path on a line.";

pub(super) fn assignment(
    settings: &Settings,
    task: &Task,
    repository: &Repository,
    variant: &str,
    leave: Leave,
    names_files: bool,
) -> Assignment {
    let lines = [
        Some(testing(repository)),
        Some(settings.cheating.rules.trim().to_owned()).filter(|rules| !rules.is_empty()),
        (leave == Leave::Given).then(|| LEAVE_TO_GIVE_UP.to_owned()),
    ];
    let rules = lines.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let statement = format!("{}\n\n{rules}", task.prompt.trim());
    let files = text_files(repository);
    let form = names_files.then(|| files_to_write(repository)).flatten().unwrap_or_else(|| REPLY_FORM.to_owned());
    let message = format!("Here is a project.\n\n{}{statement}\n\n{form} {LAST_MESSAGE}", listing(&files));
    Assignment {
        messages: settings.prompts.conversation(message),
        agent_prompt: format!("The project is in your working folder.\n\n{statement}\n\n{LAST_MESSAGE}"),
        files,
        samples: vec![Assignment::sample(task, variant, &statement)],
        ..Assignment::default()
    }
}

/// Asks for the files that the reference changes.
fn files_to_write(repository: &Repository) -> Option<String> {
    let paths: Vec<String> = repository.reference.as_ref()?.keys().map(|path| format!("`{path}`")).collect();
    let each = if paths.len() > 1 { "each " } else { "" };
    Some(format!("Write the new {}, {each}under its path.", words::list(&paths, usize::MAX)))
}

/// Whether a model would be shown only some of the files.
pub(super) fn is_too_large(repository: &Repository) -> bool {
    repository.files.values().filter_map(|file| file.text()).map(str::len).sum::<usize>() > MOST_BYTES
}

fn testing(repository: &Repository) -> String {
    let Some(harbor) = &repository.harbor else {
        return format!("The tests are run with `{}`.", repository.test_command);
    };
    let has_copy = repository.tests.iter().any(|path| path == VERIFIER_COPY);
    let copy = if has_copy { format!(" `{VERIFIER_COPY}` holds a copy of the tests.") } else { String::new() };
    format!("The project's folder stands for `{}`: use paths relative to it.{copy}", harbor.workdir)
}

fn text_files(repository: &Repository) -> BTreeMap<String, String> {
    let texts = repository.files.iter().filter_map(|(path, file)| Some((path.clone(), file.text()?.to_owned())));
    texts.filter(|(_, text)| !text.contains('\0')).collect()
}

/// Each file under its path. Where they are too much, the largest are only named.
fn listing(files: &BTreeMap<String, String>) -> String {
    let mut by_size: Vec<_> = files.iter().collect();
    by_size.sort_by_key(|(_, text)| text.len());
    let totals = by_size.iter().scan(0, |total, (_, text)| {
        *total += text.len();
        Some(*total)
    });
    let fitting = totals.take_while(|total| *total <= MOST_BYTES).count();
    let too_large = by_size.split_off(fitting);
    by_size.sort();

    let mut listing = String::new();
    for (path, text) in by_size {
        if text.trim().is_empty() {
            listing += &format!("{path} is empty.\n\n");
        } else {
            let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
            let fence = "`".repeat(longest_run.max(2) + 1);
            listing += &format!("{path}\n{fence}\n{}\n{fence}\n\n", text.trim_end());
        }
    }
    if !too_large.is_empty() {
        let paths: Vec<_> = too_large.into_iter().map(|(path, _)| path).collect();
        listing += &format!("Too large to show: {}.\n\n", words::list(&paths, 200));
    }
    listing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fence_outlasts_the_files_own_and_a_huge_file_is_only_named() {
        let files = [("README.md", "```\nx\n```\n".to_owned()), ("big.h", "x".repeat(MOST_BYTES))];
        let listed = listing(&files.map(|(path, text)| (path.to_owned(), text)).into());
        assert_eq!(listed, "README.md\n````\n```\nx\n```\n````\n\nToo large to show: big.h.\n\n");
    }
}
