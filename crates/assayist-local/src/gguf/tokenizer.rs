//! The tokenizer in a GGUF file, rebuilt as a `tokenizer.json`.
//!
//! The file has the tokens, but only a name for the rule that splits text into words. candle's reader takes a name that
//! it does not know for GPT-2's rule, which would silently give other tokens, so here such a name is refused.

use std::collections::HashMap;

use anyhow::{Context, Error, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use tokenizers::Tokenizer;

use super::Metadata;
use crate::config::REMEDY;

// The types of token.
const NORMAL: i64 = 1;
const UNKNOWN: i64 = 2;
const CONTROL: i64 = 3;
const USER_DEFINED: i64 = 4;

/// A file names one or two end tokens where `generation_config.json` has a list, so these end a reply too.
const USUAL_ENDS: [&str; 5] = ["<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|eot_id|>", "<|eom_id|>"];

const GPT2_WORDS: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";

pub struct Vocabulary<'a> {
    metadata: &'a Metadata,
    tokens: Vec<String>,
    types: Vec<i64>,
}

impl<'a> Vocabulary<'a> {
    pub fn read(metadata: &'a Metadata) -> Result<Self> {
        let tokens: Vec<String> = list(metadata, "tokens")?;
        let types = list(metadata, "token_type").unwrap_or_else(|_| vec![NORMAL; tokens.len()]);
        ensure!(types.len() == tokens.len(), "it has {} tokens and {} token types", tokens.len(), types.len());
        Ok(Self { metadata, tokens, types })
    }

    fn setting(&self, key: &str) -> Value {
        self.metadata.get(&format!("tokenizer.ggml.{key}"))
    }

    fn entries(&self) -> impl Iterator<Item = (u32, &str, i64)> {
        (0..).zip(&self.tokens).zip(&self.types).map(|((id, token), &kind)| (id, token.as_str(), kind))
    }

    /// The token that the file names as `bos`, `eos` or the like.
    pub fn with_role(&self, role: &str) -> Option<(u32, &str)> {
        let id = self.setting(&format!("{role}_token_id")).as_u64()?;
        Some((id as u32, self.tokens.get(id as usize)?))
    }

    pub fn end_tokens(&self) -> Vec<u32> {
        let named = ["eos", "eot", "eom"].into_iter().filter_map(|role| Some(self.with_role(role)?.0));
        let usual = self.entries().filter(|(_, token, kind)| *kind == CONTROL && USUAL_ENDS.contains(token));
        named.chain(usual.map(|(id, ..)| id)).collect()
    }

