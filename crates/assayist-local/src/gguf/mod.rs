//! GGUF files, as llama.cpp writes them. Their settings and tensor names are put into those of `transformers`.

mod tokenizer;

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use candle_core::quantized::gguf_file::{Content, Value as Entry};
use regex::Regex;
use serde_json::{Value, json};

use self::tokenizer::Vocabulary;
use crate::codec::Codec;
use crate::config::{Config, REMEDY};
use crate::raw;
use crate::template::ChatTemplate;
use crate::weights::{DAMAGED, Stored, Weights};
use crate::widen::NOT_FOR_WEIGHTS;

const FORMATS: &str = "F32, F16, BF16, Q8_0, Q4_0, Q4_1, Q5_0, Q5_1 and Q2_K to Q6_K";

/// Llama 3's rope scaling, as a divisor for each frequency.
const ROPE_DIVISORS: &str = "rope_freqs.weight";

pub fn is_named(name: &str) -> bool {
    name.to_lowercase().ends_with(".gguf")
}

/// The names of all the parts, if `name` is that of one part of a split model, and else `name` alone.
pub fn parts(name: &str) -> Vec<String> {
    let pattern = Regex::new(r"^(.*)-[0-9]{5}-of-([0-9]{5})\.gguf$").expect("the pattern is valid");
    match pattern.captures(name).map(|found| found.extract()) {
        Some((_, [stem, count])) if let Ok(last @ 1..) = count.parse::<u32>() => {
            (1..=last).map(|part| format!("{stem}-{part:05}-of-{count}.gguf")).collect()
        }
        _ => vec![name.to_owned()],
    }
}

/// A file's settings. A missing one is null.
pub struct Metadata(HashMap<String, Entry>);

impl Metadata {
    fn get(&self, key: &str) -> Value {
        self.0.get(key).map_or(Value::Null, to_json)
    }
}

fn to_json(entry: &Entry) -> Value {
    match entry {
        Entry::U8(number) => json!(number),
        Entry::I8(number) => json!(number),
        Entry::U16(number) => json!(number),
        Entry::I16(number) => json!(number),
        Entry::U32(number) => json!(number),
        Entry::I32(number) => json!(number),
        Entry::U64(number) => json!(number),
        Entry::I64(number) => json!(number),
        Entry::F32(number) => json!(number),
        Entry::F64(number) => json!(number),
        Entry::Bool(flag) => json!(flag),
        Entry::String(text) => json!(text),
        Entry::Array(entries) => entries.iter().map(to_json).collect(),
    }
}

pub struct Gguf {
    pub config: Config,
    pub weights: Weights,
    metadata: Metadata,
}

impl Gguf {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut weights, mut metadata) = (Weights::default(), Metadata(HashMap::new()));
        for part in parts(&path.to_string_lossy()) {
            let file = Arc::new(raw::map(Path::new(&part))?);
            add_part(file, &mut weights, &mut metadata).with_context(|| format!("cannot load {part}"))?;
        }
        let config = config(&metadata, &weights).with_context(|| path.display().to_string())?;
        Ok(Self { config, weights, metadata })
    }

    /// With `completion`, a chat template is left unread.
    pub fn codec(&self, completion: bool) -> Result<Codec> {
        let vocabulary = Vocabulary::read(&self.metadata)?;
        let names = [("bos_token", "bos"), ("eos_token", "eos"), ("pad_token", "padding"), ("unk_token", "unknown")];
        let special_tokens: BTreeMap<_, _> = names
            .into_iter()
            .filter_map(|(name, role)| Some((name, vocabulary.with_role(role)?.1.to_owned())))
            .collect();
        let template = match self.metadata.get("tokenizer.chat_template") {
            Value::String(source) if !completion => {
                Some(ChatTemplate::new(source, special_tokens).context("cannot read the chat template")?)
            }
            _ => None,
        };
        let config = Config { end_tokens: vocabulary.end_tokens(), ..self.config.clone() };
        Codec::new(vocabulary.tokenizer()?, template, &config)
    }
}

