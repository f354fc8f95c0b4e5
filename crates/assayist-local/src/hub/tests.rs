//! Downloads, against a hub of our own on loopback.

use std::sync::{Arc, Mutex};
use std::thread;

use assayist_core::content;
use candle_core::DType;
use serde_json::json;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tiny_http::{Response, Server};

use super::*;
use crate::tests::{checkpoint, cpu, tensors};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const LAST_SHARD: &str = "model-00002-of-00002.safetensors";

/// A hub on the loopback with one model, `acme/tiny`, and GGUF files in the folder `small` of `acme/packed`.
struct Mock {
    server: Arc<Server>,
    asked: Arc<Mutex<Vec<String>>>,
    cache: TempDir,
    hardware: Hardware,
}

impl Mock {
    /// `interfere` may replace the answer to a URL, given the request's authorization.
    fn start(interfere: impl Fn(&str, Option<&str>) -> Option<(u16, Vec<u8>)> + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let asked = Arc::new(Mutex::new(Vec::new()));
        let mock =
            Self { server: server.clone(), asked: asked.clone(), cache: TempDir::new().unwrap(), hardware: cpu() };
        thread::spawn(move || {
            for request in server.incoming_requests() {
                asked.lock().unwrap().push(request.url().to_owned());
                let header = request.headers().iter().find(|header| header.field.equiv("authorization"));
                let replaced = interfere(request.url(), header.map(|header| header.value.as_str()));
                let (status, body) = replaced.unwrap_or_else(|| serve(request.url()));
                request.respond(Response::from_data(body).with_status_code(status)).unwrap();
            }
        });
        mock
    }

    fn fetch(&self, name: &str, variables: &[(&str, &str)]) -> Result<Snapshot> {
        let endpoint = format!("http://{}/", self.server.server_addr());
        let variables = [variables, &[("HF_ENDPOINT", &endpoint)]].concat();
        let variable =
            |wanted: &str| variables.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string());
        Hub::new(self.cache.path().into(), variable).fetch(&Repository::parse(name).unwrap(), &self.hardware)
    }

    fn failure(&self, name: &str, variables: &[(&str, &str)]) -> String {
        format!("{:#}", self.fetch(name, variables).unwrap_err())
    }

    fn asked(&self) -> Vec<String> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn files() -> Vec<(String, Vec<u8>)> {
    files_of("qwen2")
}

fn files_of(name: &str) -> Vec<(String, Vec<u8>)> {
    let entries = fs::read_dir(checkpoint(name)).unwrap().map(Result::unwrap);
    entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
}

fn serve(url: &str) -> (u16, Vec<u8>) {
    let (id, files) = match url.contains("acme/packed/") {
        true => {
            ("packed", files_of("gguf").into_iter().map(|(name, bytes)| (format!("small/{name}"), bytes)).collect())
        }
        false => ("tiny", files()),
    };
    if url == format!("/api/models/acme/{id}/revision/main?blobs=true") {
        let listed = files.into_iter().map(|(name, bytes)| {
            let large = name.ends_with(".safetensors").then(|| json!({"sha256": content::hex(&Sha256::digest(bytes))}));
            json!({"rfilename": name, "lfs": large})
        });
        return (200, json!({"sha": COMMIT, "siblings": listed.collect::<Vec<_>>()}).to_string().into());
    }
    let file = files.into_iter().find(|(name, _)| url == format!("/acme/{id}/resolve/{COMMIT}/{name}"));
    file.map_or((404, Vec::new()), |(_, bytes)| (200, bytes))
}

#[test]
fn a_sharded_model_is_downloaded_once_and_then_needs_no_network() {
    let mock = Mock::start(|_, _| None);
    let snapshot = mock.fetch("acme/tiny", &[]).unwrap();
    assert_eq!(snapshot.commit, COMMIT);
    for (name, bytes) in files() {
        assert_eq!(fs::read(snapshot.folder.join(&name)).ok(), (name != "expected.json").then_some(bytes), "{name}");
    }
    mock.asked();
    assert_eq!(mock.fetch("acme/tiny", &[]).unwrap().folder, snapshot.folder);
    assert_eq!(mock.fetch(&format!("acme/tiny@{COMMIT}"), &[("HF_HUB_OFFLINE", "1")]).unwrap().folder, snapshot.folder);
    assert!(mock.asked().is_empty());
}

