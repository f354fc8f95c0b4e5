//! The templates that turn a task's statement into a request.

use anyhow::{Result, ensure};
use assayist_core::{Message, Role, Style, Task};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In a template, `{prompt}` is the task's statement and `{language}` its language.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// A system message for every subject.
    pub system: Option<String>,
    /// For tasks that ask for a function.
    pub function: String,
    /// For tasks that ask for a program that reads standard input.
    pub stdin: String,
}

impl Default for Prompts {
    fn default() -> Self {
        Self {
            system: None,
            function: "Write this in {language}. Reply with the complete code in one code block.\n\n{prompt}"
                .to_owned(),
            stdin: "Write a {language} program that reads standard input and prints the answer. \
                    Reply with the complete code in one code block.\n\n{prompt}"
                .to_owned(),
        }
    }
}

impl Prompts {
    pub(super) fn check(&self) -> Result<()> {
        for (name, template) in [("function", &self.function), ("stdin", &self.stdin)] {
            ensure!(template.contains("{prompt}"), "the template `prompts.{name}` must contain {{prompt}}");
        }
        Ok(())
    }

    /// The conversation that puts `statement`, which is the task's or a variant of it, to a chat model.
    pub fn messages(&self, task: &Task, statement: &str) -> Vec<Message> {
        let template = match task.style {
            Style::Function => &self.function,
            Style::Stdin => &self.stdin,
            Style::Open | Style::Repository => "{prompt}",
        };
        // The statement goes in last, so that braces in it stay text.
        self.conversation(template.replace("{language}", &task.language.to_string()).replace("{prompt}", statement))
    }

    /// A user's message, after the system message if there is one.
    pub fn conversation(&self, text: String) -> Vec<Message> {
        let system = self.system.iter().map(|system| Message::new(Role::System, system));
        system.chain([Message::new(Role::User, text)]).collect()
    }
}
