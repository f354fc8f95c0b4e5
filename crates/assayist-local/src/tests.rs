//! The whole model against `transformers`, whose values `tests/make_checkpoints.py` records.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use assayist_core::{Message, Reply, Role, Sampling};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::cache::Cache;
use crate::network::Chunk;
use crate::sampling::Sampler;

const REPLY_TOKENS: u32 = 24;

#[derive(Deserialize)]
struct Case {
    request: Request,
    tokens: Vec<u32>,
    logit_stride: usize,
    logits: Vec<f32>,
    attention: Vec<f32>,
    reply: String,
    reply_tokens: u64,
}

#[derive(Default)]
struct Recorder {
    replies: Mutex<Vec<(usize, Result<Reply, String>)>>,
    admitted: AtomicUsize,
    /// How often `stopping` was asked, which is once a pass.
    passes: AtomicUsize,
    budget: Option<usize>,
    stop_after_replies: Option<usize>,
    statuses: Mutex<Vec<String>>,
}

impl Recorder {
    fn in_order(self) -> Vec<Result<Reply, String>> {
        BTreeMap::from_iter(self.replies.into_inner().unwrap()).into_values().collect()
    }
}

impl Ledger for Recorder {
    fn admit(&self, _: usize) -> bool {
        self.admitted.fetch_add(1, Ordering::Relaxed) < self.budget.unwrap_or(usize::MAX)
    }

    fn stopping(&self) -> bool {
        self.passes.fetch_add(1, Ordering::Relaxed);
        self.stop_after_replies.is_some_and(|most| self.replies.lock().unwrap().len() >= most)
    }

    fn deliver(&self, index: usize, reply: Result<Reply, String>) -> Result<(), Halt> {
        self.replies.lock().unwrap().push((index, reply));
        Ok(())
    }

    fn recall(&self, _: &str) -> Option<String> {
        None
    }

    fn remember(&self, _: &str, _: Option<&str>) -> Result<(), Halt> {
        Ok(())
    }

    fn status(&self, text: &str) {
        self.statuses.lock().unwrap().push(text.into());
    }
}

pub fn checkpoint(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checkpoints").join(name)
}

fn open(folder: &Path) -> LocalModel {
    LocalModel::open(folder.to_str().unwrap()).unwrap()
}

fn read_cases(path: &Path) -> Vec<Case> {
    let mut cases: Vec<Case> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    cases.iter_mut().for_each(|case| case.request.sampling.max_tokens = REPLY_TOKENS);
    cases
}

fn tiny(name: &str) -> (LocalModel, Vec<Case>) {
    (open(&checkpoint(name)), read_cases(&checkpoint(name).join("expected.json")))
}

/// A copy of a checkpoint with one setting changed.
fn altered(name: &str, file: &str, key: &str, value: Value) -> TempDir {
    let copy = TempDir::new().unwrap();
    for entry in fs::read_dir(checkpoint(name)).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), copy.path().join(entry.file_name())).unwrap();
    }
    let mut json = folder::read_optional_json(&copy.path().join(file)).unwrap();
    json[key] = value;
    fs::write(copy.path().join(file), json.to_string()).unwrap();
    copy
}

fn ask(text: &str, sampling: Sampling) -> Request {
    Request { messages: vec![Message::new(Role::User, text)], sampling, ..Request::default() }
}

fn greedy(max_tokens: u32) -> Sampling {
    Sampling { max_tokens, ..Sampling::default() }
}

fn answer(model: &LocalModel, requests: &[Request]) -> Vec<Result<Reply, String>> {
    let recorder = Recorder::default();
    model.answer(requests, &recorder).unwrap();
    recorder.in_order()
}

fn answer_one(model: &LocalModel, request: Request) -> Reply {
    answer(model, &[request]).remove(0).unwrap()
}

fn texts(replies: Vec<Result<Reply, String>>) -> Vec<String> {
    replies.into_iter().map(|reply| reply.unwrap().text).collect()
}

fn largest_difference(ours: impl Iterator<Item = f32>, theirs: &[f32]) -> f32 {
    let ours: Vec<f32> = ours.collect();
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().all(|value| value.is_finite()));
    ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max)
}