    pub fn tokenizer(&self) -> Result<Tokenizer> {
        let (mut json, starts_by_default) = match self.setting("model").as_str() {
            Some("gpt2") => self.byte_level()?,
            Some("llama") => (self.sentence_piece()?, true),
            other => bail!("the embedded model cannot run the tokenizer `{}`; {REMEDY}", other.unwrap_or("unnamed")),
        };
        json["model"]["type"] = json!("BPE");
        json["model"]["vocab"] = self.entries().map(|(id, token, _)| (token, id)).collect();
        let added = self.entries().filter(|(.., kind)| [UNKNOWN, CONTROL, USER_DEFINED].contains(kind));
        json["added_tokens"] = Value::from_iter(added.map(|(id, token, kind)| {
            json!({
                "id": id, "content": token, "special": kind != USER_DEFINED,
                "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
            })
        }));
        let starts = self.setting("add_bos_token").as_bool().unwrap_or(starts_by_default);
        if let Some((id, token)) = self.with_role("bos").filter(|_| starts) {
            let parts = json!([{"SpecialToken": {"id": token, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]);
            json["post_processor"] = json!({
                "type": "TemplateProcessing", "single": parts, "pair": parts,
                "special_tokens": {token: {"id": token, "ids": [id], "tokens": [token]}},
            });
        }
        Tokenizer::from_bytes(json.to_string()).map_err(Error::msg).context("cannot read the tokenizer")
    }

    /// Also whether a text begins with the start token, if the file does not say.
    fn byte_level(&self) -> Result<(Value, bool)> {
        let words_with = |digits: &str| {
            let letters = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+";
            format!(r"{letters}|\p{{N}}{digits}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+")
        };
        let (llama3_words, qwen2_words) = (words_with("{1,3}"), words_with(""));
        let rule = self.setting("pre");
        let rule = rule.as_str().unwrap_or("unnamed");
        let is_llama3 = ["llama3", "llama-v3", "llama-bpe"].contains(&rule);
        let is_qwen2 = ["qwen2", "deepseek-r1-qwen"].contains(&rule);
        let splits = match rule {
            _ if is_llama3 => vec![llama3_words.as_str()],
            _ if is_qwen2 => vec![qwen2_words.as_str()],
            "gpt-2" => vec![GPT2_WORDS],
            "smollm" | "starcoder" | "refact" => vec![r"\p{N}", GPT2_WORDS],
            "deepseek-coder" => {
                vec![r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", "[\u{800}-\u{9fa5}\u{ac00}-\u{d7ff}]+", r"\p{N}"]
            }
            _ => bail!("the embedded model cannot run the pre-tokenizer `{rule}`; {REMEDY}"),
        };
        let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false});
        let split =
            |regex| json!({"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": false});
        let steps: Vec<Value> = splits.into_iter().map(split).chain([bytes.clone()]).collect();
        let json = json!({
            "model": {"merges": list::<String>(self.metadata, "merges")?, "ignore_merges": is_llama3},
            "normalizer": is_qwen2.then(|| json!({"type": "NFC"})),
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
            "decoder": bytes,
        });
        Ok((json, is_llama3))
    }

    /// SentencePiece joins whichever neighbours make the token with the highest score, so every way to cut a token in
    /// two is a merge.
    fn sentence_piece(&self) -> Result<Value> {
        let normal =
            self.entries().zip(list::<f64>(self.metadata, "scores")?).filter(|((.., kind), _)| *kind == NORMAL);
        let normal: Vec<(&str, f64)> = normal.map(|((_, token, _), score)| (token, score)).collect();
        let known: HashMap<&str, f64> = normal.iter().copied().collect();
        let mut merges = Vec::new();
        for (token, score) in normal {
            let halves = token.char_indices().skip(1).map(|(at, _)| token.split_at(at));
            let halves = halves.filter(|(left, right)| known.contains_key(left) && known.contains_key(right));
            merges.extend(halves.map(|halves| (score, halves)));
        }
        merges.sort_by(|(score, (left, _)), (other_score, (other_left, _))| {
            other_score.total_cmp(score).then(other_left.len().cmp(&left.len()))
        });
        let replace = |from, to| json!({"type": "Replace", "pattern": {"String": from}, "content": to});
        let mut normalizers = vec![replace(" ", "▁")];
        let mut decoders = vec![replace("▁", " "), json!({"type": "ByteFallback"}), json!({"type": "Fuse"})];
        if self.setting("add_space_prefix") != false {
            normalizers.insert(0, json!({"type": "Prepend", "prepend": "▁"}));
            decoders.push(json!({"type": "Strip", "content": " ", "start": 1, "stop": 0}));
        }
        Ok(json!({
            "model": {
                "merges": Vec::from_iter(merges.into_iter().map(|(_, halves)| halves)),
                "byte_fallback": true,
                "unk_token": self.with_role("unknown").map(|(_, token)| token),
            },
            "normalizer": {"type": "Sequence", "normalizers": normalizers},
            "decoder": {"type": "Sequence", "decoders": decoders},
        }))
    }
}

fn list<T: for<'de> Deserialize<'de>>(metadata: &Metadata, key: &str) -> Result<Vec<T>> {
    let key = format!("tokenizer.ggml.{key}");
    serde_json::from_value(metadata.get(&key)).with_context(|| format!("it lacks the list {key}"))
}

#[cfg(test)]
mod tests {
    use candle_core::quantized::gguf_file::Value as Entry;

    use super::*;

    fn texts(texts: &[&str]) -> Entry {
        Entry::Array(texts.iter().map(|text| Entry::String((*text).into())).collect())
    }

    fn tokenizer<const N: usize>(entries: [(&str, Entry); N]) -> Tokenizer {
        let metadata = Metadata(entries.map(|(key, entry)| (format!("tokenizer.ggml.{key}"), entry)).into());
        Vocabulary::read(&metadata).unwrap().tokenizer().unwrap()
    }

    #[test]
    fn sentence_piece_joins_by_score_falls_back_to_bytes_and_keeps_added_tokens_whole() {
        let tokens = ["<s>", "<0xC3>", "<0xA9>", "▁", "a", "b", "c", "ab", "bc", "▁a", "<think>"];
        let types = [CONTROL, 6, 6, 1, 1, 1, 1, 1, 1, 1, USER_DEFINED].map(Entry::I64);
        let scores = [0, 0, 0, -9, -9, -9, -9, -2, -1, -3, 0].map(|score| Entry::F32(score as f32));
        let tokenizer = tokenizer([
            ("model", Entry::String("llama".into())),
            ("tokens", texts(&tokens)),
            ("token_type", Entry::Array(types.into())),
            ("scores", Entry::Array(scores.into())),
            ("bos_token_id", Entry::U32(0)),
        ]);
        let encoding = tokenizer.encode("abc abé<think>", true).unwrap();
        assert_eq!(encoding.get_ids(), [0, 9, 8, 3, 7, 1, 2, 10]);
        assert_eq!(tokenizer.decode(encoding.get_ids(), true).unwrap(), "abc abé<think>");
    }

    #[test]
    fn each_rule_splits_numbers_and_names_in_its_own_way() {
        for (rule, expected) in [
            ("gpt-2", "1111 . a"),
            ("llama-bpe", "111 1 .a"),
            ("qwen2", "1 1 1 1 .a"),
            ("smollm", "1 1 1 1 . a"),
            ("deepseek-coder", "1 1 1 1 . a"),
        ] {
            let tokenizer = tokenizer([
                ("model", Entry::String("gpt2".into())),
                ("pre", Entry::String(rule.into())),
                ("tokens", texts(&["1", "11", "111", "1111", ".", "a", ".a"])),
                ("merges", texts(&["1 1", "11 11", "11 1", ". a"])),
            ]);
            assert_eq!(tokenizer.encode("1111.a", false).unwrap().get_tokens().join(" "), expected, "{rule}");
        }
    }
}
