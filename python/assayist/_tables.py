"""Commands as functions. Their tables are lists of flat dicts, which `pandas.DataFrame` takes as they are."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Union

from assayist._command import output_of
from assayist._json import Row, dumps, loads, rows_in

Place = Union[str, "os.PathLike[str]"]


@dataclass(frozen=True)
class Report:
    """What `assayist report` found. `report["scores"]` is one of its tables."""

    findings: list[str]
    caveats: list[str]
    tables: dict[str, list[Row]]

    def __getitem__(self, table: str) -> list[Row]:
        if table not in self.tables:
            raise KeyError(f"this report has no table {table!r}, only {', '.join(self.tables)}")
        return self.tables[table]


def report(*inputs: Place | Iterable[Mapping[str, Any]], models: Sequence[str] = ()) -> Report:
    """Summarises run folders, result files, or the rows that `Grader.grade` returned."""
    with tempfile.TemporaryDirectory(prefix="assayist-") as folder:
        paths = []
        for number, given in enumerate(inputs, 1):
            if not isinstance(given, (str, os.PathLike)):
                path = Path(folder, f"results-{number}.jsonl")
                path.write_text("".join(dumps(row) + "\n" for row in rows_in(given)))
                given = path
            paths.append(os.fspath(given))
        found = loads(output_of(["report", "--format=json", *flags(model=models), "--", *paths]))
    flat = {name: list(map(flattened, table["rows"])) for name, table in found["tables"].items()}
    return Report([finding["text"] for finding in found["findings"]], found["caveats"], flat)


def check(
    *paths: Place,
    entry: str | None = None,
    diff: str | None = None,
    confidence: Literal["low", "medium", "high"] | None = None,
    ignore: Sequence[str] = (),
    config: Place | None = None,
    baseline: Place | None = None,
    online: bool = False,
) -> dict[str, list[Row]]:
    """The tables `findings`, `unverified` and `skipped` of `assayist check`, whose options these are."""
    given = flags(entry=entry, diff=diff, confidence=confidence, ignore=ignore, config=config, baseline=baseline)
    found = loads(
        output_of(
            ["check", "--format=json", *given, *["--online"] * online, "--", *[os.fspath(path) for path in paths]]
        )
    )
    return {name: list(map(flattened, found[name])) for name in ("findings", "unverified", "skipped")}


def tasks(name: Place, *, seed: int = 0) -> list[Row]:
    """The rows of a bundled suite, a benchmark or a task file, for `Grader.grade`."""
    lines = output_of(["suite", "export", f"--seed={seed}", "--", os.fspath(name)]).split("\n")
    return [loads(line) for line in lines if line]


def flags(**options: Place | Sequence[str] | None) -> list[str]:
    listed = {name: [value] if isinstance(value, (str, os.PathLike)) else value for name, value in options.items()}
    return [f"--{name}={os.fspath(value)}" for name, values in listed.items() for value in values or []]


def flattened(row: Mapping[str, Any]) -> Row:
    """A rate keeps its column's name, and its other parts follow, as `pass_at_1_low` and `pass_at_1_high`."""
    flat = {}
    for key, value in row.items():
        parts = value if isinstance(value, dict) else {"value": value}
        flat.update({key if part == "value" else f"{key}_{part}": item for part, item in parts.items()})
    return flat
