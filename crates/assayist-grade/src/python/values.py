"""How values cross between the candidate's process and the tests': as plain data, and never with their behaviour.

A frame is a length, a kind and a value in version 2 of the marshal format, which is a type byte and a payload for
each value. Whatever that format lacks becomes a tuple `(MARK, tag, payload)`.
"""

from __future__ import annotations

import builtins
import collections
import marshal
import operator
import os
import struct
from collections.abc import Callable, Iterator, Mapping, MutableSequence
from collections.abc import Set as AbstractSet
from types import FunctionType
from typing import Any

PLAIN, TAGGED, TEXT, RAISED, OUT_OF_MEMORY = range(5)
HEADER = struct.Struct("<IB")
MARK = StopIteration
SCALARS = frozenset({type(None), bool, int, float, complex, str, bytes})
SHARED_TYPES = SCALARS - {type(None)} | {list, tuple, dict, set, frozenset, bytearray, range, object}


def frame(kind: int, payload: bytes) -> bytes:
    return HEADER.pack(len(payload), kind) + payload


def read_exactly(fd: int, size: int) -> bytes:
    data = os.read(fd, size) if size else b""
    if len(data) == size:
        return data
    parts = [data]
    while size := size - len(parts[-1]):
        if not parts[-1]:
            raise EOFError
        parts.append(os.read(fd, min(size, 1 << 20)))
    return b"".join(parts)


def write_all(fd: int, data: bytes) -> None:
    written = os.write(fd, data)
    while written < len(data):
        written += os.write(fd, memoryview(data)[written:])


def is_shared_type(value: object) -> bool:
    """Whether this is a class that both sides have, and that is harmless to call."""
    if type(value) is not type:
        return False
    return value in SHARED_TYPES or (issubclass(value, BaseException) and vars(builtins).get(value.__name__) is value)


def shared_type(name: str) -> Any:
    found = getattr(builtins, name)
    if not is_shared_type(found):
        raise ValueError(f"{name} is not a plain type")
    return found


def array(items: list[Any], dtype: str, shape: tuple[int, ...]) -> Any:
    numpy = __import__("numpy")
    return numpy.array(items, dtype=dtype if numpy.dtype(dtype).kind in "biufcO" else None).reshape(shape)


def from_module(module: str, name: str) -> Callable[..., Any]:
    """Imports the constructor only when a value needs it, so that the fork server stays small."""
    return lambda *parts: operator.attrgetter(name)(__import__(module))(*parts)


def iso_format(value: Any) -> tuple[str]:
    return (value.isoformat(),)


# By a class's full name: the parts of a value, and the value from its parts.
LIBRARY_TYPES: dict[str, tuple[Callable[[Any], tuple[Any, ...]], Callable[..., Any]]] = {
    "builtins.bytearray": (lambda value: (bytes(value),), lambda data: bytearray(memoryview(data))),
    "builtins.range": (lambda value: (value.start, value.stop, value.step), range),
    "builtins.ellipsis": (lambda _: (), lambda: ...),
    "builtins.dict_keys": (tuple, lambda *keys: dict.fromkeys(keys).keys()),
    "builtins.dict_items": (tuple, lambda *items: dict(items).items()),
    "builtins.dict_values": (tuple, lambda *values: dict(enumerate(values)).values()),
    "collections.Counter": (lambda value: (dict(value),), collections.Counter),
    "collections.OrderedDict": (lambda value: (dict(value.items()),), collections.OrderedDict),
    "collections.defaultdict": (lambda value: (value.default_factory, dict(value)), collections.defaultdict),
    "collections.deque": (lambda value: (list(value), value.maxlen), collections.deque),
    "datetime.date": (iso_format, from_module("datetime", "date.fromisoformat")),
    "datetime.datetime": (iso_format, from_module("datetime", "datetime.fromisoformat")),
    "datetime.time": (iso_format, from_module("datetime", "time.fromisoformat")),
    "datetime.timedelta": (
        operator.attrgetter("days", "seconds", "microseconds"),
        from_module("datetime", "timedelta"),
    ),
    "decimal.Decimal": (lambda value: (str(value),), from_module("decimal", "Decimal")),
    "fractions.Fraction": (operator.attrgetter("numerator", "denominator"), from_module("fractions", "Fraction")),
    "numpy.ndarray": (lambda value: (value.ravel().tolist(), value.dtype.str, value.shape), array),
}

# What a subclass, or a class that stands in for a built-in one, is worth without its methods.
PLAIN_VALUES: tuple[tuple[Any, Callable[[Any], Any]], ...] = (
    (int, int.__int__),
    (float, float.__float__),
    (complex, complex),
    (str, str.__str__),
    (bytes, lambda value: bytes(memoryview(value))),
    (tuple, tuple),
    (frozenset, frozenset),
    (Mapping, lambda value: dict(value.items())),
    (AbstractSet, set),
    (collections.UserString, str),
    (MutableSequence, list),
)


