//! Catches a server that made a prompt fit its context window by dropping part of it.

use assayist_core::{Request, Usage};
use serde_json::Value;

use super::plain_prompt;
use crate::ModelSettings;
use crate::fault::{Fault, FaultKind};

/// Half of the smallest window in use. A lower count is a placeholder, not what a cut left over.
const SMALLEST_CUT: u64 = 256;

pub fn check(request: &Request, settings: &ModelSettings, response: &Value, usage: &Usage) -> Result<(), Fault> {
    let read = usage.input_tokens;
    let prompt = prompt(request, settings.completion);
    let window = settings.context_length.map(u64::from);
    // No token is shorter than a byte.
    let surely_fits = window.is_some_and(|window| prompt.len() as u64 <= window);
    // The last token of a reply needs no room.
    let shifted = window.is_some_and(|window| read + usage.output_tokens > window + 1);
    let read_too_little = read >= SMALLEST_CUT && read < fewest_tokens(&prompt);
    // Ollama's OpenAI-compatible API cuts to its window, or half of it, give or take two tokens.
    let at_ollamas_cut =
        response["system_fingerprint"] == "fp_ollama" && (11..=18).any(|power| read.abs_diff(1 << power) <= 2);
    if response["truncated"] == true || shifted || (!surely_fits && (read_too_little || at_ollamas_cut)) {
        return Err(Fault::new(
            FaultKind::Rejected,
            format!(
                "the server shortened the prompt to fit its context window (it read {read} tokens of {} bytes); \
                 give it a larger window, and set the model's `context_length` to that",
                prompt.len()
            ),
        ));
    }
    Ok(())
}

pub fn prompt(request: &Request, completion: bool) -> String {
    if completion { plain_prompt(request) } else { request.messages.iter().map(|message| &*message.content).collect() }
}

/// A lower bound for any tokenizer in use: they split text into words, numbers and punctuation before they merge.
/// On 1,219 HumanEval and LiveCodeBench prompts, with the tokenizers of SmolLM2, GPT-2 and XLM-RoBERTa, its median
/// was 57 to 64% of the true count, and its maximum 94%.
fn fewest_tokens(text: &str) -> u64 {
    #[derive(Clone, Copy, PartialEq)]
    enum Class {
        Letter,
        Digit,
        Space,
        Mark,
    }
    let mut pieces = 0;
    let mut previous = Class::Space;
    for character in text.chars() {
        let class = match character {
            c if c.is_whitespace() => Class::Space,
            c if c.is_ascii_digit() => Class::Digit,
            c if c.is_ascii_punctuation() => Class::Mark,
            _ => Class::Letter,
        };
        // A mark can share a token with the word after it, as in `.append`.
        let joins = class == previous || class == Class::Space || (previous, class) == (Class::Mark, Class::Letter);
        pieces += u64::from(!joins);
        previous = class;
    }
    pieces * 4 / 5
}
