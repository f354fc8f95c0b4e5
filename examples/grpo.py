"""A few steps of TRL's GRPO on a very small model, rewarded by assayist. It runs on a CPU.

    pip install trl
    python examples/grpo.py [--steps 4]

For real training, load APPS, TACO, CodeContests or KodCode in place of these tasks, and give it a `prompt` column.
"""

from __future__ import annotations

import argparse
import functools
import json
import tempfile

from assayist.rewards import code_reward
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

# A function's header, what it is to return, and its calls with their results.
TASKS: list[tuple[str, str, list[tuple[object, object]]]] = [
    ("is_odd(n)", "whether n is odd", [([3], True), ([8], False), ([-5], True)]),
    ("last(items)", "the last item, or None if there is none", [([[4, 9]], 9), ([[]], None), ([["a"]], "a")]),
    ("digit_sum(n)", "the sum of the digits of n", [([0], 0), ([47], 11), ([905], 14)]),
    ("spread(values)", "the largest value minus the smallest", [([[2, 7, 3]], 5), ([[4]], 0), ([[-1, 1]], 2)]),
]


def rows() -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for header, result, calls in TASKS:
        inputs, outputs = zip(*calls)
        request = f"Write a Python function `{header}` that returns {result}. Give only the code."
        tests = {"fn_name": header.partition("(")[0], "inputs": inputs, "outputs": outputs}
        found.append({"prompt": [{"role": "user", "content": request}], "input_output": json.dumps(tests)})
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = GRPOConfig(
            output_dir=folder,
            max_steps=options.steps,
            per_device_train_batch_size=6,
            num_generations=6,
            max_completion_length=56,
            temperature=0.7,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            use_cpu=True,
            bf16=False,
            gradient_checkpointing=False,
        )
        trainer = GRPOTrainer(
            model=options.model,
            reward_funcs=functools.partial(code_reward, partial=True, timeout=2),
            args=settings,
            train_dataset=Dataset.from_list(rows()),
        )
        trainer.train()


if __name__ == "__main__":
    main()
