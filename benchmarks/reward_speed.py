"""Times `assayist.rewards` beside a fresh, unisolated interpreter for each test. Needs the wheel installed.

python3 benchmarks/reward_speed.py [--rounds 5]
"""

from __future__ import annotations

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from assayist.rewards import code_reward, compute_score

INPUTS = [" ".join(map(str, range(size, 0, -1))) + "\n" for size in range(1, 51)]
OUTPUTS = [f"{size}\n" for size in range(1, 51)]
ASSERTS = [f"assert largest([{size}, 1]) == {size}" for size in range(1, 6)]
serial_numbers = itertools.count()


def copies(program: str, count: int) -> list[str]:
    """Each differs, so that no verdict comes from the cache."""
    return [f"serial = {next(serial_numbers)}\n{program}\n" for _ in range(count)]


def fresh(program: str, given: str = "") -> str:
    # Installed packages can make a start several times slower, which would flatter us.
    line = [sys.executable, "-I", "-S", "-c", program]
    return subprocess.run(line, input=given, capture_output=True, text=True, check=True).stdout


def seconds_each(work: Callable[[], Sequence[object]]) -> float:
    started = time.perf_counter()
    results = work()
    if not all(results):
        raise SystemExit("a right program failed")
    return (time.perf_counter() - started) / len(results)


def batch() -> tuple[float, float]:
    programs, cores = copies("print(max(map(int, input().split())))", 64), len(os.sched_getaffinity(0))
    ours = seconds_each(lambda: code_reward(programs, input_output=[{"inputs": INPUTS, "outputs": OUTPUTS}] * 64))

    def passes(program: str) -> bool:
        return [fresh(program, given) for given in INPUTS] == OUTPUTS

    with ThreadPoolExecutor(cores) as pool:
        return ours, seconds_each(lambda: list(pool.map(passes, programs[: 2 * cores])))


def single() -> tuple[float, float]:
    programs = copies("def largest(values):\n    return max(values)", 20)
    ours = seconds_each(lambda: [compute_score("", program, {"assert_case": ASSERTS}) for program in programs])
    return ours, seconds_each(lambda: [[fresh(program + test) for test in ASSERTS] for program in programs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    for name, measure in (("a batch of 64 replies, 50 cases each", batch), ("one call at a time, 5 asserts", single)):
        pairs = [measure() for _ in range(rounds)]
        ours, ratio = statistics.median(ours for ours, _ in pairs), statistics.median(b / a for a, b in pairs)
        print(f"{name}: {1000 * ours:.1f} ms a reply, {ratio:.1f}x as fast")


if __name__ == "__main__":
    main()
