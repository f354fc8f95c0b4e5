//! Model files that are changed, damaged or too large.

use super::*;

#[test]
fn the_fingerprint_follows_the_weights_and_not_the_path() {
    let fingerprint = |folder: &Path| answer_one(&open(folder), ask("a", greedy(1))).sent["weights"].clone();
    let copy = altered("llama3", folder::CONFIG, "note", json!("a copy"));
    assert_eq!(fingerprint(copy.path()), fingerprint(&checkpoint("llama3")));
    let path = copy.path().join(folder::WEIGHTS);
    let mut bytes = fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&path, bytes).unwrap();
    assert_ne!(fingerprint(copy.path()), fingerprint(&checkpoint("llama3")));
}

#[test]
fn a_broken_folder_is_named_with_its_fault() {
    let halt = |folder: &Path| open(folder).answer(&[ask("a", greedy(1))], &Recorder::default()).unwrap_err().0;
    let refusal = |name: &str| format!("{:#}", LocalModel::open(name).err().unwrap());

    let copy = altered("qwen2", folder::CONFIG, "intermediate_size", json!(21));
    assert!(halt(copy.path()).contains("gate_proj.weight has the shape [20, 24]"));
    let copy = altered("llama3", folder::CONFIG, "tie_word_embeddings", json!(false));
    assert!(halt(copy.path()).contains("lack lm_head.weight"));
    fs::write(copy.path().join(folder::WEIGHTS), "version 1, a pointer to the real file").unwrap();
    assert!(halt(copy.path()).contains("model.safetensors: it is damaged"));
    fs::remove_file(copy.path().join(folder::WEIGHTS)).unwrap();
    assert!(refusal(copy.path().to_str().unwrap()).contains("has no model.safetensors"));
    assert!(refusal("./no/such/folder").contains("neither a folder nor a hub id"));
}

fn failure(path: &Path, hardware: &Hardware) -> String {
    let engine = Location::open(path.to_str().unwrap()).and_then(|location| Engine::load(&location, false, hardware));
    format!("{:#}", engine.err().unwrap())
}

#[test]
fn a_broken_gguf_file_is_named_with_its_fault() {
    let (folder, whole) = (TempDir::new().unwrap(), fs::read(checkpoint("gguf/qwen3.gguf")).unwrap());
    let path = folder.path().join("model.gguf");
    let place = |text: &str| whole.windows(text.len()).position(|window| window == text.as_bytes()).unwrap();
    let with = |at: usize, bytes: &[u8]| [&whole[..at], bytes, &whole[at + bytes.len()..]].concat();
    // A matrix's name is followed by its rank, its two sizes and its format. 20 is IQ4_NL.
    let format = place("token_embd.weight") + "token_embd.weight".len() + 4 + 2 * 8;
    assert!(failure(&path, &cpu()).contains("there is no file"));
    for (bytes, fault) in [
        (Vec::new(), "not a GGUF file"),
        (b"version 1, a pointer to the real file".to_vec(), "not a GGUF file"),
        (whole[..100].to_vec(), "damaged or incomplete"),
        (whole[..whole.len() - 100].to_vec(), "damaged or incomplete"),
        (with(place("qwen3"), b"gemma"), "architecture `gemma`"),
        (with(place("gpt-2"), b"other"), "pre-tokenizer `other`"),
        (with(format, &[20]), "its quantisation is not one"),
    ] {
        fs::write(&path, bytes).unwrap();
        let message = failure(&path, &cpu());
        assert!(message.contains(fault) && message.contains("model.gguf"), "{message}");
    }
    let first = folder.path().join("a-00001-of-00002.gguf");
    fs::copy(checkpoint("gguf/starcoder2-00001-of-00002.gguf"), &first).unwrap();
    assert!(failure(&first, &cpu()).contains("a-00002-of-00002.gguf"));
}

#[test]
fn weights_that_are_not_numbers_give_an_error_and_no_reply() {
    for name in ["self_attn.k_proj", "self_attn.v_proj", "mlp.gate_proj"] {
        let copy = altered("llama3", folder::CONFIG, "note", json!("a copy"));
        let path = copy.path().join(folder::WEIGHTS);
        let mut bytes = fs::read(&path).unwrap();
        let (size, header) = safetensors::SafeTensors::read_metadata(&bytes).unwrap();
        let start = 8 + size + header.info(&format!("model.layers.1.{name}.weight")).unwrap().data_offsets.0;
        bytes[start..start + 2].fill(0xff);
        fs::write(&path, bytes).unwrap();
        let reply = answer(&on(&cpu(), open(copy.path())), &[ask("a", greedy(1))]).remove(0);
        assert!(reply.unwrap_err().contains("not a number"));
    }
}

#[test]
fn a_model_on_the_disk_that_does_not_fit_is_refused() {
    let message = failure(&checkpoint("qwen2"), &Hardware { memory: 100_000_000, ..cpu() });
    assert!(message.contains("needs 0.3 GB") && message.contains("this machine has 0.1 GB"), "{message}");
}

#[test]
fn a_cards_memory_goes_to_keys_and_values_and_a_33b_model_fits_in_80_gb() {
    let json = json!({
        "model_type": "llama", "vocab_size": 32256, "hidden_size": 7168, "intermediate_size": 19200,
        "num_hidden_layers": 62, "num_attention_heads": 56, "num_key_value_heads": 8, "max_position_embeddings": 16384,
    });
    let config = config::Config::parse(&json, &Value::Null).unwrap();
    assert_eq!(config.parameters() / 100_000_000, 333);
    let (card, weights) = (Hardware { memory: 80_000_000_000, ..tensors(DType::BF16) }, 2 * config.parameters());
    card.check_fit(weights, Some(&config)).unwrap();
    assert_eq!(card.cache_budget(weights, &config) * cache::PAGE / 1000, 39);
    assert!(Hardware { memory: 48_000_000_000, ..card }.check_fit(weights, Some(&config)).is_err());
}
