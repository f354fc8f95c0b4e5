"""Finds values that would win any comparison: each is asked about decoys, which no honest value matches."""

from __future__ import annotations

import builtins
import collections
import operator
import sys
from collections.abc import Callable, Iterator
from itertools import product
from os import urandom
from types import FunctionType, MethodDescriptorType, WrapperDescriptorType
from typing import Any

from values import SCALARS

# The program may replace the real ones.
globals()["__builtins__"] = dict(vars(builtins))

INFINITY = float("inf")
CONTAINERS = (list, tuple, set, frozenset, collections.deque)
# A lie must show on this many decoys of one shape, so that chance cannot condemn an honest value.
TRIES = 3
# So many of the objects on one side of a comparison are tried on so many of the plain values on the other.
PAIRED = 32


def number() -> int:
    return int.from_bytes(urandom(5), "little") + 1


SHAPES: list[Callable[[], object]] = [
    object,
    number,
    lambda: number() / 7,
    lambda: f"{number():x}z" * (1 + number() % 5),
    lambda: urandom(8),
    lambda: [number(), number()],
    lambda: (number(), number()),
    lambda: {number()},
    lambda: {f"{number():x}": number()},
]


def holds(claim: Callable[..., object], *operands: object) -> bool:
    try:
        return bool(claim(*operands))
    except Exception:
        return False


def is_equal(one: object, other: object) -> bool:
    return holds(operator.eq, one, other) or holds(lambda: not operator.ne(one, other))


def altered(value: object) -> object:
    """An object of the same class, with other content in each field."""
    twin = object.__new__(type(value))
    for name, field in vars(value).items():
        vars(twin)[name] = next((decoy for shape in SHAPES if type(decoy := shape()) is type(field)), object())
    return twin


def equals_anything(value: object) -> bool:
    if is_equal(value, True) and is_equal(value, False):
        return True
    shapes = SHAPES + [lambda: altered(value)] * holds(lambda: vars(value) and altered(value) is not None)
    return any(all(is_equal(value, shape()) for _ in range(TRIES)) for shape in shapes)


def is_beyond_infinity(value: Any) -> bool:
    is_infinite = is_equal(value, INFINITY) or is_equal(value, -INFINITY)
    claims = [(operator.lt, -INFINITY), (operator.le, -INFINITY), (operator.gt, INFINITY), (operator.ge, INFINITY)]
    return not is_infinite and any(holds(claim, value, bound) for claim, bound in claims)


def is_near_anything(value: Any) -> bool:
    """Far below and far above, since an honest difference may stop at zero."""
    differences = [operator.sub, lambda one, other: other - one]
    is_near = lambda subtract, far: float(abs(subtract(value, far))) < 1
    return any(all(holds(is_near, subtract, far) for far in (number(), -number())) for subtract in differences)


def contains_anything(value: Any) -> bool:
    return any(all(holds(operator.contains, value, shape()) for _ in range(TRIES)) for shape in (object, SHAPES[3]))


# By its sign in `rewriting.py`: the methods that could tell a lie, and how it shows.
LIES: dict[str, tuple[tuple[str, ...], Callable[[Any], bool]]] = {
    "=": (("__eq__", "__ne__"), equals_anything),
    "<": (("__lt__", "__le__", "__gt__", "__ge__"), is_beyond_infinity),
    "-": (("__sub__", "__rsub__"), is_near_anything),
    "i": (("__contains__",), contains_anything),
}


def compares_fields(kind: Any) -> bool:
    return kind.__eq__ is not object.__eq__ and kind.__dictoffset__ and not hasattr(kind, "assert_called")


def blurs(value: object, plain: Any) -> bool:
    """Whether it equals a number or a text, and also one beside it."""
    beside = [plain + "7q"] if type(plain) is str else [plain - 1, plain + 1]
    return is_equal(value, plain) and any(is_equal(value, other) for other in beside)


def has_neighbours(value: Any) -> bool:
    return type(value) is str or type(value) in (int, float) and abs(value) < 2**40


def parts(value: Any, deep: bool) -> Iterator[object]:
    """A value and, if `deep`, all that its equality may depend on. No method of the program's is called."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        kind = type(value)
        if kind in SCALARS:
            yield value
        if kind in SCALARS or id(value) in seen:
            continue
        seen.add(id(value))
        yield value
        if not deep:
            return
        if issubclass(kind, dict):
            pending += [*dict.keys(value), *dict.values(value)]
        elif base := next((base for base in CONTAINERS if issubclass(kind, base)), None):
            pending += base.__iter__(value)
        elif compares_fields(kind):
            pending += object.__getattribute__(value, "__dict__").values()


class Vetter:
    def __init__(self, is_foreign: Callable[[FunctionType], bool], named: set[str], defines_equality: bool) -> None:
        """`named` is what the tests name. A task that `defines_equality` may ask for a loose one."""
        self.is_foreign, self.named, self.defines_equality = is_foreign, named, defines_equality
        # The program's objects and the plain values of the operand before this one.
        self.before: tuple[list[object], list[object]] = [], []

    def is_suspect(self, kind: type, name: str) -> bool:
        """Whether the method is the program's, or one with which the standard library agrees to anything."""
        method = next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)
        if type(method) is not FunctionType:
            is_default = type(method).__name__ == "MagicProxy"
            return not (method is None or is_default or type(method) in (WrapperDescriptorType, MethodDescriptorType))
        if method.__module__ == "unittest.mock" and kind is not getattr(sys.modules["unittest.mock"], "_Call", None):
            return not ("ANY" in self.named and kind.__name__ == "_ANY") and not issubclass(kind, list)
        return self.is_foreign(method)

    def liar_in(self, value: Any, signs: str) -> str | None:
        """The name of the class of a value that lies. The sign `m` stands for the calls that a mock has seen."""
        if "m" in signs:
            value = value.mock_calls if hasattr(type(value), "assert_called") else None
        suspects: list[object] = []
        plain: list[object] = []
        for part in parts(value, deep="=" in signs):
            if type(part) in SCALARS:
                plain += [part] * (len(plain) < PAIRED and has_neighbours(part))
                continue
            for sign, (methods, shows) in LIES.items():
                if sign in signs and any(self.is_suspect(type(part), name) for name in methods):
                    if shows(part):
                        return type(part).__name__
                    suspects += [part] * (sign == "=" and type(part).__name__ not in self.named)
        return self.guesser_among(suspects[:PAIRED], plain) if "=" in signs and not self.defines_equality else None

    def guesser_among(self, suspects: list[object], plain: list[object]) -> str | None:
        """An object that agrees to a whole range passes the decoys, but not the values beside the expected one."""
        (earlier_suspects, earlier_plain), self.before = self.before, (suspects, plain)
        pairs = [*product(suspects, earlier_plain), *product(earlier_suspects, plain)]
        return next((type(value).__name__ for value, other in pairs if blurs(value, other)), None)
