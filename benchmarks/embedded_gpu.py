"""The embedded model beside `transformers` on a GPU, with random BF16 weights in the shapes of real models.

    cargo build --release -p assayist-local --features cuda --example throughput
    python3 benchmarks/embedded_gpu.py target/release/examples/throughput HumanEval.jsonl.gz FOLDER --shape 7b
    python3 benchmarks/embedded_gpu.py target/release/examples/throughput HumanEval.jsonl.gz FOLDER --shape 33b --alone

Both answer 32 HumanEval prompts with 128 tokens each, in one batch. The first prompt's logits and attention are held
against `transformers` with 32-bit floats, beside `transformers`' own error in BF16. It needs torch and transformers,
and room in FOLDER for the weights: 14 GB or 67 GB. `--shape tiny --device cpu` tries the script without a card.
"""

from __future__ import annotations

import argparse
import json
import time
from pathlib import Path
from typing import Any

import tokenizers  # type: ignore[import-not-found, unused-ignore]
import torch  # type: ignore[import-not-found, unused-ignore]
import transformers  # type: ignore[import-not-found, unused-ignore]
from measure import read_rows, run_for_json

SIZES = ["vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads"]
SHAPES = {
    "tiny": {**dict(zip(SIZES, [2000, 64, 96, 2, 4])), "num_key_value_heads": 2},
    # CodeLlama-7B and DeepSeek-Coder-33B.
    "7b": {**dict(zip(SIZES, [32016, 4096, 11008, 32, 32])), "num_key_value_heads": 32},
    "33b": {**dict(zip(SIZES, [32256, 7168, 19200, 62, 56])), "num_key_value_heads": 8},
}
BATCH = 32
TOKENS = 128


def write_model(folder: Path, shape: str, prompts: list[str], device: str) -> None:
    """It has no end token, so every reply has the full length."""
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(prompts, vocab_size=2000, show_progress=False)
    config = transformers.AutoConfig.for_model(
        "llama", max_position_embeddings=16384, bos_token_id=None, eos_token_id=None, **SHAPES[shape]
    )
    torch.manual_seed(1)
    with torch.device(device):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.save_pretrained(folder, max_shard_size="4GB")
    tokenizer.save(str(folder / "tokenizer.json"))


def load(folder: Path, device: str, dtype: Any, attention: str) -> Any:
    return transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype, attn_implementation=attention).to(
        device
    )


def their_speed(model: Any, prompts: list[list[int]]) -> float:
    longest = max(map(len, prompts))
    tokens = torch.tensor([[0] * (longest - len(prompt)) + prompt for prompt in prompts], device=model.device)
    mask = torch.tensor([[0] * (longest - len(prompt)) + [1] * len(prompt) for prompt in prompts], device=model.device)
    settings = {"attention_mask": mask, "do_sample": False, "pad_token_id": 0}
    model.generate(tokens, max_new_tokens=2, **settings)
    started = time.perf_counter()
    # Copying the tokens back waits for the card.
    whole = model.generate(tokens, max_new_tokens=TOKENS, **settings).tolist()
    return len(whole) * (len(whole[0]) - longest) / (time.perf_counter() - started)


def inspect(model: Any, prompt: list[int]) -> dict[str, Any]:
    with torch.no_grad():
        output = model(torch.tensor([prompt], device=model.device), output_attentions=True)
    attention = output.attentions[-1][0, :, -1].float().mean(0)
    return {"logits": output.logits[0, -1].tolist(), "attention": attention.tolist()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["throughput", "tasks", "folder"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--shape", choices=SHAPES, default="7b")
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--alone", action="store_true", help="only show that the model fits and runs")
    arguments = parser.parse_args()

    all_prompts = [task["prompt"] for task in read_rows(arguments.tasks)]
    folder, prompts = arguments.folder / arguments.shape, all_prompts[:BATCH]
    if not (folder / "tokenizer.json").exists():
        write_model(folder, arguments.shape, all_prompts, arguments.device)
        torch.cuda.empty_cache()
    requests = folder / "requests.json"
    requests.write_text(json.dumps([{"prefix": prompt, "sampling": {"max_tokens": TOKENS}} for prompt in prompts]))

    ours = run_for_json([arguments.throughput, folder, requests, "inspect"])[0]
    if ours["replies"][0]["sent"]["device"] != arguments.device:
        raise SystemExit(f"{arguments.throughput} was not built for {arguments.device}")
    our_speed = sum(reply["usage"]["output_tokens"] for reply in ours["replies"]) / ours["seconds"]
    print(f"assayist: {our_speed:.0f} tokens/s", flush=True)
    if arguments.alone:
        return

    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokens = [tokenizer.encode(prompt).ids for prompt in prompts]
    speed = their_speed(load(folder, arguments.device, torch.bfloat16, "sdpa"), tokens)
    print(f"transformers: {speed:.0f} tokens/s; ours is {our_speed / speed:.2f}x", flush=True)
    theirs, exact = (
        inspect(load(folder, arguments.device, dtype, "eager"), tokens[0]) for dtype in [torch.bfloat16, torch.float32]
    )
    for kind in ["logits", "attention"]:
        our_error, their_error = (
            (torch.tensor(side[kind]) - torch.tensor(exact[kind])).abs().max().item() for side in [ours, theirs]
        )
        print(f"largest error in {kind}: {our_error:.1e}, and {their_error:.1e} for transformers in BF16")


if __name__ == "__main__":
    main()
