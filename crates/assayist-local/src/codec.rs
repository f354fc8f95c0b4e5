//! From a request to tokens, and from tokens to text.

use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Error, Result, ensure};
use assayist_core::Request;
use tokenizers::{Encoding, Tokenizer};

use crate::config::Config;
use crate::folder::TOKENIZER;
use crate::template::{ChatTemplate, Placement};

pub struct Codec {
    tokenizer: Tokenizer,
    template: Option<ChatTemplate>,
    end_tokens: Vec<u32>,
    context: usize,
    vocabulary: usize,
}

pub struct EncodedPrompt {
    pub text: String,
    encoding: Encoding,
}

impl EncodedPrompt {
    /// Never empty.
    pub fn tokens(&self) -> &[u32] {
        self.encoding.get_ids()
    }
}

impl Codec {
    /// With `completion`, a chat template is left unread.
    pub fn read(folder: &Path, config: &Config, completion: bool) -> Result<Self> {
        let path = folder.join(TOKENIZER);
        let tokenizer = Tokenizer::from_file(&path)
            .map_err(Error::msg)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Self::new(tokenizer, if completion { None } else { ChatTemplate::read(folder)? }, config)
    }

    pub fn new(mut tokenizer: Tokenizer, template: Option<ChatTemplate>, config: &Config) -> Result<Self> {
        // Some files keep the settings of the model's training, which would cut or pad prompts.
        tokenizer.with_padding(None).with_truncation(None).map_err(Error::msg)?;
        // A fine-tuned model's config often still names only its base model's end token.
        let end_of_turn = template.as_ref().and_then(|template| tokenizer.token_to_id(template.eos_token()?));
        let end_tokens = config.end_tokens.iter().copied().chain(end_of_turn).collect();
        Ok(Self { tokenizer, template, end_tokens, context: config.context, vocabulary: config.vocabulary })
    }

    /// Whether the model continues a request's `prefix`, for want of a chat template.
    pub fn continues_prefix(&self) -> bool {
        self.template.is_none()
    }

    pub fn is_end(&self, token: u32) -> bool {
        self.end_tokens.contains(&token)
    }

    pub fn encode(&self, request: &Request) -> Result<EncodedPrompt> {
        let text = match &self.template {
            Some(template) => template.render(&request.messages)?,
            None => request.prefix.clone().context(
                "the model has no chat template or is set to `completion`, and this request is not code to continue; \
                 use an instruction-tuned model",
            )?,
        };
        // A template writes its own start token.
        let encoding = self.tokenizer.encode(text.as_str(), self.template.is_none()).map_err(Error::msg)?;
        ensure!(!encoding.is_empty(), "the prompt is empty");
        ensure!(
            encoding.len() < self.context,
            "the prompt has {} tokens, and the model's context holds {} with the reply; use a model with a longer context",
            encoding.len(),
            self.context
        );
        ensure!(
            encoding.get_ids().iter().all(|&token| (token as usize) < self.vocabulary),
            "the tokenizer gave a token that the model lacks; {TOKENIZER} belongs to another model"
        );
        Ok(EncodedPrompt { text, encoding })
    }

    /// The text of `tokens[start..]`.
    pub fn decode(&self, tokens: &[u32], start: usize) -> Result<String> {
        let decode = |tokens| self.tokenizer.decode(tokens, true).map_err(Error::msg);
        if self.continues_prefix() {
            // SentencePiece drops a text's first space, which here is indentation, so the prompt's end is decoded too.
            const LONGEST_CHARACTER: usize = 4;
            for lead in (start.saturating_sub(LONGEST_CHARACTER)..start).rev() {
                let before = decode(&tokens[lead..start])?;
                if !before.contains(char::REPLACEMENT_CHARACTER)
                    && let Some(text) = decode(&tokens[lead..])?.strip_prefix(&before)
                {
                    return Ok(text.to_owned());
                }
            }
        }
        decode(&tokens[start..])
    }

    /// For each token, its bytes in the last user message (or in the prefix), if it has any there.
    pub fn spans(&self, request: &Request, prompt: &EncodedPrompt) -> Result<Vec<Option<Range<usize>>>> {
        let Placement { in_prompt, trimmed } = match &self.template {
            Some(template) => template.place_user_message(&request.messages, &prompt.text)?,
            None => Placement { in_prompt: 0..prompt.text.len(), trimmed: 0 },
        };
        let in_message = |offset: usize| offset.clamp(in_prompt.start, in_prompt.end) - in_prompt.start + trimmed;
        // A tokenizer that trims offsets leaves a token of spaces with an empty range, at its end.
        let overlaps = |start, end| end > in_prompt.start && (start < in_prompt.end || end == in_prompt.end);
        let offsets = prompt.encoding.get_offsets().iter();
        Ok(offsets.map(|&(start, end)| overlaps(start, end).then(|| in_message(start)..in_message(end))).collect())
    }
}
