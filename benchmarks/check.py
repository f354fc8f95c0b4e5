"""Times `assayist check`, offline, beside ruff and ai-slop-detector on one Python tree.

    python3 benchmarks/check.py target/release/assayist [--tree DIR] [--ruff PROGRAM] [--slop-detector PROGRAM]

The default tree is a copy of this Python's standard library, less its tests. A peer that is not installed is left out.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path


def seconds(command: list[str], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        times.append(time.perf_counter() - start)
        if done.returncode not in (0, 1):
            raise SystemExit(f"`{' '.join(command)}` exited with {done.returncode}: {done.stderr[-300:]}")
    return statistics.median(times)


def copy_standard_library(to: Path) -> Path:
    library = Path(sysconfig.get_paths()["stdlib"])
    for file in library.rglob("*.py"):
        inner = file.relative_to(library)
        if not {"site-packages", "test", "tests", "idle_test"} & set(inner.parts):
            (to / inner).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, to / inner)
    return to


def compare(binary: str, tree: Path, ruff: str, slop_detector: str) -> None:
    command = [binary, "check", str(tree), "--format", "json"]
    review = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    ours = seconds(command, 5)
    print(f"{review['files']} files, {review['lines']} lines, {len(review['findings'])} findings")
    print(f"assayist: {ours:.2f} s, {review['lines'] / ours:,.0f} lines a second")
    for peer, repeats in (
        ([ruff, "check", "--no-cache", "--isolated"], 5),
        ([slop_detector, "--json", "--project"], 1),
    ):
        if shutil.which(peer[0]):
            theirs = seconds([*peer, str(tree)], repeats)
            print(f"{Path(peer[0]).name}: {theirs:.2f} s, {theirs / ours:.2f}x our time")
    files = sorted(tree.rglob("*.py"), key=lambda file: file.stat().st_size)
    usual = files[len(files) // 2]
    lines = len(usual.read_bytes().splitlines())
    print(f"one file of median size ({lines} lines): {1000 * seconds([binary, 'check', str(usual)], 21):.0f} ms")
    print(f"start-up (--version): {1000 * seconds([binary, '--version'], 21):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--tree", type=Path)
    parser.add_argument("--ruff", default="ruff")
    parser.add_argument("--slop-detector", default="slop-detector")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tree = options.tree or copy_standard_library(Path(folder))
        compare(options.binary, tree, options.ruff, options.slop_detector)


if __name__ == "__main__":
    main()
