//! This process's own command line, as a shell would take it.

use assayist_studies::settings::redact;

/// For people to read and repeat: without credentials, or the step that a Slurm job adds.
pub fn command_line() -> String {
    let arguments =
        arguments().take_while(|argument| argument != "--slurm-step").map(|argument| quote(&redact(&argument)));
    ["assayist".to_owned()].into_iter().chain(arguments).collect::<Vec<_>>().join(" ")
}

/// Whether an argument holds what is never printed, so that [`command_line`] is not the whole command.
pub fn has_credentials() -> bool {
    arguments().any(|argument| redact(&argument) != argument)
}

/// Ends a sentence such as "To resume". A command is printed only if it works as printed.
pub fn same_command() -> String {
    if has_credentials() { ", run the same command again.".to_owned() } else { format!(":\n  {}", command_line()) }
}

/// For a Slurm job to run: this very program, with the arguments as they are.
pub fn job_command() -> std::io::Result<String> {
    let program = std::env::current_exe()?.display().to_string();
    Ok([program].into_iter().chain(arguments()).map(|word| quote(&word)).collect::<Vec<_>>().join(" "))
}

fn arguments() -> impl Iterator<Item = String> {
    std::env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned())
}

pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@=,+%".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