#[test]
fn a_snapshot_in_the_standard_cache_is_used_only_if_it_is_whole() {
    let (mock, home) = (Mock::start(|_, _| None), TempDir::new().unwrap());
    let root = home.path().join(".cache/huggingface/hub/models--acme--tiny");
    let folder = root.join("snapshots/older");
    fs::create_dir_all(&folder).unwrap();
    fs::create_dir_all(root.join("refs")).unwrap();
    fs::write(root.join("refs/main"), "older").unwrap();
    files().into_iter().for_each(|(name, bytes)| fs::write(folder.join(name), bytes).unwrap());

    let variables = [("HOME", home.path().to_str().unwrap())];
    assert_eq!(mock.fetch("acme/tiny", &variables).unwrap().folder, folder);
    assert!(mock.asked().is_empty());
    fs::remove_file(folder.join(LAST_SHARD)).unwrap();
    assert_eq!(mock.fetch("acme/tiny", &variables).unwrap().commit, COMMIT);
}

#[test]
fn a_gated_model_needs_the_token() {
    let mock =
        Mock::start(|url, token| (url.contains("/resolve/") && token != Some("Bearer open")).then(|| (401, vec![])));
    assert!(mock.failure("acme/tiny", &[]).contains("set HF_TOKEN"));
    assert_eq!(mock.fetch("acme/tiny", &[("HF_TOKEN", "open\n")]).unwrap().commit, COMMIT);
}

#[test]
fn the_login_is_found_where_the_hubs_own_tools_look() {
    let home = TempDir::new().unwrap();
    let [saved, other] = ["token", "other"].map(|name| home.path().join(name));
    fs::write(&saved, "saved\n").unwrap();
    fs::write(&other, "other").unwrap();
    let mut variables = Vec::new();
    for (name, value, expected) in [
        ("HF_HOME", home.path().to_str().unwrap(), Some("Bearer saved")),
        ("HF_TOKEN_PATH", other.to_str().unwrap(), Some("Bearer other")),
        ("HUGGING_FACE_HUB_TOKEN", "older", Some("Bearer older")),
        ("HF_TOKEN", "newer", Some("Bearer newer")),
        ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1", None),
    ] {
        variables.push((name, value));
        let mock = Mock::start(move |_, token| (token != expected).then(|| (401, vec![])));
        assert!(mock.fetch("acme/tiny", &variables).is_ok(), "{name}");
    }
}

#[test]
fn each_failure_names_its_remedy() {
    let mock = Mock::start(|url, _| url.contains("portal").then(|| (200, "<html>Sign in</html>".into())));
    assert!(mock.failure("acme/tiny", &[("HF_HUB_OFFLINE", "True")]).contains("HF_HUB_OFFLINE is set"));
    assert!(mock.asked().is_empty());
    assert!(mock.failure("acme/tinny", &[]).contains("has no model acme/tinny@main"));
    assert!(mock.failure("acme/portal", &[]).contains("Check the network"));
}

