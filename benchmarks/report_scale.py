"""Times `assayist report` on a million result rows, beside Python merely parsing the same file.

    python3 benchmarks/report_scale.py target/release/assayist [--rows 1000000] [--folder DIR]

The target is under 10 s and 1 GB. It makes its own inputs, and exits 1 where the time or the memory is over.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MODELS = 10
VARIANTS = ("original", "lv", "us", "sf", "placebo")
MOST_SECONDS = 10
MOST_MEGABYTES = 1000
PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"


def write_rows(path: Path, rows: int, samples: int, with_texts: bool) -> None:
    rng = random.Random(0)
    words = [f"name_{index}" for index in range(500)]
    lines = [f"    {rng.choice(words)} = {rng.choice(words)}({rng.choice(words)})\n" for _ in range(5000)]
    with path.open("w") as file:
        for task in range(rows // (MODELS * len(VARIANTS) * samples)):
            ease, prompt = rng.random(), " ".join(rng.choices(words, k=40))
            for index in range(MODELS * len(VARIANTS) * samples):
                model, variant = index % MODELS, VARIANTS[index // MODELS % len(VARIANTS)]
                passed = rng.random() < ease + model / 50
                row: dict[str, object] = {"task_id": f"task/{task}", "task_set": "synthetic", "model": f"model-{model}"}
                row.update(variant=variant, passed=passed, outcome="passed" if passed else "wrong_answer")
                if with_texts:
                    code = "def solve():\n" + "".join(rng.choices(lines, k=8))
                    row.update(prompt=f"{variant} {prompt}", response=f"```python\n{code}```", code=code)
                    row.update(meta={"difficulty": "easy"})
                file.write(json.dumps(row) + "\n")


def measure(command: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    started = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} exited {process.returncode}")
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", help="where to put the inputs (about 1.2 GB)")
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        rows = Path(folder, "rows.jsonl")
        for samples, with_texts in ((1, False), (10, False), (1, True)):
            write_rows(rows, options.rows, samples, with_texts)
            _, parsing, _ = measure([sys.executable, "-c", PARSE_ONLY, str(rows)])
            print(f"{samples} a task, {rows.stat().st_size / 1e6:.0f} MB; Python parses it in {parsing:.1f} CPU s")
            for output in ("json", "html"):
                wall, cpu, megabytes = measure([options.binary, "report", str(rows), "--format", output])
                missed |= wall > MOST_SECONDS or megabytes > MOST_MEGABYTES
                figures = f"{wall:.1f} s, {cpu:.1f} CPU s ({cpu / parsing:.2f}x Python), {megabytes:.0f} MB"
                print(f"  {output:5} {figures}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
