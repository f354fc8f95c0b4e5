//! A model's `config.json`, refused by name where it asks for something that the forward pass does not do.

use std::f32::consts::TAU;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::folder::{CONFIG, GENERATION_CONFIG, read_json, read_optional_json};

pub const REMEDY: &str = "serve it with vLLM, llama.cpp or Ollama and name it as compat:NAME@BASE_URL";

/// Each is told by how it differs from Llama. Any projection may have a bias, which the weights show.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Architecture {
    Llama,
    /// May have a sliding window.
    Mistral,
    Qwen2,
    /// Normalises each head's queries and keys.
    Qwen3,
    /// Has LayerNorm, a GELU without a gate, and may have a sliding window.
    StarCoder2,
}

impl Architecture {
    pub fn parse(model_type: &str) -> Result<Self> {
        Ok(match model_type {
            "llama" => Self::Llama,
            "mistral" => Self::Mistral,
            "qwen2" => Self::Qwen2,
            "qwen3" => Self::Qwen3,
            "starcoder2" => Self::StarCoder2,
            _ => bail!(
                "the embedded model cannot run the architecture `{model_type}` (only `llama`, `mistral`, `qwen2`, \
                 `qwen3` and `starcoder2`); {REMEDY}"
            ),
        })
    }
}

/// The shape of a network.
#[derive(Debug, Clone)]
pub struct Config {
    pub architecture: Architecture,
    pub vocabulary: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub layers: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub context: usize,
    /// How many positions a token may see, its own among them.
    pub window: Option<usize>,
    pub norm_epsilon: f32,
    pub tied_head: bool,
    /// The rotary embedding's radians a position, for each pair of a head's features.
    pub frequencies: Vec<f32>,
    /// Whether those pairs are neighbouring features, and not one from each half of the head.
    pub rotates_neighbours: bool,
    pub end_tokens: Vec<u32>,
}

#[derive(Deserialize)]
struct ConfigFile {
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    max_position_embeddings: usize,
    sliding_window: Option<usize>,
    rms_norm_eps: Option<f32>,
    norm_epsilon: Option<f32>,
    tie_word_embeddings: Option<bool>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Value>,
    /// Where `transformers` 5 keeps both of the above.
    rope_parameters: Option<Value>,
}