fn add_part(file: Arc<memmap2::Mmap>, weights: &mut Weights, metadata: &mut Metadata) -> Result<()> {
    ensure!(file.starts_with(b"GGUF"), "it is not a GGUF file; for safetensors weights, name their folder");
    let content = match Content::read(&mut Cursor::new(&file[..])) {
        Err(error) if error.to_string().contains("unknown dtype") => {
            bail!("its quantisation is not one that the embedded model reads ({FORMATS})")
        }
        content => content.context(DAMAGED)?,
    };
    let is_starcoder2 = |entries: &HashMap<String, Entry>| {
        entries.get("general.architecture").is_some_and(|entry| to_json(entry) == "starcoder2")
    };
    metadata.0.extend(content.metadata);
    for (name, tensor) in content.tensor_infos {
        let format = tensor.ggml_dtype;
        ensure!(!NOT_FOR_WEIGHTS.contains(&format), "{name} is stored as {format:?}; only {FORMATS} are read");
        let start = content.tensor_data_offset.saturating_add(tensor.offset) as usize;
        let stored = Stored::new(&file, start, format, tensor.shape.dims())?;
        weights.tensors.insert(rename(&name, is_starcoder2(&metadata.0)).unwrap_or(name), stored);
    }
    weights.files.push(file);
    Ok(())
}

fn rename(name: &str, is_starcoder2: bool) -> Option<String> {
    let (stem, kind) = name.rsplit_once('.')?;
    let (layer, part) = stem.strip_prefix("blk.").and_then(|rest| rest.split_once('.')).unwrap_or(("", stem));
    let part = match part {
        "token_embd" => return Some(format!("model.embed_tokens.{kind}")),
        "output_norm" => return Some(format!("model.norm.{kind}")),
        "output" => return Some(format!("lm_head.{kind}")),
        "attn_norm" => "input_layernorm",
        "attn_q" => "self_attn.q_proj",
        "attn_k" => "self_attn.k_proj",
        "attn_v" => "self_attn.v_proj",
        "attn_q_norm" => "self_attn.q_norm",
        "attn_k_norm" => "self_attn.k_norm",
        "attn_output" => "self_attn.o_proj",
        "ffn_norm" => "post_attention_layernorm",
        "ffn_gate" => "mlp.gate_proj",
        "ffn_up" if is_starcoder2 => "mlp.c_fc",
        "ffn_up" => "mlp.up_proj",
        "ffn_down" if is_starcoder2 => "mlp.c_proj",
        "ffn_down" => "mlp.down_proj",
        _ => return None,
    };
    Some(format!("model.layers.{layer}.{part}.{kind}"))
}

fn config(metadata: &Metadata, weights: &Weights) -> Result<Config> {
    let architecture = metadata.get("general.architecture");
    let setting = |key: &str| metadata.get(&format!("{}.{key}", architecture.as_str().unwrap_or_default()));
    ensure!(
        setting("expert_count").as_u64().unwrap_or(0) == 0,
        "the embedded model cannot run a mixture of experts; {REMEDY}"
    );
    let factor = [setting("rope.scaling.factor"), setting("rope.scale_linear")].into_iter().find_map(|it| it.as_f64());
    let scaling = match setting("rope.scaling.type") {
        Value::Null if factor.is_some_and(|factor| factor > 0.0) => json!("linear"),
        scaling if scaling.is_null() || scaling == "none" => json!("default"),
        scaling => scaling,
    };
    let embedding = weights.tensors.get("model.embed_tokens.weight");
    let json = json!({
        "model_type": architecture,
        "vocab_size": embedding.and_then(|embedding| embedding.shape.first()),
        "hidden_size": setting("embedding_length"),
        "intermediate_size": setting("feed_forward_length"),
        "num_hidden_layers": setting("block_count"),
        "num_attention_heads": setting("attention.head_count"),
        "num_key_value_heads": setting("attention.head_count_kv"),
        "head_dim": setting("attention.key_length"),
        "max_position_embeddings": setting("context_length"),
        "rms_norm_eps": setting("attention.layer_norm_rms_epsilon"),
        "norm_epsilon": setting("attention.layer_norm_epsilon"),
        "sliding_window": setting("attention.sliding_window"),
        "tie_word_embeddings": !weights.contains("lm_head.weight"),
        "rope_theta": setting("rope.freq_base"),
        "rope_scaling": {"rope_type": scaling, "factor": factor},
    });
    let mut config = Config::parse(&json, &Value::Null)?;
    ensure!(
        setting("rope.dimension_count").as_u64().is_none_or(|count| count == config.head_size as u64),
        "the embedded model cannot run a partial rotary embedding; {REMEDY}"
    );
    // llama.cpp reorders the queries' and keys' rows of this architecture, which is also Mistral's name here.
    config.rotates_neighbours = architecture == "llama";
    if weights.contains(ROPE_DIVISORS) {
        let divisors = weights.get(ROPE_DIVISORS, &[config.frequencies.len()])?.row(0);
        config.frequencies.iter_mut().zip(divisors).for_each(|(frequency, divisor)| *frequency /= divisor);
    }
    Ok(config)
}
