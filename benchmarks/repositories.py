"""The cost of grading Python and Go exercises of Aider's polyglot benchmark, beside their bare test commands.

    python3 benchmarks/repositories.py target/release/assayist CHECKOUT [--every N]

Both sides run each exercise's example once, in a fresh folder, with Go's standard library already compiled. A task's
first grading also runs its reference and its untouched state, and is shown apart.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from measure import Row, measure, read_rows, write_rows

COMMANDS = {"python": f"{shlex.quote(sys.executable)} -m pytest", "go": "go test -count=1 ./..."}
# It has no tests.
LEFT_OUT = "counter"


def example(language: str, exercise: Path) -> Row:
    listed = json.loads((exercise / ".meta/config.json").read_text())["files"]
    files = {listed["solution"][0]: (exercise / listed["example"][0]).read_text()}
    return {"task_id": f"{language}/{exercise.name}", "files": files}


def bare_script(language: str, exercises: list[Path], folder: Path) -> str:
    """Lays the solved exercises out, and gives the shell line that tests them all."""
    lines = []
    for exercise in exercises:
        copy = shutil.copytree(exercise, folder / exercise.name, ignore=shutil.ignore_patterns(".*"))
        for name, text in example(language, exercise)["files"].items():
            (copy / name).write_text(text)
        lines.append(f"cd {shlex.quote(str(copy))} && {COMMANDS[language]}")
    return " && ".join(lines)


def compare(binary: Path, checkout: Path, language: str, every: int, folder: Path) -> None:
    exercises = [
        path for path in sorted((checkout / language / "exercises/practice").iterdir()) if path.name != LEFT_OUT
    ]
    exercises = exercises[::every]
    samples = write_rows(folder / "samples.jsonl", (example(language, exercise) for exercise in exercises))
    results = folder / "results.jsonl"
    grade = [binary, "grade", "--tasks", checkout / language, "--samples", samples, "--out", results, "--jobs", 1]
    environment = {**os.environ, "ASSAYIST_CACHE": str(folder / "cache"), "ASSAYIST_PYTHON": sys.executable}

    measure(["sh", "-c", bare_script(language, exercises, folder / "warm")])
    first = measure(grade, environment)
    bare = measure(["sh", "-c", bare_script(language, exercises, folder / "bare")])
    graded = measure([*grade, "--no-cache"], environment)
    if not all(row["passed"] for row in read_rows(results)):
        raise SystemExit(f"a {language} example did not pass")
    print(
        f"{language}, {len(exercises)} exercises: bare {bare.cpu:.1f} CPU s, graded {graded.cpu:.1f} "
        f"({graded.cpu / bare.cpu:.2f}x; wall {graded.wall / bare.wall:.2f}x); "
        f"the first time, with an empty cache, {first.cpu / bare.cpu:.2f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth exercise")
    options = parser.parse_args()
    for language in COMMANDS:
        with tempfile.TemporaryDirectory() as folder:
            compare(options.binary, options.checkout, language, options.every, Path(folder))


if __name__ == "__main__":
    main()
