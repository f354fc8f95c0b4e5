"""JSON for what data sets hold: numpy's values, dates, and integers beyond Python's limit on digits."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

Row = dict[str, Any]


def plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "isoformat"):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"a value of the type {type(value).__name__} cannot be sent to the grader")


def dumps(value: Any) -> str:
    try:
        return json.dumps(value, default=plain)
    except ValueError:
        # Lifting the limit would change it for the caller's whole process.
        if isinstance(value, int):
            return str(Decimal(value))
        if isinstance(value, dict):
            return "{" + ",".join(f"{json.dumps(str(key))}:{dumps(item)}" for key, item in value.items()) + "}"
        return "[" + ",".join(map(dumps, value)) + "]" if isinstance(value, (list, tuple)) else dumps(plain(value))


def loads(text: str | bytes) -> Any:
    return json.loads(text, parse_int=lambda digits: int(Decimal(digits)))


def rows_in(table: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Iterating over a data frame would give the names of its columns."""
    frame: Any = table
    rows = frame.to_dict("records") if hasattr(table, "iloc") else list(table)
    if not all(isinstance(row, Mapping) for row in rows):
        raise TypeError("expected a list of dicts, a data frame or a data set")
    return rows