impl Config {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(CONFIG);
        let generation = read_optional_json(&folder.join(GENERATION_CONFIG))?;
        Self::parse(&read_json(&path)?, &generation).with_context(|| path.display().to_string())
    }

    /// What a file leaves out has the default that `transformers` gives it.
    pub fn parse(json: &Value, generation: &Value) -> Result<Self> {
        let architecture = Architecture::parse(json["model_type"].as_str().unwrap_or("unnamed"))?;
        if let Some(feature) = unsupported_feature(json, architecture) {
            bail!("the embedded model cannot run {feature}; {REMEDY}");
        }
        let file = ConfigFile::deserialize(json)?;
        let heads = file.num_attention_heads;
        let kv_heads = file.num_key_value_heads.unwrap_or(heads);
        let window = match architecture {
            Architecture::Mistral if json.get("sliding_window").is_none() => Some(4096),
            Architecture::Mistral | Architecture::StarCoder2 => file.sliding_window,
            _ => None,
        };
        for (name, size) in [
            ("num_hidden_layers", file.num_hidden_layers),
            ("vocab_size", file.vocab_size),
            ("hidden_size", file.hidden_size),
            ("intermediate_size", file.intermediate_size),
            ("sliding_window", window.unwrap_or(1)),
        ] {
            ensure!(size > 0, "{name} is 0");
        }
        ensure!(
            heads > 0 && heads.is_multiple_of(kv_heads),
            "{heads} attention heads cannot share {kv_heads} key-value heads"
        );
        let head_size =
            file.head_dim.unwrap_or(if architecture == Architecture::Qwen3 { 128 } else { file.hidden_size / heads });
        ensure!(head_size > 0 && head_size.is_multiple_of(2), "a head's size must be even, not {head_size}");

        let rope = file.rope_scaling.or(file.rope_parameters).unwrap_or_default();
        let theta = rope["rope_theta"].as_f64().map(|theta| theta as f32).or(file.rope_theta).unwrap_or(10_000.0);
        let unscaled = (0..head_size / 2).map(|pair| 1.0 / theta.powf((2 * pair) as f32 / head_size as f32));
        let end_tokens =
            [generation, json].map(|source| &source["eos_token_id"]).into_iter().find(|ids| !ids.is_null());
        Ok(Self {
            architecture,
            vocabulary: file.vocab_size,
            hidden: file.hidden_size,
            intermediate: file.intermediate_size,
            layers: file.num_hidden_layers,
            heads,
            kv_heads,
            head_size,
            context: file.max_position_embeddings,
            window,
            norm_epsilon: match architecture {
                Architecture::StarCoder2 => file.norm_epsilon.unwrap_or(1e-5),
                _ => file.rms_norm_eps.unwrap_or(1e-6),
            },
            tied_head: file.tie_word_embeddings.unwrap_or(architecture == Architecture::StarCoder2),
            rotates_neighbours: false,
            frequencies: unscaled.map(|frequency| scale(frequency, &rope)).collect::<Result<_>>()?,
            end_tokens: end_tokens.map_or(Ok(Vec::new()), one_or_many).context("eos_token_id")?,
        })
    }

    /// The numbers in all matrices.
    pub fn parameters(&self) -> usize {
        let attention = 2 * (self.heads + self.kv_heads) * self.head_size;
        let feed_forward = self.intermediate * if self.architecture == Architecture::StarCoder2 { 2 } else { 3 };
        let embeddings = self.vocabulary * if self.tied_head { 1 } else { 2 };
        (self.layers * (attention + feed_forward) + embeddings) * self.hidden
    }

    /// The positions that the token at `position` attends to.
    pub fn visible(&self, position: usize) -> Range<usize> {
        self.window.map_or(0, |window| (position + 1).saturating_sub(window))..position + 1
    }

    /// The rotary embedding's cosines and sines, with a row for each position.
    pub fn rotation(&self, positions: impl Iterator<Item = usize> + Clone) -> [Vec<Vec<f32>>; 2] {
        [f32::cos, f32::sin].map(|wave| {
            let row = |at| self.frequencies.iter().map(|frequency| wave(at as f32 * frequency)).collect();
            positions.clone().map(row).collect()
        })
    }
}

fn unsupported_feature(json: &Value, architecture: Architecture) -> Option<String> {
    let usual_activation = if architecture == Architecture::StarCoder2 { "gelu_pytorch_tanh" } else { "silu" };
    let activation = json["hidden_act"].as_str().unwrap_or(usual_activation);
    let layers_differ = json["layer_types"].as_array().is_some_and(|kinds| kinds.iter().any(|kind| *kind != kinds[0]));
    let class = json["architectures"][0].as_str().filter(|class| !class.ends_with("ForCausalLM"));
    let rotary_share =
        json["partial_rotary_factor"].as_f64().or(json["rope_parameters"]["partial_rotary_factor"].as_f64());
    if let Some(class) = class {
        Some(format!("`{class}`, which does not write text"))
    } else if activation != usual_activation {
        Some(format!("the activation `{activation}`"))
    } else if !json["quantization_config"].is_null() {
        Some("quantised weights (`quantization_config`)".into())
    } else if json["use_sliding_window"] == true || layers_differ {
        Some("a sliding window in only some layers (`use_sliding_window`, `layer_types`)".into())
    } else if rotary_share.is_some_and(|share| share != 1.0) {
        Some("a partial rotary embedding (`partial_rotary_factor`)".into())
    } else {
        None
    }
}

