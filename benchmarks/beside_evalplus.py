"""Grades HumanEval+'s references with `assayist` and with EvalPlus, on the base tests and on all of them.

    python3 benchmarks/beside_evalplus.py target/release/assayist HumanEvalPlus.jsonl.gz [--every 1] [--copies 10 1] [--rounds 2]

It needs `pip install evalplus` for this Python. Both tools use two workers, and have computed their expected values
before they are timed. The last line is the time of the references alone, which no grader can go below.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measure import Cost, Row, measure, read_rows, write_rows

# `evaluate` imports model providers and a data-set library that it does not use here. Leaving them out only helps it.
EVALPLUS = """
import sys, types
sys.modules["evalplus.codegen"] = types.SimpleNamespace(run_codegen=None)
sys.modules["datasets"] = types.SimpleNamespace(load_dataset=None)
from evalplus.evaluate import evaluate
evaluate("humaneval", samples=sys.argv[1], base_only=sys.argv[2] == "base", parallel=2)
"""


class Bench:
    def __init__(self, binary: Path, tasks: list[Row], folder: Path) -> None:
        self.binary, self.tasks, self.folder = binary, tasks, folder
        self.task_files = {
            "base": write_rows(folder / "base.jsonl", ({**task, "plus_input": []} for task in tasks)),
            "plus": write_rows(folder / "plus.jsonl", tasks),
        }

    def samples(self, copies: int) -> Path:
        """With no copies, one sample a task that fails at once, for which a tool computes its expected values."""
        bodies = [(task, f"{task['canonical_solution']}\n# {copy}\n") for task in self.tasks for copy in range(copies)]
        bodies = bodies or [(task, "    raise ValueError\n") for task in self.tasks]
        rows = ({"task_id": task["task_id"], "completion": body} for task, body in bodies)
        return write_rows(self.folder / "samples.jsonl", rows)

    def ours(self, tests: str, copies: int) -> tuple[Cost, int]:
        out = self.folder / "out.jsonl"
        files = ["--tasks", self.task_files[tests], "--samples", self.samples(copies), "--out", out]
        environment = {**os.environ, "ASSAYIST_CACHE": str(self.folder), "ASSAYIST_PYTHON": sys.executable}
        cost = measure([self.binary, "grade", *files, "--jobs", 2, "--no-cache"], environment, memory=True)
        return cost, sum(row["passed"] for row in read_rows(out))

    def theirs(self, tests: str, copies: int) -> tuple[Cost, int]:
        places = {"XDG_CACHE_HOME": str(self.folder), "HUMANEVAL_OVERRIDE_PATH": str(self.task_files["plus"])}
        command = [sys.executable, "-c", EVALPLUS, self.samples(copies), tests]
        cost = measure(command, {**os.environ, **places}, memory=True)
        (report,) = self.folder.glob("samples*eval_results.json")
        results = [result for results in json.loads(report.read_text())["eval"].values() for result in results]
        report.unlink()
        return cost, sum(result["base_status"] == result[f"{tests}_status"] == "pass" for result in results)


def own_seconds(tasks: list[Row]) -> float:
    """The CPU time of the references on all their inputs, in this process, with nothing isolated or compared."""
    started = time.process_time()
    for task in tasks:
        names: dict[str, Any] = {}
        exec(task["prompt"] + task["canonical_solution"], names)  # noqa: S102 (the task file's own references)
        for arguments in task["base_input"] + task["plus_input"]:
            names[task["entry_point"]](*arguments)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth task")
    parser.add_argument("--copies", type=int, nargs=2, default=(10, 1), help="samples a task, for base and plus")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.binary, read_rows(args.tasks)[:: args.every], Path(folder))
        for tests, copies in zip(("base", "plus"), args.copies):
            count, costs = len(bench.tasks) * copies, []
            tools = {"assayist": bench.ours, "EvalPlus": bench.theirs}
            for run in tools.values():
                run(tests, 0)
            # In turns, and the best of each, since a shared machine's speed drifts.
            rounds = [[run(tests, copies) for run in tools.values()] for _ in range(args.rounds)]
            for name, (cost, passed) in zip(tools, map(min, zip(*rounds))):
                costs.append(cost)
                print(
                    f"{tests}, {name}: {passed} of {count} pass; a sample takes {1000 * cost.cpu / count:.1f} ms of CPU "
                    f"and {1000 * cost.wall / count:.1f} ms by the clock; at most {cost.megabytes:.0f} MB",
                    flush=True,
                )
            ours, theirs = costs
            print(
                f"{tests}: {theirs.cpu / ours.cpu:.1f}x by CPU, {theirs.wall / ours.wall:.1f}x by the clock", flush=True
            )
        own = own_seconds(bench.tasks) / len(bench.tasks)
        print(f"plus, the references alone: {1000 * own:.1f} ms of CPU, so at most {theirs.cpu / count / own:.1f}x")


if __name__ == "__main__":
    main()
