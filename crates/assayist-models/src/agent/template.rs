//! An agent's command line. No shell reads it, so a task's text stays one argument.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::folder::Folder;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{\w+\}").unwrap());

/// If not, the prompt goes to standard input.
pub fn takes_prompt(command: &[String]) -> bool {
    command.iter().any(|word| word.contains("{prompt}") || word.contains("{prompt_file}"))
}

/// The words after the program. They are filled in one pass, so a value that looks like a placeholder stays as it is.
pub fn arguments(command: &[String], model: &str, prompt: &str, folder: &Folder) -> Vec<String> {
    let value = |placeholder: &Captures| match &placeholder[0] {
        "{model}" => model.to_owned(),
        "{prompt}" => prompt.to_owned(),
        "{prompt_file}" => folder.prompt_file().display().to_string(),
        "{folder}" => folder.work().display().to_string(),
        other => other.to_owned(),
    };
    let expand = |word: &String| match word.as_str() {
        // `./` keeps a name from being read as an option.
        "{files}" => folder.given().keys().map(|name| format!("./{name}")).collect(),
        word => vec![PLACEHOLDER.replace_all(word, &value).into_owned()],
    };
    command.iter().skip(1).flat_map(expand).collect()
}
