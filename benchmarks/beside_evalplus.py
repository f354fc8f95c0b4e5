"""Grades HumanEval+'s references with `assayist` and with EvalPlus, on the base tests and on all of them.

    python3 benchmarks/beside_evalplus.py target/release/assayist HumanEvalPlus.jsonl.gz [--every 1] [--copies 5]

It needs `pip install evalplus` for this Python. Both tools use two workers, and have computed their expected values
before they are timed.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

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
        bodies = ((task, f"{task['canonical_solution']}\n# {copy}\n") for task in self.tasks for copy in range(copies))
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth task")
    parser.add_argument("--copies", type=int, default=5, help="samples for each task")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.binary, read_rows(args.tasks)[:: args.every], Path(folder))
        count = len(bench.tasks) * args.copies
        for tests in ("base", "plus"):
            costs = []
            for name, run in (("assayist", bench.ours), ("EvalPlus", bench.theirs)):
                run(tests, 1)
                cost, passed = run(tests, args.copies)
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


if __name__ == "__main__":
    main()
