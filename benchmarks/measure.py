"""What the benchmarks share: rows in files, and the cost of a command with all its processes (Linux only)."""

from __future__ import annotations

import gzip
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

Row = dict[str, Any]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def read_rows(path: Path) -> list[Row]:
    data = path.read_bytes()
    return [json.loads(line) for line in (gzip.decompress(data) if path.suffix == ".gz" else data).splitlines()]


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def process_tree(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            parent = int(status.read_bytes().rpartition(b")")[2].split()[1])
        except (OSError, IndexError):
            continue
        children.setdefault(parent, []).append(int(status.parent.name))
    tree = [root]
    for pid in tree:
        tree += children.get(pid, [])
    return tree


def tree_megabytes(root: int) -> float:
    """The resident memory of a process and its descendants, with shared pages counted once."""
    kibibytes = 0
    for pid in process_tree(root):
        try:
            kibibytes += int(Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0])
        except (OSError, IndexError):
            continue
    return kibibytes / 1024


def measure(command: Sequence[object], environment: Mapping[str, str] | None = None, memory: bool = False) -> Cost:
    """Memory is sampled ten times a second, which takes time of its own, so it is measured only on request."""
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0.0
    quiet = subprocess.DEVNULL
    with subprocess.Popen(list(map(str, command)), env=environment, stdout=quiet, stderr=quiet) as process:
        while memory and process.poll() is None:
            peak = max(peak, tree_megabytes(process.pid))
            time.sleep(0.1)
    if process.returncode != 0:
        raise SystemExit(f"`{' '.join(map(str, command))}` exited with {process.returncode}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Cost(
        time.perf_counter() - started, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak
    )


def run_for_json(
    command: Sequence[object], environment: Mapping[str, str] | None = None, text: str = ""
) -> tuple[Any, Cost]:
    """What one process prints when it is given `text`, and its cost, with its peak resident memory."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
        given.write(text.encode())
        given.seek(0)
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=environment, stdin=given, stdout=out, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
        out.seek(0)
        errors.seek(0)
        if status != 0:
            raise SystemExit(f"`{command[0]}` failed: {errors.read()[-2000:].decode(errors='replace')}")
        return json.load(out), cost
