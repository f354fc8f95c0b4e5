"""Times `assayist grade` on HumanEval's references, beside a fork server that isolates nothing.

    python3 benchmarks/grading_speed.py target/release/assayist HumanEval.jsonl.gz [--rounds 5] [--steadiness FILE]

With --steadiness it grades that file of samples instead, with 1 job, 16 jobs, and beside four busy loops, and counts
the verdicts that differ.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import measure, read_rows, write_rows

COPIES = 10
BARE_SERVER = """
import json, os, sys, typing
programs = [json.loads(line)["program"] for line in open(sys.argv[1])]
helper, failed = os.fork(), False
for program in programs[bool(helper) * len(programs) // 2:][:len(programs) // 2]:
    fork = os.fork()
    if fork == 0:
        exec(program, {})
        os._exit(0)
    failed |= os.waitpid(fork, 0)[1] != 0
os._exit(failed or (helper and os.wait()[1] != 0))
"""


def compare_speed(binary: Path, task_file: Path, folder: Path, rounds: int) -> None:
    tasks = read_rows(task_file) * COPIES
    bodies = [f"{task['canonical_solution']}\ncopy_number = {number}\n" for number, task in enumerate(tasks)]
    pairs = list(zip(tasks, bodies))
    samples = write_rows(folder / "samples", ({"task_id": task["task_id"], "completion": body} for task, body in pairs))
    whole = (f"{task['prompt']}{body}{task['test']}\ncheck({task['entry_point']})" for task, body in pairs)
    programs = write_rows(folder / "programs", ({"program": program} for program in whole))
    grade = [binary, "grade", "--tasks", task_file, "--samples", samples, "--out", folder / "out", "--jobs", 2]

    costs = []
    for _ in range(rounds):
        costs.append((measure(grade), measure([sys.executable, "-I", "-c", BARE_SERVER, programs])))
        if not all(row["passed"] for row in read_rows(folder / "out")):
            raise SystemExit("a reference solution failed")
    for name in ("wall", "cpu"):
        pairs_of_seconds = [(getattr(ours, name), getattr(bare, name)) for ours, bare in costs]
        ratios = [ours / bare for ours, bare in pairs_of_seconds]
        each = [1000 * statistics.median(side) / len(tasks) for side in zip(*pairs_of_seconds)]
        print(
            f"{name}: {statistics.median(ratios):.2f}x the bare server ({min(ratios):.2f} to {max(ratios):.2f}); "
            f"{each[0]:.2f} against {each[1]:.2f} ms a sample"
        )


def compare_verdicts(binary: Path, task_file: Path, folder: Path, samples: Path) -> None:
    def outcomes(jobs: int, busy_loops: int) -> list[str]:
        loops = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(busy_loops)]
        try:
            files = ["--tasks", task_file, "--samples", samples, "--out", folder / "out"]
            measure([binary, "grade", *files, "--jobs", jobs, "--timeout", 3, "--no-cache"])
        finally:
            for loop in loops:
                loop.kill()
                loop.wait()
        return [row["outcome"] for row in read_rows(folder / "out")]

    alone = outcomes(1, 0)
    print(f"1 job: {alone.count('passed')} of {len(alone)} pass, {alone.count('timeout')} time out")
    for name, jobs, busy_loops in [("16 jobs", 16, 0), ("2 jobs beside 4 busy loops", 2, 4)]:
        print(f"{name}: {sum(one != other for one, other in zip(alone, outcomes(jobs, busy_loops)))} verdicts differ")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("tasks", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steadiness", type=Path, metavar="FILE")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if args.steadiness:
            compare_verdicts(args.binary, args.tasks, Path(folder), args.steadiness)
        else:
            compare_speed(args.binary, args.tasks, Path(folder), args.rounds)


if __name__ == "__main__":
    main()