#[test]
fn a_model_that_cannot_be_run_is_refused_before_its_weights_are_fetched() {
    let mock = Mock::start(|url, _| url.ends_with("/config.json").then(|| (200, r#"{"model_type": "gpt2"}"#.into())));
    assert!(mock.failure("acme/tiny", &[]).contains("`gpt2`"));
    assert!(!mock.asked().iter().any(|url| url.contains("safetensors")));
}

#[test]
fn a_gguf_model_is_downloaded_with_all_its_parts_and_no_other_file() {
    let (mock, name) = (Mock::start(|_, _| None), "acme/packed/small/starcoder2-00001-of-00002.gguf");
    let snapshot = mock.fetch(name, &[]).unwrap();
    assert_eq!(mock.asked().iter().filter(|url| url.contains("/resolve/")).count(), 2);
    let file = gguf::Gguf::read(&Repository::parse(name).unwrap().path_in(&snapshot.folder)).unwrap();
    assert_eq!(file.config.window, Some(21));
    assert_eq!(mock.fetch(name, &[("HF_HUB_OFFLINE", "1")]).unwrap().commit, COMMIT);
    assert!(mock.failure("acme/packed/small/qwen3.gguf", &[("HF_HUB_OFFLINE", "1")]).contains("not downloaded"));

    for name in ["acme/packed", "acme/packed/qwen3.gguf"] {
        let message = mock.failure(name, &[]);
        assert!(message.contains("small/qwen3.gguf") && !message.contains("00002-of"), "{message}");
    }
    for name in ["acme/packed/../a.gguf", "acme/packed//a.gguf", "acme/packed/config.json"] {
        assert!(Repository::parse(name).is_none(), "{name}");
    }
}

/// A hub whose listing has these weights, and whose config is of a model with 6.7 billion parameters.
fn large_model(weights: serde_json::Value, architecture: &'static str) -> Mock {
    Mock::start(move |url, _| {
        let siblings = json!([{"rfilename": "config.json"}, {"rfilename": "tokenizer.json"}, weights]);
        let listing = json!({"sha": COMMIT, "siblings": siblings, "gguf": {"architecture": architecture}});
        let config = json!({
            "model_type": "llama", "vocab_size": 32000, "hidden_size": 4096, "intermediate_size": 11008,
            "num_hidden_layers": 32, "num_attention_heads": 32, "max_position_embeddings": 16384,
        });
        let answer = if url.starts_with("/api/") { listing } else { config };
        (!url.ends_with("tokenizer.json")).then(|| (200, answer.to_string().into()))
    })
}

#[test]
fn a_model_that_would_not_fit_is_refused_with_the_figure_before_its_weights_are_fetched() {
    let in_f32 = json!({"rfilename": "model.safetensors", "size": 27_000_000_000u64});
    let gguf = json!({"rfilename": "q8.gguf", "size": 9_000_000_000u64});
    for (name, weights, hardware, figures) in [
        (
            "acme/tiny",
            &in_f32,
            cpu(),
            "needs 28.6 GB of memory, 27.0 GB of it for weights, and this machine has 8.6 GB",
        ),
        ("acme/tiny", &in_f32, tensors(DType::BF16), "13.5 GB of it for weights, and the GPU has 8.6 GB free"),
        ("acme/tiny", &json!({"rfilename": "model.safetensors"}), cpu(), "13.5 GB of it for weights"),
        ("acme/tiny/q8.gguf", &gguf, cpu(), "needs 9.3 GB"),
    ] {
        let mut mock = large_model(weights.clone(), "llama");
        mock.hardware = hardware;
        let message = mock.failure(name, &[]);
        assert!(message.contains(figures), "{message}");
        assert!(!mock.asked().iter().any(|url| url.ends_with("safetensors") || url.ends_with("gguf")));
    }
    assert!(large_model(gguf, "gemma3").failure("acme/tiny/q8.gguf", &[]).contains("`gemma3`"));
}

#[test]
fn a_damaged_download_is_never_used() {
    let mock = Mock::start(|url, _| url.ends_with(LAST_SHARD).then(|| (200, "noise".into())));
    assert!(mock.failure("acme/tiny", &[]).contains("cannot download"));
    assert!(mock.failure(&format!("acme/tiny@{COMMIT}"), &[("HF_HUB_OFFLINE", "1")]).contains("not downloaded"));
}

#[test]
fn an_index_cannot_name_a_file_outside_the_snapshot() {
    let index = r#"{"weight_map": {"w": "../w.safetensors"}}"#;
    let mock = Mock::start(move |url, _| url.ends_with("index.json").then(|| (200, index.into())));
    assert!(mock.failure("acme/tiny", &[]).contains("is not a file's name"));
}
