"""Shows that `assayist grade` needs no more memory for more samples, or for a larger task file.

    python3 benchmarks/flat_memory.py target/release/assayist [--samples 10000] [--gigabytes 3] [--folder DIR]

It makes its own inputs, and reports the peak resident memory of the `assayist` process (Linux only).
"""

import argparse
import base64
import gzip
import json
import os
import pickle
import random
import shutil
import subprocess
import tempfile
import time
import zlib
from collections.abc import Iterable
from pathlib import Path

TASK_MEGABYTES = 8


def write_rows(path: Path, rows: Iterable[dict[str, object]]) -> Path:
    with path.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def peak_megabytes(binary: str, tasks: Path, samples: Path) -> float:
    """Grades samples that are all right. `VmHWM` leaves out the programs under test, which `getrusage` would count."""
    results = samples.with_name("results.jsonl")
    command = [binary, "grade", "--tasks", str(tasks), "--samples", str(samples), "--out", str(results)]
    environment = {**os.environ, "ASSAYIST_CACHE": str(samples.with_name("cache"))}
    peak = 0
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
            time.sleep(0.02)
    if process.returncode != 0:
        raise SystemExit(f"`{' '.join(command)}` exited with {process.returncode}")
    with results.open() as graded, samples.open() as given:
        if sum(json.loads(line)["passed"] is True for line in graded) != sum(1 for _ in given):
            raise SystemExit("a right sample did not pass")
    return peak / 1024


def many_samples(binary: str, folder: Path, fewer: int) -> None:
    test = "def check(candidate):\n    assert candidate(2) == 4\n"
    task = {"prompt": "def twice(n):\n", "entry_point": "twice", "test": test}
    tasks = write_rows(folder / "small.jsonl", ({"task_id": number, **task} for number in range(100)))
    peaks = []
    for count in (fewer, 10 * fewer):
        # Every program differs, so that the cache of verdicts fills and saves no work.
        bodies = (f"    return 2 * n + {index} - {index}\n" for index in range(count))
        samples = ({"task_id": index % 100, "completion": body} for index, body in enumerate(bodies))
        peaks.append(peak_megabytes(binary, tasks, write_rows(folder / "samples.jsonl", samples)))
        print(f"{count:>9,} samples: {peaks[-1]:6.1f} MB", flush=True)
    print(f"ten times the samples: {peaks[1] / peaks[0]:.2f}x the memory")


def packed_tests() -> str:
    """Private tests as LiveCodeBench packs them."""
    inputs = [random.Random(seed).randbytes(TASK_MEGABYTES * 2**20 // 6).hex() for seed in range(4)]
    cases = [{"input": text, "output": str(len(text))} for text in inputs]
    return base64.b64encode(zlib.compress(pickle.dumps(json.dumps(cases)), 1)).decode()


def large_task_file(binary: str, folder: Path, gigabytes: float) -> None:
    private = packed_tests()
    task = {"question_content": "Print the input's length.", "public_test_cases": "[]", "private_test_cases": private}
    for size, compressed in ((gigabytes / 10, False), (gigabytes / 10, True), (gigabytes, False)):
        ids = range(round(size * 2**30 / len(private)))
        tasks = write_rows(folder / "large.jsonl", ({"question_id": number, **task} for number in ids))
        if compressed:
            with tasks.open("rb") as plain, gzip.open(tasks := folder / "large.jsonl.gz", "wb", 1) as packed:
                shutil.copyfileobj(plain, packed)
        samples = ({"task_id": number, "solution": "print(len(input()))"} for number in ids)
        peak = peak_megabytes(binary, tasks, write_rows(folder / "samples.jsonl", samples))
        print(f"{size:5.1f} GB of tasks{', gzipped' if compressed else ''}, all graded: {peak:6.1f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary")
    parser.add_argument("--samples", type=int, default=10_000, help="the smaller count; 0 skips this part")
    parser.add_argument("--gigabytes", type=float, default=3, help="the larger task file; 0 skips this part")
    parser.add_argument("--folder", help="where the inputs are made")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        if arguments.samples:
            many_samples(arguments.binary, Path(folder), arguments.samples)
        if arguments.gigabytes:
            large_task_file(arguments.binary, Path(folder), arguments.gigabytes)


if __name__ == "__main__":
    main()
