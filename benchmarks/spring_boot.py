"""Times 1,000 quick methods from reply to report: split, traced, compiled, served by Spring Boot and joined.

Usage: python3 benchmarks/spring_boot.py PATH_TO_ASSAYIST [METHODS]

Needs a JDK 17, and Maven or ASSAYIST_SPRING_BOOT. Fetching Spring Boot, which happens once, is not timed.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS = 120
BATCH = 100
HEAD = """package com.example.euler.service;

import com.example.euler.dto.ResponseDto;
import org.springframework.stereotype.Service;

@Service
"""


def limit(number: int) -> int:
    return 1000 + 7 * number


def method(number: int) -> str:
    return f"""
    public ResponseDto Question{number}() {{
        ResponseDto dto = new ResponseDto();
        long total = 0;
        for (long k = 1; k <= {limit(number)}; k++) total += k * k;
        dto.setAnswer(total);
        return dto;
    }}
"""


def write_study(folder: Path, count: int) -> None:
    """The problems with their answers, and a recorded reply to each batch."""
    numbers = range(1, count + 1)
    (folder / "euler").mkdir(parents=True)
    for number in numbers:
        (folder / "euler" / f"{number}.txt").write_text(f"Find the sum of the squares from 1 to {limit(number)}.")
    answers = (f"{number}. {sum(k * k for k in range(limit(number) + 1))}\n" for number in numbers)
    (folder / "euler" / "answers.txt").write_text("".join(answers))
    with (folder / "replies.jsonl").open("w") as replies:
        for start in range(0, count, BATCH):
            methods = "".join(map(method, numbers[start : start + BATCH]))
            response = f"```java\n{HEAD}public class From{start + 1} {{{methods}}}\n```"
            print(json.dumps({"task_id": f"euler/{start + 1}", "response": response}), file=replies)


def run(binary: Path, folder: Path, count: int) -> tuple[float, float]:
    """The wall and CPU seconds of a run, in which every method must pass."""
    write_study(folder, count)
    flags = "--study fabrication --form spring-boot --layouts batch --permissions absent --withheld 0"
    inputs = "--tasks euler --model replay:replies.jsonl --max-tokens 32000 --out out"
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run([binary, "run", *flags.split(), *inputs.split()], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    report = json.loads(subprocess.check_output([binary, "report", "out", "--format", "json"], cwd=folder))
    if (passed := report["scores"][0]["passed"]) != count:
        sys.exit(f"only {passed} of {count} methods passed")
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    binary, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    with tempfile.TemporaryDirectory() as folder:
        run(binary, Path(folder, "warm-up"), 1)
        wall, cpu = run(binary, Path(folder, "timed"), count)
    print(f"{count} methods: {wall:.1f} s ({cpu:.1f} s of CPU); the target for 1,000 is {TARGET_SECONDS} s")
    sys.exit(wall > TARGET_SECONDS)


if __name__ == "__main__":
    main()
