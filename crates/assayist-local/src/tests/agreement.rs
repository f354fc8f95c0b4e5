//! Every architecture on every backend, against what `transformers` computes with 32-bit floats.

use super::*;

/// The largest differences allowed.
#[derive(Clone, Copy)]
struct Tolerance {
    logit: f32,
    attention: f32,
}

const EXACT: Tolerance = Tolerance { logit: 1e-4, attention: 1e-5 };

const CHECKPOINTS: [&str; 6] = ["llama3", "qwen2", "base", "mistral", "starcoder2", "qwen3"];

fn largest_difference(ours: impl Iterator<Item = f32>, theirs: &[f32]) -> f32 {
    let ours: Vec<f32> = ours.collect();
    assert_eq!(ours.len(), theirs.len());
    assert!(ours.iter().all(|value| value.is_finite()));
    ours.iter().zip(theirs).map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max)
}

fn check_numbers(model: &LocalModel, cases: &[Case], tolerance: Tolerance) {
    let engine = load_once(&model.engine, &model.location, false).unwrap();
    for case in cases {
        assert_eq!(engine.codec.encode(&case.request).unwrap().tokens(), case.tokens);
        let logits = model.logits(&case.request).unwrap();
        let logit_error = largest_difference(logits.into_iter().step_by(case.logit_stride), &case.logits);
        let attention = model.attention(&case.request).unwrap();
        let attention_error = largest_difference(attention.iter().map(|token| token.weight), &case.attention);
        println!("largest differences: logits {logit_error:e}, attention {attention_error:e}");
        assert!(logit_error < tolerance.logit && attention_error < tolerance.attention);
    }
}

fn check_numbers_and_replies(model: &LocalModel, cases: &[Case], tolerance: Tolerance) {
    check_numbers(model, cases, tolerance);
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

fn check_checkpoint(name: &str) {
    for hardware in [cpu(), Hardware { processor: Processor::Cpu(Arch::Scalar), ..cpu() }, tensors(DType::F32)] {
        let (model, cases) = tiny(name);
        check_numbers_and_replies(&on(&hardware, model), &cases, EXACT);
    }
}

#[test]
fn llama_with_llama3_scaling_and_a_tied_head_in_bf16_matches_transformers() {
    check_checkpoint("llama3");
}

#[test]
fn sharded_qwen2_in_f16_matches_transformers() {
    check_checkpoint("qwen2");
}

#[test]
fn a_base_model_with_linear_scaling_and_biases_in_f32_matches_transformers() {
    check_checkpoint("base");
}

#[test]
fn mistral_with_a_sliding_window_matches_transformers() {
    check_checkpoint("mistral");
}

#[test]
fn starcoder2_with_a_sliding_window_matches_transformers() {
    check_checkpoint("starcoder2");
}

#[test]
fn qwen3_matches_transformers() {
    check_checkpoint("qwen3");
}

#[test]
fn gguf_files_match_transformers_with_their_own_tokenizers_and_templates() {
    for (file, expected) in [("llama3", "llama3"), ("starcoder2-00001-of-00002", "starcoder2")] {
        for hardware in [cpu(), tensors(DType::F32)] {
            let model = on(&hardware, open(&checkpoint(&format!("gguf/{file}.gguf"))));
            check_numbers_and_replies(&model, &tiny(expected).1, EXACT);
        }
    }
}

#[test]
fn a_quantised_gguf_file_matches_transformers_with_the_same_rounded_weights() {
    let (path, cases) = (checkpoint("gguf/qwen3.gguf"), read_cases(&checkpoint("gguf/qwen3.json")));
    check_numbers_and_replies(&on(&cpu(), open(&path)), &cases, EXACT);
    // candle's quantised products round their other side to 8 bits.
    check_numbers(&on(&tensors(DType::F32), open(&path)), &cases, Tolerance { logit: 0.2, attention: 0.01 });
}

/// candle multiplies no BF16 on the CPU, so F16 stands in for it, through the same conversions.
#[test]
fn the_gpus_code_in_16_bits_stays_near_transformers() {
    for (model, cases) in CHECKPOINTS.map(tiny) {
        check_numbers(&on(&tensors(DType::F16), model), &cases, Tolerance { logit: 0.04, attention: 0.002 });
    }
}

/// BF16 has three bits fewer than F16.
#[cfg(feature = "cuda")]
#[test]
fn a_card_stays_near_transformers() {
    let (card, tolerance) = (Hardware::find().unwrap(), Tolerance { logit: 8.0 * 0.04, attention: 8.0 * 0.002 });
    for (model, cases) in CHECKPOINTS.map(tiny) {
        check_numbers(&on(&card, model), &cases, tolerance);
    }
    let cases = read_cases(&checkpoint("gguf/qwen3.json"));
    check_numbers(&on(&card, open(&checkpoint("gguf/qwen3.gguf"))), &cases, tolerance);
}

#[test]
#[ignore = "needs to download HuggingFaceTB/SmolLM2-135M-Instruct"]
fn a_real_model_matches_transformers() {
    let model = on(&cpu(), LocalModel::open("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap());
    let cases = read_cases(&checkpoint("smollm2-135m.json"));
    check_numbers_and_replies(&model, &cases, Tolerance { logit: 1e-3, ..EXACT });
    let reply = answer_one(&model, ask("What is 1 + 1? Answer in one word.", greedy(64)));
    assert_eq!(reply.finish_reason, "stop");
    assert_eq!(reply.sent["revision"].as_str().unwrap().len(), 40);
}
