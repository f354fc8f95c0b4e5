"""Whether a returned value is right, by our rules or by another harness's."""

from __future__ import annotations

import cmath
import functools
import json
import numbers
from collections.abc import Callable
from types import CodeType
from typing import Any

from peer import explain
from verdicts import Ended

Close = Callable[[Any, Any], bool]

# The relative error that another order of the same arithmetic can cause, which even an absolute tolerance must allow.
ROUNDING = 1e-9


def without_arrays(value: Any) -> Any:
    return value.tolist() if type(value).__name__ == "ndarray" else value


def float_matches(expected: complex, actual: Any, close: Close) -> bool:
    if expected == actual or (cmath.isnan(expected) and cmath.isnan(actual)):
        return True
    return cmath.isfinite(expected) and not isinstance(actual, bool) and close(expected, complex(actual))


def matches(expected: Any, actual: Any, close: Close, as_json: bool) -> bool:
    """Equality, but floats at any depth need only be `close`. JSON has no tuples, and only text as keys."""
    expected, actual = without_arrays(expected), without_arrays(actual)
    if isinstance(expected, (float, complex)):
        return isinstance(actual, numbers.Number) and float_matches(expected, actual, close)
    if isinstance(expected, (list, tuple)):
        kinds = (list, tuple) if as_json else list if isinstance(expected, list) else tuple
        if not isinstance(actual, kinds) or len(actual) != len(expected):
            return False
        return all(matches(one, other, close, as_json) for one, other in zip(expected, actual))
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or len(actual) != len(expected):
            return False
        if as_json:
            actual = {key if isinstance(key, str) else json.dumps(key): item for key, item in actual.items()}
        return all(key in actual and matches(item, actual[key], close, as_json) for key, item in expected.items())
    return bool(expected == actual)


@functools.lru_cache(maxsize=256)
def compile_checker(source: str) -> CodeType:
    return compile(source, "<checker>", "exec", dont_inherit=True)


def load_checker(source: str) -> Callable[[Any, Any, Any], object]:
    """Afresh each time, so that its variables carry nothing to the next sample."""
    namespace: dict[str, Any] = {"__name__": "checker"}
    try:
        exec(compile_checker(source), namespace)
        accept: Callable[[Any, Any, Any], object] = namespace["accept"]
    except Exception as error:
        raise Ended("harness_error", f"the task's checker gives no `accept` function: {explain(error)}") from None
    return accept


def call_is_right(rules: dict[str, Any], arguments: list[Any], expected: Any, actual: Any) -> bool:
    """For cases whose results are given as JSON."""
    if rules["compat"] == "lcb":
        return bool((list(actual) if isinstance(actual, tuple) else actual) == expected)
    if rules["checker"]:
        return bool(load_checker(rules["checker"])(arguments, expected, actual))
    absolute = rules["tolerance"]
    relative = min(absolute, ROUNDING) if rules["absolute_only"] else absolute

    def close(want: complex, got: complex) -> bool:
        return bool(abs(got - want) <= max(absolute, relative * abs(want)))

    return matches(expected, actual, close, as_json=True)
