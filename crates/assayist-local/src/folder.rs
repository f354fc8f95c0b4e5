//! The files of a model's folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

pub const CONFIG: &str = "config.json";
pub const GENERATION_CONFIG: &str = "generation_config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub const SPECIAL_TOKENS: &str = "special_tokens_map.json";
pub const CHAT_TEMPLATE: &str = "chat_template.jinja";
pub const WEIGHTS: &str = "model.safetensors";
pub const WEIGHTS_INDEX: &str = "model.safetensors.index.json";

pub fn read_json(path: &Path) -> Result<Value> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} is not valid JSON", path.display()))
}

/// `Null` if there is no such file.
pub fn read_optional_json(path: &Path) -> Result<Value> {
    if path.exists() { read_json(path) } else { Ok(Value::Null) }
}

/// The names of the files that hold the weights, whether or not they are there yet.
pub fn weight_files(folder: &Path) -> Result<BTreeSet<String>> {
    let path = folder.join(WEIGHTS_INDEX);
    if folder.join(WEIGHTS).exists() || !path.exists() {
        return Ok(BTreeSet::from([WEIGHTS.to_owned()]));
    }
    let index = read_json(&path)?;
    let shards = index["weight_map"].as_object().with_context(|| format!("{} has no weight_map", path.display()))?;
    shards
        .values()
        .map(|shard| {
            let name = shard.as_str().filter(|name| is_plain_name(name));
            name.map(str::to_owned).with_context(|| format!("{}: {shard} is not a file's name", path.display()))
        })
        .collect()
}

/// Fails unless every file that cannot be done without is there.
pub fn check_complete(folder: &Path) -> Result<()> {
    let weights = weight_files(folder)?;
    for name in [CONFIG, TOKENIZER].into_iter().chain(weights.iter().map(String::as_str)) {
        ensure!(
            folder.join(name).is_file(),
            "{} has no {name}; a model's folder holds {CONFIG}, {TOKENIZER} and safetensors weights, \
             as `save_pretrained` writes them. For a GGUF model, name the file itself",
            folder.display()
        );
    }
    Ok(())
}

/// Whether `name` is safe as one part of a path or of a URL.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('.') && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}
