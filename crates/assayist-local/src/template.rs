//! A model's chat template, rendered as `transformers` renders it.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail};
use assayist_core::{Message, Role};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, Error, ErrorKind};
use regex::Regex;
use serde_json::{Value, json};

use crate::folder::{CHAT_TEMPLATE, SPECIAL_TOKENS, TOKENIZER_CONFIG, read_optional_json};

const NAME: &str = "chat template";

pub struct ChatTemplate {
    environment: Environment<'static>,
    /// `bos_token` and the like.
    special_tokens: BTreeMap<&'static str, String>,
}

/// Where a message's text stands in a rendered prompt.
#[derive(Debug, PartialEq)]
pub struct Placement {
    pub in_prompt: Range<usize>,
    /// How many bytes the template trimmed from the message's start.
    pub trimmed: usize,
}

impl ChatTemplate {
    /// `None` for a model that has none.
    pub fn read(folder: &Path) -> Result<Option<Self>> {
        let settings = read_optional_json(&folder.join(TOKENIZER_CONFIG))?;
        let path = folder.join(CHAT_TEMPLATE);
        let source = if path.exists() {
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?
        } else {
            match &settings["chat_template"] {
                Value::Null => return Ok(None),
                Value::String(source) => source.clone(),
                several => default_of(several).context("none of the model's chat templates is named `default`")?,
            }
        };
        let older_settings = read_optional_json(&folder.join(SPECIAL_TOKENS))?;
        let special_tokens = ["bos_token", "eos_token", "pad_token", "unk_token"].into_iter().filter_map(|name| {
            let tokens = [&settings[name], &older_settings[name]];
            let text = tokens.into_iter().find_map(|token| token.as_str().or(token["content"].as_str()))?;
            Some((name, text.to_owned()))
        });
        let template = Self::new(source, special_tokens.collect());
        template.map(Some).with_context(|| format!("cannot read the chat template in {}", folder.display()))
    }

    pub fn new(source: String, special_tokens: BTreeMap<&'static str, String>) -> Result<Self> {
        // `strftime_now` stays undefined: templates then use a fixed date, and a prompt is the same on every day.
        let mut environment = Environment::new();
        environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", |message: String| -> Result<String, Error> {
            Err(Error::new(ErrorKind::InvalidOperation, message))
        });
        // This block marks the assistant's tokens for training, and renders its body unchanged.
        let tag = |name| Regex::new(&format!(r"(\{{%[-+]?\s*){name}(\s*[-+]?%\}})"));
        let source = tag("generation")?.replace_all(&source, "${1}if true${2}");
        let source = tag("endgeneration")?.replace_all(&source, "${1}endif${2}").into_owned();
        environment.add_template_owned(NAME, source)?;
        Ok(Self { environment, special_tokens })
    }

    pub fn eos_token(&self) -> Option<&str> {
        self.special_tokens.get("eos_token").map(String::as_str)
    }

    /// The conversation, up to where the assistant's reply begins.
    pub fn render(&self, messages: &[Message]) -> Result<String> {
        let mut variables = json!({"messages": messages, "add_generation_prompt": true, "tools": null});
        for (name, text) in &self.special_tokens {
            variables[name] = json!(text);
        }
        self.environment.get_template(NAME)?.render(Serde(&variables)).context("the chat template refused the messages")
    }

    /// Finds the last user message in `prompt`, which is `messages` rendered.
    pub fn place_user_message(&self, messages: &[Message], prompt: &str) -> Result<Placement> {
        // A search for the text itself could hit the system prompt or an earlier turn.
        const MARK: &str = "\u{f8ff}message\u{f8ff}";
        let index = messages.iter().rposition(|message| message.role == Role::User).context("no user message")?;
        let mut marked = messages.to_vec();
        marked[index].content = MARK.into();
        let marked = self.render(&marked)?;
        let content = messages[index].content.as_str();
        if let Some((before, after)) = marked.split_once(MARK)
            && let Some(shown) = prompt.strip_prefix(before).and_then(|rest| rest.strip_suffix(after))
            && let Some(trimmed) = content.find(shown)
        {
            return Ok(Placement { in_prompt: before.len()..before.len() + shown.len(), trimmed });
        }
        bail!("the chat template rewrites the user's message, so its tokens cannot be placed")
    }
}

fn default_of(templates: &Value) -> Option<String> {
    let default = templates.as_array()?.iter().find(|template| template["name"] == "default")?;
    default["template"].as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(source: &str, messages: &[Message]) -> Result<Placement> {
        let template = ChatTemplate::new(source.into(), BTreeMap::new())?;
        template.place_user_message(messages, &template.render(messages)?)
    }

    #[test]
    fn the_last_user_message_is_found_among_equal_texts() {
        let messages = [Role::System, Role::User, Role::Assistant, Role::User].map(|role| Message::new(role, " hi "));
        let placement = place("{% for m in messages %}[{{ m.content.strip() }}]{% endfor %}hi", &messages).unwrap();
        assert_eq!(placement, Placement { in_prompt: 13..15, trimmed: 1 });
    }

    #[test]
    fn a_generation_block_renders_its_body_and_controls_white_space() {
        let source = "a {%- generation -%} {{ messages[0].content }} {%endgeneration%}\n generation";
        let template = ChatTemplate::new(source.into(), BTreeMap::new()).unwrap();
        assert_eq!(template.render(&[Message::new(Role::User, "b")]).unwrap(), "ab  generation");
    }

    #[test]
    fn a_rewritten_message_is_not_placed_by_guess() {
        let source = "{{ messages[0].content | replace('i', 'o') }}";
        assert!(place(source, &[Message::new(Role::User, "hi")]).unwrap_err().to_string().contains("rewrites"));
    }

    #[test]
    fn a_templates_own_complaint_reaches_the_user() {
        let error = place("{{ raise_exception('roles must alternate') }}", &[]).unwrap_err();
        assert!(format!("{error:#}").contains("roles must alternate"));
    }
}
