//! The whole model, on the tiny checkpoints that `tests/make_checkpoints.py` writes.

mod agreement;
mod files;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use assayist_core::{Message, Reply, Role, Sampling};
use candle_core::{DType, Device};
use pulp::Arch;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::hardware::Processor;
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
pub struct Recorder {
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

fn open(path: &Path) -> LocalModel {
    LocalModel::open(path.to_str().unwrap()).unwrap()
}

pub fn cpu() -> Hardware {
    Hardware { processor: Processor::Cpu(Arch::new()), memory: 8 << 30 }
}

/// The GPU's code on candle's CPU device. So few numbers at once make it split groups, and the longer prompts too.
pub fn tensors(dtype: DType) -> Hardware {
    Hardware { processor: Processor::Gpu { device: Device::Cpu, dtype, attention_numbers: 40_000 }, ..cpu() }
}

/// Loads the model on `hardware`, whatever this build would choose.
fn on(hardware: &Hardware, model: LocalModel) -> LocalModel {
    let engine = Engine::load(&model.location, model.completion, hardware).unwrap();
    LocalModel { engine: Arc::new(Mutex::new(Some(Arc::new(engine)))), ..model }
}

fn read_cases(path: &Path) -> Vec<Case> {
    let mut cases: Vec<Case> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    cases.iter_mut().for_each(|case| case.request.sampling.max_tokens = REPLY_TOKENS);
    cases
}

fn tiny(name: &str) -> (LocalModel, Vec<Case>) {
    (on(&cpu(), open(&checkpoint(name))), read_cases(&checkpoint(name).join("expected.json")))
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

pub fn ask(text: &str, sampling: Sampling) -> Request {
    Request { messages: vec![Message::new(Role::User, text)], sampling, ..Request::default() }
}

pub fn greedy(max_tokens: u32) -> Sampling {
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
    for (name, hardware) in ["qwen2", "mistral"].into_iter().flat_map(|it| [(it, cpu()), (it, tensors(DType::F32))]) {
        let (model, cases) = tiny(name);
        let (model, requests) = (on(&hardware, model), sampled_requests());
        let alone: Vec<String> = requests.iter().map(|request| answer_one(&model, request.clone()).text).collect();
        assert_ne!(alone[0], alone[1]);
        // These share pages that the same pass fills.
        assert_eq!(texts(answer(&model, &requests)), alone);
        // The long prompts hold the others back by a step, so that they share pages that are filled already.
        let long = ["7", "8", "9"].map(|digit| ask(&digit.repeat(400), greedy(2)));
        let batch = [&[requests[0].clone(), cases[2].request.clone()], &long[..], &requests[..]].concat();
        assert_eq!(texts(answer(&model, &batch))[5..], alone);
    }
}

#[test]
fn on_the_cpu_logits_are_the_same_to_the_bit_however_a_prompt_is_cut_and_whatever_shares_its_pass() {
    for name in ["mistral", "starcoder2", "qwen3"] {
        let (model, cases) = tiny(name);
        let engine = load_once(&model.engine, &model.location, false).unwrap();
        for (size, other) in [(1, &cases[0]), (7, &cases[1]), (90, &cases[0])] {
            let (mut session, mut cache, mut logits) = (engine.network.session(0), Cache::default(), Vec::new());
            for part in cases[2].tokens.chunks(size) {
                let beside = Chunk { tokens: other.tokens.clone(), cache: &mut Cache::default(), predictions: 2 };
                let ours = Chunk { tokens: part.to_vec(), cache: &mut cache, predictions: 1 };
                logits = session.logits(&mut [beside, ours]).unwrap().remove(2);
            }
            assert_eq!(logits, model.logits(&cases[2].request).unwrap());
        }
    }
}

#[test]
fn replies_survive_losing_their_caches_to_a_small_budget() {
    for hardware in [cpu(), tensors(DType::F32)] {
        let (model, requests) = (on(&hardware, open(&checkpoint("qwen2"))), sampled_requests());
        let engine = load_once(&model.engine, &model.location, false).unwrap();
        let recorder = Recorder::default();
        Scheduler::new(&engine, &recorder, 12).run(&requests).unwrap();
        assert_eq!(texts(recorder.in_order()), texts(answer(&model, &requests)));
    }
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
    let mut session = engine.network.session(0);
    for _ in 0..LENGTH {
        let chunk = Chunk { tokens: tokens[cache.len()..].to_vec(), cache: &mut cache, predictions: 1 };
        tokens.extend(sampler.pick(&session.logits(&mut [chunk]).unwrap()[0]));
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
