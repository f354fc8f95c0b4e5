"""What LiveCodeBench gives every program, as the testers of other contest sets do: many names, and higher limits."""

from __future__ import annotations

import builtins
import functools
import sys
from typing import Any

MODULES = [
    "string",
    "re",
    "datetime",
    "collections",
    "heapq",
    "bisect",
    "copy",
    "math",
    "random",
    "statistics",
    "itertools",
    "functools",
    "operator",
    "io",
    "sys",
    "json",
]


@functools.cache
def given_names() -> dict[str, Any]:
    names: dict[str, Any] = {}
    for module in [*MODULES, "builtins", "typing"]:
        exec(f"from {module} import *", names)
    return {**names, **{module: sys.modules[module] for module in MODULES}}


def raise_limits() -> None:
    sys.setrecursionlimit(50_000)
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(50_000)


def may_use_given_names(source: str) -> bool:
    """Most programs import what they use. They can run in an interpreter without these modules, which forks faster."""
    tables = [__import__("symtable").symtable(source, "solution.py", "exec")]
    imported = {symbol.get_name() for symbol in tables[0].get_symbols() if symbol.is_imported()}
    read = set()
    for table in tables:
        tables += table.get_children()
        is_function = table.get_type() == "function"
        read |= {symbol.get_name() for symbol in table.get_symbols() if symbol.is_global() or not is_function}
    given = given_names()
    return any(given[name] is not vars(builtins).get(name) for name in read - imported if name in given)