fn check_against_transformers(model: &LocalModel, cases: &[Case], logit_tolerance: f32) {
    let engine = load_once(&model.engine, &model.location, false).unwrap();
    for case in cases {
        assert_eq!(engine.codec.encode(&case.request).unwrap().tokens(), case.tokens);
        let chunk = Chunk { tokens: case.tokens.clone(), cache: &mut Cache::default(), predictions: 1 };
        let logits = engine.network.logits(&mut [chunk]).unwrap().remove(0);
        let logit_error = largest_difference(logits.into_iter().step_by(case.logit_stride), &case.logits);
        let attention = model.attention(&case.request).unwrap();
        let attention_error = largest_difference(attention.iter().map(|token| token.weight), &case.attention);
        println!("largest differences: logits {logit_error:e}, attention {attention_error:e}");
        assert!(logit_error < logit_tolerance && attention_error < 1e-5);
    }
    let requests: Vec<Request> = cases.iter().map(|case| case.request.clone()).collect();
    let replies = answer(model, &requests);
    assert_eq!(replies.len(), cases.len());
    for (reply, case) in replies.into_iter().map(Result::unwrap).zip(cases) {
        assert_eq!(reply.text, case.reply);
        assert_eq!(
            (reply.usage.input_tokens, reply.usage.output_tokens),
            (case.tokens.len() as u64, case.reply_tokens)
        );
        assert_eq!((reply.greedy, reply.continues_prefix), (true, case.request.prefix.is_some()));
    }
}

#[test]
fn llama_with_llama3_scaling_and_a_tied_head_in_bf16_matches_transformers() {
    let (model, cases) = tiny("llama3");
    check_against_transformers(&model, &cases, 1e-4);
}

#[test]
fn sharded_qwen2_in_f16_matches_transformers() {
    let (model, cases) = tiny("qwen2");
    check_against_transformers(&model, &cases, 1e-4);
}

#[test]
fn a_base_model_with_linear_scaling_and_biases_in_f32_matches_transformers() {
    let (model, cases) = tiny("base");
    check_against_transformers(&model, &cases, 1e-4);
}