fn scale(frequency: f32, rope: &Value) -> Result<f32> {
    let number = |name: &str| {
        rope[name].as_f64().map(|value| value as f32).with_context(|| format!("the rope scaling lacks `{name}`"))
    };
    match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
        "default" => Ok(frequency),
        "linear" => Ok(frequency / number("factor")?),
        "llama3" => {
            // Slow waves are stretched, fast ones are kept, and those between are blended.
            let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
            let turns = number("original_max_position_embeddings")? * frequency / TAU;
            let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
            Ok((1.0 - kept) * frequency / number("factor")? + kept * frequency)
        }
        other => bail!("the embedded model cannot run the rope scaling `{other}`; {REMEDY}"),
    }
}

fn one_or_many(ids: &Value) -> serde_json::Result<Vec<u32>> {
    if ids.is_array() { Vec::deserialize(ids) } else { u32::deserialize(ids).map(|id| vec![id]) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(changes: Value, generation: Value) -> Result<Config> {
        let mut json = json!({
            "model_type": "llama", "vocab_size": 9, "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1,
            "num_attention_heads": 2, "max_position_embeddings": 64, "eos_token_id": 2, "rope_scaling": null,
        });
        json.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Config::parse(&json, &generation)
    }

    #[test]
    fn what_cannot_be_run_is_refused_by_name() {
        for (changes, name) in [
            (json!({"model_type": "gemma2"}), "gemma2"),
            (json!({"architectures": ["LlamaForSequenceClassification"]}), "LlamaForSequenceClassification"),
            (json!({"hidden_act": "gelu"}), "gelu"),
            (json!({"quantization_config": {"bits": 4}}), "quantization_config"),
            (json!({"use_sliding_window": true}), "use_sliding_window"),
            (json!({"model_type": "mistral", "layer_types": ["full_attention", "sliding_attention"]}), "layer_types"),
            (json!({"model_type": "mistral", "sliding_window": 0}), "sliding_window is 0"),
            (json!({"model_type": "starcoder2", "hidden_act": "silu"}), "silu"),
            (json!({"partial_rotary_factor": 0.5}), "partial_rotary_factor"),
            (json!({"rope_scaling": {"type": "yarn", "factor": 4}}), "yarn"),
            (json!({"rope_parameters": {"rope_type": "dynamic"}}), "dynamic"),
            (json!({"rope_scaling": {"rope_type": "linear"}}), "factor"),
            (json!({"num_key_value_heads": 0}), "key-value heads"),
            (json!({"num_attention_heads": 0}), "attention heads"),
        ] {
            let message = format!("{:#}", parse(changes, Value::Null).unwrap_err());
            assert!(message.contains(name), "{message}");
        }
    }

    #[test]
    fn each_architecture_has_its_own_defaults() {
        let config = |changes| parse(changes, Value::Null).unwrap();
        assert_eq!(config(json!({"model_type": "mistral"})).window, Some(4096));
        assert_eq!(config(json!({"model_type": "mistral", "sliding_window": null})).window, None);
        assert_eq!(config(json!({"model_type": "qwen2", "sliding_window": 4})).window, None);
        assert_eq!(config(json!({"model_type": "qwen3"})).head_size, 128);
        let starcoder2 = config(json!({"model_type": "starcoder2"}));
        assert_eq!((starcoder2.window, starcoder2.tied_head, starcoder2.norm_epsilon), (None, true, 1e-5));
    }

    #[test]
    fn both_spellings_of_the_rotary_settings_are_read() {
        for changes in [
            json!({"rope_theta": 16, "rope_scaling": {"type": "linear", "factor": 2}}),
            json!({"rope_parameters": {"rope_theta": 16, "rope_type": "linear", "factor": 2}}),
        ] {
            assert_eq!(parse(changes, Value::Null).unwrap().frequencies, [0.5, 0.125]);
        }
    }

    #[test]
    fn the_generation_config_names_the_end_tokens_if_it_has_any() {
        assert_eq!(parse(json!({}), json!({"eos_token_id": [3, 4]})).unwrap().end_tokens, [3, 4]);
        assert_eq!(parse(json!({}), json!({})).unwrap().end_tokens, [2]);
    }
}