def from_sympy(value: Any) -> object:
    if value.is_Rational:
        return int(value) if value.is_Integer else from_module("fractions", "Fraction")(int(value.p), int(value.q))
    if value.is_number and not value.has(__import__("sympy").zoo):
        return float(value) if value.is_extended_real else complex(value)
    return value


def from_mpmath(value: Any) -> float:
    """A float would round a large whole number."""
    return int(value) if 2**53 < abs(value) < float("inf") and value == int(value) else float(value)


# By a class's full name: the plain number that a value stands for, or the value itself if there is none.
NUMBERS: dict[str, Callable[[Any], object]] = {
    "gmpy2.mpz": int,
    "mpmath.ctx_mp_python._mpc": complex,
    "mpmath.ctx_mp_python._mpf": from_mpmath,
    "sympy.core.expr.Expr": from_sympy,
    "sympy.logic.boolalg.BooleanAtom": bool,
}


class Opaque:
    """An object that could not cross. It equals nothing."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return f"<{self.name} object>"

    def __call__(self) -> None:
        """Lets it stand in for the factory of a `defaultdict`."""


class Drawn(Opaque):
    """An iterator, with what it gave."""

    def __init__(self, name: str, items: list[Any]) -> None:
        self.name, self.items = name, items

    def __iter__(self) -> Iterator[Any]:
        return iter(self.items)


class Digest:
    """A sequence that was too large to send. It equals only the digest of the very same items."""

    def __init__(self, *summary: object) -> None:
        self.summary = summary

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Digest) and self.summary == other.summary

    def __repr__(self) -> str:
        return "<{} of {} items, SHA-256 {}>".format(*self.summary)


class Codec:
    """Turns values into frames, and loaded frames back into values."""

    def __init__(self) -> None:
        self.tagged = False
        self.enclosing: set[int] = set()

    def export(self, value: object) -> tuple[Any, ...]:
        """Tags an object that is not data."""
        return self.tag("opaque", type(value).__name__)

    def adopt(self, tag: str, parts: tuple[Any, ...]) -> Any:
        """The reverse of `export`."""
        if tag == "digest":
            kind, length, digest = parts
            return Digest(kind, length, digest)
        if tag == "drawn":
            return Drawn(*parts)
        if tag != "opaque":
            raise ValueError(f"unknown tag {tag!r}")
        return Opaque(*parts)

    def may_hide_buffer(self, payload: bytes) -> bool:
        """Marshal refuses subclasses, but writes any buffer, such as a numpy value, as bytes under this type byte."""
        return b"s" in payload

    def dump(self, value: object) -> bytes:
        try:
            payload = marshal.dumps(value, 2)  # type: ignore[arg-type]
            if type(value) in SCALARS or not self.may_hide_buffer(payload):
                return HEADER.pack(len(payload), PLAIN) + payload
        except ValueError:
            pass
        self.tagged = False
        payload = marshal.dumps(self.flatten(value), 2)
        return frame(TAGGED if self.tagged else PLAIN, payload)

    def tag(self, tag: str, *parts: object) -> tuple[Any, ...]:
        self.tagged = True
        return (MARK, tag, self.flatten(parts))

    def flatten(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind in (list, tuple, set, frozenset) and SCALARS.issuperset(map(type, value)):
            return value
        if kind in (list, tuple, set, frozenset, dict):
            return self.flatten_items(value)
        if kind is FunctionType:
            return self.export(value)
        if is_shared_type(value):
            return self.tag("type", value.__name__)
        for ancestor in kind.__mro__:
            name = f"{ancestor.__module__}.{ancestor.__name__}"
            if name in LIBRARY_TYPES:
                return self.tag(name, *LIBRARY_TYPES[name][0](value))
            if name in NUMBERS and (number := NUMBERS[name](value)) is not value:
                return self.flatten(number)
            if name == "numpy.generic":
                item = value.item()
                return float(item) if type(item) is kind else self.flatten(item)
        if issubclass(kind, tuple) and hasattr(kind, "_fields"):
            return self.tag("namedtuple", tuple(kind._fields), tuple(value))
        for base, plain_value in PLAIN_VALUES:
            if issubclass(kind, base):
                return self.flatten(plain_value(value))
        return self.export(value)

    def flatten_items(self, value: Any) -> Any:
        # Data has no cycles, so where one closes there is an object.
        if id(value) in self.enclosing:
            return self.export(value)
        self.enclosing.add(id(value))
        try:
            if type(value) is dict:
                return {self.flatten(key): self.flatten(item) for key, item in value.items()}
            return type(value)(map(self.flatten, value))
        finally:
            self.enclosing.remove(id(value))

    def rebuild(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is dict:
            return {self.rebuild(key): self.rebuild(item) for key, item in value.items()}
        if kind is not tuple or not value or value[0] is not MARK:
            return kind(map(self.rebuild, value))
        tag, parts = value[1], self.rebuild(value[2])
        if tag in LIBRARY_TYPES:
            return LIBRARY_TYPES[tag][1](*parts)
        if tag == "type":
            return shared_type(*parts)
        if tag == "namedtuple":
            return collections.namedtuple("namedtuple", parts[0], rename=True)(*parts[1])
        return self.adopt(tag, parts)