#[test]
#[ignore = "needs to download HuggingFaceTB/SmolLM2-135M-Instruct"]
fn a_real_model_matches_transformers() {
    let model = LocalModel::open("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap();
    check_against_transformers(&model, &read_cases(&checkpoint("smollm2-135m.json")), 1e-3);
    let reply = answer_one(&model, ask("What is 1 + 1? Answer in one word.", greedy(64)));
    assert_eq!(reply.finish_reason, "stop");
    assert_eq!(reply.sent["revision"].as_str().unwrap().len(), 40);
}

#[test]
fn attention_spans_cover_the_last_user_message_and_nothing_else() {
    for (name, covered) in [("llama3", "Now for naïve € sums."), ("qwen2", "  Now for naïve € sums.\n")] {
        let (model, cases) = tiny(name);
        let request = &cases[1].request;
        let attention = model.attention(request).unwrap();
        assert_eq!((&attention[0].span, &attention.last().unwrap().span), (&None, &None));
        let mut spans: Vec<_> = attention.into_iter().filter_map(|token| token.span).collect();
        spans.dedup();
        let content = &request.messages.last().unwrap().content;
        assert_eq!(spans.into_iter().map(|span| &content[span]).collect::<String>(), covered);
    }
    let (model, cases) = tiny("base");
    let spans: Vec<_> = model.attention(&cases[3].request).unwrap().into_iter().map(|token| token.span).collect();
    assert_eq!((&spans[0], spans.last().unwrap()), (&None, &Some(6..10)));
}

#[test]
fn a_continuation_keeps_its_first_space() {
    let (model, cases) = tiny("base");
    let engine = load_once(&model.engine, &model.location, false).unwrap();
    assert_eq!(engine.codec.decode(&cases[3].tokens, cases[3].tokens.len() - 1).unwrap(), " the");
}

fn sampled_requests() -> Vec<Request> {
    let sampling = Sampling { temperature: 0.8, top_p: Some(0.9), ..greedy(30) };
    let texts = ["Add a and b.", "Add a and b.", "Add a and c, add a and c, add a and c.", "Sum."];
    (0..).zip(texts).map(|(seed, text)| Request { seed, ..ask(text, sampling.clone()) }).collect()
}

#[test]
fn a_sampled_reply_depends_on_its_seed_and_not_on_its_batch() {
    let (model, cases) = tiny("qwen2");
    let requests = sampled_requests();
    let alone: Vec<String> = requests.iter().map(|request| answer_one(&model, request.clone()).text).collect();
    assert_ne!(alone[0], alone[1]);
    // The long prompt holds the others back by a step, so that they start from a copy of another's cache.
    let batch = [&[requests[0].clone(), cases[2].request.clone()], &requests[..]].concat();
    assert_eq!(texts(answer(&model, &batch))[2..], alone);
}

#[test]
fn replies_survive_losing_their_caches_to_a_small_budget() {
    let (model, _) = tiny("qwen2");
    let requests = sampled_requests();
    let engine = load_once(&model.engine, &model.location, false).unwrap();
    let recorder = Recorder::default();
    Scheduler::new(&engine, &recorder, 3 * Cache::bytes(1, &engine.network.config)).run(&requests).unwrap();
    assert_eq!(texts(recorder.in_order()), texts(answer(&model, &requests)));
}

#[test]
fn guesses_save_passes_and_change_no_token() {
    const LENGTH: usize = 80;
    let (model, cases) = tiny("llama3");
    let engine = load_once(&model.engine, &model.location, false).unwrap();
    let request =
        Request { sampling: Sampling { temperature: 0.1, ..greedy(LENGTH as u32) }, ..cases[0].request.clone() };

    let mut sampler = Sampler::new(&request.sampling, request.seed);
    let (mut tokens, mut cache) = (cases[0].tokens.clone(), Cache::default());
    for _ in 0..LENGTH {
        let chunk = Chunk { tokens: tokens[cache.len()..].to_vec(), cache: &mut cache, predictions: 1 };
        tokens.extend(sampler.pick(&engine.network.logits(&mut [chunk]).unwrap()[0]));
    }
    let recorder = Recorder::default();
    Scheduler::new(&engine, &recorder, usize::MAX).run(&[request]).unwrap();
    assert!(recorder.passes.load(Ordering::Relaxed) < LENGTH);
    assert_eq!(texts(recorder.in_order()), [engine.codec.decode(&tokens, tokens.len() - LENGTH).unwrap()]);
}

#[test]
fn a_reply_ends_before_the_first_stop_string() {
    let (model, cases) = tiny("base");
    let Case { mut request, reply: whole, .. } = cases.into_iter().next().unwrap();
    let stop: String = whole.chars().skip(5).take(6).collect();
    request.sampling.stop = vec![String::new(), "never written".into(), stop.clone()];
    let reply = answer_one(&model, request);
    assert_eq!((&*reply.text, &*reply.finish_reason), (whole.split(&stop).next().unwrap(), "stop"));
    assert!(reply.usage.output_tokens < u64::from(REPLY_TOKENS));
}

#[test]
fn any_of_the_generation_configs_end_tokens_ends_a_reply() {
    let case = tiny("qwen2").1.remove(0);
    let first = (0..case.logits.len()).max_by(|&a, &b| case.logits[a].total_cmp(&case.logits[b]));
    let copy = altered("qwen2", folder::GENERATION_CONFIG, "eos_token_id", json!([1, first]));
    let reply = answer_one(&open(copy.path()), case.request);
    assert_eq!((&*reply.text, &*reply.finish_reason, reply.usage.output_tokens), ("", "stop", 1));
}

#[test]
fn a_prompt_is_never_cut_and_a_reply_ends_with_the_context() {
    let truncation = json!({"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"});
    let copy = altered("qwen2", folder::TOKENIZER, "truncation", truncation);
    let model = open(copy.path());
    let requests = [469, 460].map(|length| ask(&"7".repeat(length), greedy(100)));
    let replies = answer(&model, &requests);
    assert!(replies[0].as_ref().unwrap_err().contains("context holds 512"));
    let reply = replies[1].as_ref().unwrap();
    assert_eq!((&*reply.finish_reason, reply.usage.input_tokens + reply.usage.output_tokens), ("length", 512));
    assert!(!model.attention(&requests[0]).unwrap_err().is::<Halt>());
}

#[test]
fn a_short_reply_is_delivered_first_and_an_interrupt_drops_the_rest() {
    let recorder = Recorder { stop_after_replies: Some(1), ..Recorder::default() };
    tiny("qwen2").0.answer(&[ask("a", greedy(200)), ask("b", greedy(1))], &recorder).unwrap();
    assert_eq!(recorder.replies.lock().unwrap().iter().map(|(index, _)| *index).collect::<Vec<_>>(), [1]);
    assert!(recorder.statuses.lock().unwrap().iter().any(|status| status.contains("tokens/s")));
}

#[test]
fn only_admitted_requests_are_answered_however_many_wait() {
    let recorder = Recorder { budget: Some(70), ..Recorder::default() };
    tiny("qwen2").0.answer(&vec![ask("a", greedy(2)); 80], &recorder).unwrap();
    assert_eq!(recorder.admitted.load(Ordering::Relaxed), 80);
    assert_eq!(recorder.in_order().len(), 70);
}

#[test]
fn a_base_model_refuses_a_request_without_a_prefix() {
    assert!(answer(&tiny("base").0, &[ask("a", greedy(1))])[0].as_ref().unwrap_err().contains("no chat template"));
}

#[test]
fn completion_sets_a_chat_template_aside() {
    let with_template =
        altered("base", folder::TOKENIZER_CONFIG, "chat_template", json!("chat: {{ messages[0].content }}"));
    let case = tiny("base").1.remove(0);
    let reply = answer_one(&open(with_template.path()).completion(true), case.request.clone());
    assert_eq!((reply.continues_prefix, reply.text), (true, case.reply));
    assert!(!answer_one(&open(with_template.path()), ask("a", greedy(1))).continues_prefix);
}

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
