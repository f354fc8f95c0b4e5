"""The embedded model beside llama.cpp on a study's workload: 32 HumanEval prompts, and up to 128 tokens for each.

    cargo build --release -p assayist-local --example throughput
    python3 benchmarks/embedded_cpu.py target/release/examples/throughput HumanEval.jsonl.gz LLAMA_CPP BUILD \\
        --pair SMOLLM2_FOLDER f16.gguf --pair q8_0.gguf q8_0.gguf

LLAMA_CPP is its source, as in the `llama-cpp-python` source package under `vendor`, and BUILD is where CMake has built
its target `llama` for this processor. Its `convert_hf_to_gguf.py` makes the GGUF files, which must be of a SmolLM2
model. This needs a C++ compiler, and numpy for the processor's peak. Linux only.

llama.cpp is made to write as many tokens for each prompt as we did. Speeds are compared by CPU time, and both sides get
one thread unless you say otherwise, since on a busy machine llama.cpp's threads spend CPU time waiting for each other.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from measure import Cost, read_rows, run_for_json

PEAK = """
import numpy, time
matrix = numpy.ones((2048, 2048), "float32")
def seconds():
    started = time.process_time()
    matrix @ matrix
    return time.process_time() - started
print(2 * 2048**3 / min(seconds() for _ in range(8)))
"""


def build_driver(source: Path, build: Path, out: Path) -> Path:
    libraries = (build / "bin").resolve()
    includes = [f"-I{source}/include", f"-I{source}/ggml/include"]
    links = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lllama"]
    driver = Path(__file__).with_name("llama_batch.cpp")
    subprocess.run(["c++", "-O2", "-std=c++17", "-w", *includes, str(driver), *links, "-o", str(out)], check=True)
    return out


def operations(config: dict[str, Any], read: int, written: int) -> float:
    """Those of the products with weights, at the least: a prompt skips most of the last layer, and the head."""
    hidden = config["hidden_size"]
    keys = hidden // config["num_attention_heads"] * config["num_key_value_heads"]
    layer, layers = hidden * (2 * hidden + 2 * keys + 3 * config["intermediate_size"]), config["num_hidden_layers"]
    return float(2 * ((layers - 1) * layer * read + (layers * layer + hidden * config["vocab_size"]) * written))


def describe(cost: Cost, tokens: Sequence[int]) -> str:
    read, written = tokens
    return f"{read} tokens read, {written} written, {cost.cpu:.1f} s of CPU, {cost.wall:.1f} s, {cost.megabytes:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ["throughput", "tasks", "llama_cpp", "build"]:
        parser.add_argument(name, type=Path)
    parser.add_argument("--pair", nargs=2, action="append", required=True, metavar=("OURS", "THEIRS"), type=Path)
    parser.add_argument("--prompts", type=int, default=32)
    parser.add_argument("--tokens", type=int, default=128)
    parser.add_argument("--threads", default="1")
    parser.add_argument(
        "--settings",
        nargs="+",
        default=["apart,flash", "apart,plain", "shared,flash"],
        help="llama.cpp's caches and attention; we are compared with the fastest, and with the smallest",
    )
    arguments = parser.parse_args()

    tasks = read_rows(arguments.tasks)[: arguments.prompts]
    messages = [f"Complete this Python function.\n\n```python\n{task['prompt']}```" for task in tasks]
    sampling = {"max_tokens": arguments.tokens}
    with tempfile.TemporaryDirectory() as folder:
        driver = build_driver(arguments.llama_cpp, arguments.build, Path(folder, "llama_batch"))
        requests = Path(folder, "requests.json")
        requests.write_text(
            json.dumps([{"messages": [{"role": "user", "content": text}], "sampling": sampling} for text in messages])
        )
        for ours, theirs in arguments.pair:
            environment = {**os.environ, "RAYON_NUM_THREADS": arguments.threads, "OPENBLAS_NUM_THREADS": "1"}
            output, our_cost = run_for_json([arguments.throughput, ours, requests], environment)
            usages = [reply["usage"] for reply in output["replies"]]
            tokens = [sum(usage[kind] for usage in usages) for kind in ["input_tokens", "output_tokens"]]
            print(f"{ours}: {describe(our_cost, tokens)}", flush=True)

            work = "".join(f"{usage['output_tokens']} {text}\0" for usage, text in zip(usages, messages))
            costs = []
            for settings in arguments.settings:
                command = [driver, theirs, arguments.threads, *settings.split(",")]
                (*their_tokens, repeated), cost = run_for_json(command, text=work)
                print(f"  llama.cpp, {settings}: {describe(cost, their_tokens)}", flush=True)
                if their_tokens != tokens:
                    raise SystemExit("the two sides did not do the same work")
                costs.append(cost)
            speed = min(cost.cpu for cost in costs) / our_cost.cpu
            memory = our_cost.megabytes / min(cost.megabytes for cost in costs)
            print(f"  {speed:.2f}x its speed, in {memory:.2f}x its memory", flush=True)
            if ours.is_dir():
                peak = run_for_json([sys.executable, "-c", PEAK], environment)[0]
                config = json.loads((ours / "config.json").read_bytes())
                rate = operations(config, tokens[0] - repeated, tokens[1]) / our_cost.cpu
                print(f"  {rate / 1e9:.0f} GFLOPS a core, {rate / peak:.0%} of numpy's {peak / 1e9:.0f}", flush=True)


if __name__ == "__main__":
    main()
