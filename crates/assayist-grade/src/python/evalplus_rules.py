"""What HumanEval+ and MBPP+ need beyond their files: the types of MBPP's inputs, and tasks with several right answers."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from comparison import matches

Retype = Callable[[Any], Any]
DEFAULT_TOLERANCE, RELATIVE_TOLERANCE = 1e-6, 1e-7


def each(retype: Retype) -> Retype:
    return lambda items: [retype(item) for item in items]


def only(position: int, retype: Retype) -> Retype:
    return lambda arguments: [retype(value) if index == position else value for index, value in enumerate(arguments)]


def all_tuples(value: Any) -> Any:
    return tuple(map(all_tuples, value)) if isinstance(value, list) else value


def inner_tuples(items: list[Any]) -> tuple[Any, ...]:
    return tuple(tuple(item) if isinstance(item, list) else item for item in items)


# JSON has no tuples, sets or complex numbers, so these tasks' arguments are converted, by task number.
RETYPINGS: list[tuple[str, Retype]] = [
    ("2 116 132 143 222 261 273 394 399 421 424 429 470 560 579 596 616 630 726 740 744 809", each(tuple)),
    ("63 64 70 94 120 237 272 299 400 409 417 438 473 614 780", each(each(tuple))),
    ("75 413 444 753", only(0, each(tuple))),
    ("106 750", only(1, tuple)),
    ("250 307 405 446 617 720 763 808", only(0, tuple)),
    ("259 401 445", each(lambda rows: tuple(map(tuple, rows)))),
    ("278", only(0, inner_tuples)),
    ("580 615 791", each(all_tuples)),
    ("115", only(0, each(lambda item: set(item) if isinstance(item, list) and item else {}))),
    ("124", lambda arguments: [float(arguments[0]), complex(arguments[1])]),
    ("252", only(0, complex)),
    ("722", only(0, lambda records: {key: tuple(value) for key, value in records.items()})),
]
RETYPE = {f"Mbpp/{number}": retype for numbers, retype in RETYPINGS for number in numbers.split()}

UNORDERED = [
    "similar_elements",
    "find_char_long",
    "common_in_nested_lists",
    "extract_singly",
    "larg_nnum",
    "find_dissimilar",
    "Diff",
    "intersection_array",
]
MATCH_OR_NONE = ("check_str", "text_match_three", "text_starta_endb")


def pyramid_area(edge: float, height: float) -> int:
    """The statement does not say whether the height is slanted; the reference takes it to be."""
    return round(edge**2 + 2 * edge * math.sqrt((edge / 2) ** 2 + height**2))


def padded_digit_distance(one: int, other: int) -> int:
    width = max(len(str(one)), len(str(other)))
    return sum(abs(int(a) - int(b)) for a, b in zip(str(one).zfill(width), str(other).zfill(width)))


OTHER_READINGS: dict[str, Callable[..., Any]] = {
    "surface_Area": pyramid_area,
    "digit_distance_nums": padded_digit_distance,
}


def is_root(coefficients: list[float], x: Any, tolerance: float) -> bool:
    value: float = sum(factor * math.pow(x, power) for power, factor in enumerate(coefficients))
    return abs(value) <= tolerance


def mbpp_oracle(rules: dict[str, Any], arguments: list[Any], expected: Any, actual: Any) -> bool:
    """Whether an answer that differs from the reference's is accepted."""
    name = rules["entry_point"]
    if name in UNORDERED:
        return set(actual) == set(expected)
    if name in MATCH_OR_NONE:
        return (actual is not None and actual is not False) == (expected is not None)
    if name in OTHER_READINGS:
        return bool(actual == OTHER_READINGS[name](*arguments))
    is_waived = name == "are_equivalent" or (name == "sum_div" and actual == 0)
    return bool(is_waived and rules["compat"] == "evalplus")


def all_close(expected: Any, actual: Any, tolerance: float) -> bool:
    if isinstance(expected, (list, tuple)):
        return len(expected) == len(actual) and all(all_close(*pair, tolerance) for pair in zip(expected, actual))
    return bool(
        expected == actual or abs(actual - expected) <= tolerance + RELATIVE_TOLERANCE * abs(expected) < math.inf
    )


def is_right(rules: dict[str, Any], arguments: list[Any], expected: Any, actual: Any) -> bool:
    tolerance, is_compat = rules["tolerance"], rules["compat"] == "evalplus"
    if rules["task_id"].startswith("Mbpp/"):
        if mbpp_oracle(rules, arguments, expected, actual):
            return True
    elif rules["entry_point"] == "find_zero":
        return is_root(arguments[0], actual, tolerance) or (not is_compat and actual == expected)
    if is_compat:
        # Once floats were expected, EvalPlus keeps their tolerance for the rest of the run, integers included.
        slack = tolerance or (DEFAULT_TOLERANCE if rules["floats_seen"] else 0)
        return bool(
            expected == actual or (slack and type(actual) is type(expected) and all_close(expected, actual, slack))
        )
    slack = tolerance or DEFAULT_TOLERANCE
    return matches(
        expected, actual, lambda want, got: abs(got - want) <= slack + RELATIVE_TOLERANCE * abs(want), as_json=False
    )
