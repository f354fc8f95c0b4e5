//! One reply in the making.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use assayist_core::{Reply, Request, Usage};
use serde_json::json;

use crate::cache::Cache;
use crate::codec::Codec;
use crate::engine::Engine;
use crate::pace::Unfinished;
use crate::sampling::Sampler;

/// How many tokens must match an earlier passage before its continuation is guessed.
const GUESS_EVIDENCE: usize = 3;

pub struct Sequence<'a> {
    /// The request's position, for the ledger.
    pub index: usize,
    request: &'a Request,
    /// The prompt, then the reply so far.
    pub tokens: Vec<u32>,
    pub cache: Cache,
    prompt_len: usize,
    /// The length at which the reply is cut off.
    limit: usize,
    /// Whether the template has opened a `<think>` block.
    starts_thinking: bool,
    sampler: Sampler,
    started: Instant,
}

impl<'a> Sequence<'a> {
    pub fn new(index: usize, request: &'a Request, engine: &Engine) -> Result<Self> {
        ensure!(request.sampling.max_tokens > 0, "max_tokens is 0");
        let prompt = engine.codec.encode(request)?;
        let prompt_len = prompt.tokens().len();
        Ok(Self {
            index,
            request,
            tokens: prompt.tokens().to_vec(),
            cache: Cache::default(),
            prompt_len,
            limit: engine.config.context.min(prompt_len + request.sampling.max_tokens as usize),
            starts_thinking: prompt.text.trim_end().ends_with("<think>"),
            sampler: Sampler::new(&request.sampling, request.seed),
            started: Instant::now(),
        })
    }

    /// The tokens that the network has yet to see.
    pub fn unread(&self) -> &[u32] {
        &self.tokens[self.cache.len()..]
    }

    pub fn unfinished(&self) -> Unfinished {
        Unfinished {
            to_read: self.unread().len().saturating_sub(1),
            room: self.limit.saturating_sub(self.tokens.len()),
        }
    }

    /// Up to `most` tokens that may come next, because the latest ones repeat an earlier passage.
    pub fn guess(&self, most: usize) -> Vec<u32> {
        let Some((_, latest)) = self.tokens.split_last_chunk::<GUESS_EVIDENCE>() else { return Vec::new() };
        let earlier = self.tokens[..self.tokens.len() - 1].windows(GUESS_EVIDENCE).rposition(|window| window == latest);
        let Some(start) = earlier else { return Vec::new() };
        let room = self.limit - self.tokens.len() - 1;
        self.tokens[start + GUESS_EVIDENCE..].iter().copied().cycle().take(most.min(room)).collect()
    }

    /// Picks a token from the first logits, and from each further row for as long as the picks equal `guess`, so a
    /// guess never changes the reply. Returns the finish reason once there is one.
    pub fn advance(&mut self, logits: &[Vec<f32>], guess: &[u32], codec: &Codec) -> Result<Option<&'static str>> {
        for (row, logits) in logits.iter().enumerate() {
            let token =
                self.sampler.pick(logits).context("the model's output is not a number; its weights are damaged")?;
            self.tokens.push(token);
            if let Some(reason) = self.finish_reason(token, codec)? {
                return Ok(Some(reason));
            }
            if guess.get(row) != Some(&token) {
                self.cache.truncate(self.tokens.len() - 1);
                break;
            }
        }
        Ok(None)
    }

    fn finish_reason(&self, token: u32, codec: &Codec) -> Result<Option<&'static str>> {
        let has_stops = !self.request.stops(codec.continues_prefix()).is_empty();
        if codec.is_end(token) || (has_stops && self.first_stop(codec, &self.text(codec)?).is_some()) {
            return Ok(Some("stop"));
        }
        Ok((self.tokens.len() >= self.limit).then_some("length"))
    }

    fn text(&self, codec: &Codec) -> Result<String> {
        let ended = self.tokens.last().is_some_and(|&token| codec.is_end(token));
        codec.decode(&self.tokens[..self.tokens.len() - usize::from(ended)], self.prompt_len)
    }

    fn first_stop(&self, codec: &Codec, text: &str) -> Option<usize> {
        self.request
            .stops(codec.continues_prefix())
            .iter()
            .filter(|stop| !stop.is_empty())
            .filter_map(|stop| text.find(stop))
            .min()
    }

    pub fn reply(&self, finish_reason: &str, engine: &Engine) -> Result<Reply> {
        let mut text = self.text(&engine.codec)?;
        text.truncate(self.first_stop(&engine.codec, &text).unwrap_or(text.len()));
        let continues_prefix = engine.codec.continues_prefix();
        // The chat template wrote the opening tag.
        if self.starts_thinking && !continues_prefix {
            text.insert_str(0, "<think>");
        }
        let sampling = &self.request.sampling;
        let mut sent = engine.identity.clone();
        sent["temperature"] = json!(sampling.temperature);
        sent["top_p"] = json!(sampling.top_p);
        sent["seed"] = json!(self.request.seed);
        sent["max_tokens"] = json!(self.limit - self.prompt_len);
        sent["stop"] = json!(self.request.stops(continues_prefix));
        let mut reply = Reply {
            text,
            finish_reason: finish_reason.to_owned(),
            usage: Usage {
                input_tokens: self.prompt_len as u64,
                output_tokens: (self.tokens.len() - self.prompt_len) as u64,
                ..Usage::default()
            },
            sent,
            greedy: self.sampler.is_greedy(),
            continues_prefix,
            seconds: self.started.elapsed().as_secs_f64(),
            ..Reply::default()
        };
        if !continues_prefix {
            reply.separate_reasoning();
        }
        Ok(reply)
    }
}
