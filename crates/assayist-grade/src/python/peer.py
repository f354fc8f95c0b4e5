"""Calls between the tests' process and the candidate's. An object that is not data stays where it is, behind a handle.

A handle never equals a plain value, and does no arithmetic or ordering with one. Two handles are equal if they are
one object, or of one class that compares by value and with equal fields. A handle's `float`, `len` and the like are
asked for once, so that it cannot answer each part of a test differently.
"""

from __future__ import annotations

import collections
import marshal
import operator
from collections.abc import Callable
from typing import Any

from values import HEADER, SCALARS, TAGGED, Codec, read_exactly, write_all

# A message is a tuple that starts with one of these. Numbers keep most frames free of text, which is quicker to check.
CALL, APPLY, RETURN, RETURN_CHANGED, RAISE = range(5)
# The file name of compiled tests.
TESTS = "<tests>"


def state(value: object) -> dict[str, Any] | None:
    """The fields of an object whose class compares by value."""
    if type(value).__eq__ is object.__eq__:
        return None
    slots = [name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()) if name[:2] != "__"]
    return {**{name: getattr(value, name, None) for name in slots}, **getattr(value, "__dict__", {})}


UNARY: dict[str, Callable[..., Any]] = {
    "bool": bool,
    "float": float,
    "index": operator.index,
    "int": int,
    "iter": iter,
    "len": len,
    "next": next,
    "repr": repr,
    "str": str,
}
WITH_ANYTHING: dict[str, Callable[..., Any]] = {
    "getitem": operator.getitem,
    "instancecheck": lambda kind, value: isinstance(value, kind),
    "setattr": setattr,
    "setitem": operator.setitem,
}
# Only between two handles. `result - 1.5` or `result < 2` would let the candidate do the test's own comparing.
BETWEEN_HANDLES = {name: getattr(operator, name) for name in ("add", "sub", "mul", "lt", "le", "gt", "ge")}
OPERATIONS = {**UNARY, **WITH_ANYTHING, **BETWEEN_HANDLES, "getattr": getattr, "eq": operator.eq, "state": state}


class Remote:
    """An object of the other process."""

    __slots__ = ("_handle", "_kind", "_peer")
    _peer: Peer
    _handle: int
    _kind: str

    def __init__(self, peer: Peer, handle: int, kind: str) -> None:
        for name, value in zip(Remote.__slots__, (handle, kind, peer)):
            object.__setattr__(self, name, value)

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        return self._peer.call(self._handle, arguments, keywords)

    def __getattr__(self, name: str) -> Any:
        # Libraries look for hooks such as `__array_interface__`, which must not come from the other side.
        if name.startswith("__") and name not in ("__name__", "__dict__"):
            raise AttributeError(name)
        return self._peer.apply("getattr", self, name)

    def __eq__(self, other: object) -> bool:
        return self is other or (type(other) is Remote and self._peer.equal(self, other))

    def __hash__(self) -> int:
        return hash(self._kind)

    def __deepcopy__(self, _: object) -> Remote:
        return self


def forward(name: str) -> Callable[..., Any]:
    def method(self: Remote, *arguments: object) -> Any:
        if name in BETWEEN_HANDLES and type(arguments[0]) is not Remote:
            return NotImplemented
        return self._peer.apply(name, self, *arguments)

    return method


for operation in (*UNARY, *WITH_ANYTHING, *BETWEEN_HANDLES):
    setattr(Remote, f"__{operation}__", forward(operation))


def seed_generators(source: str) -> None:
    """Makes code that draws random numbers give the same verdict every time."""
    if "random" in source:
        __import__("random").seed(0)
        if "numpy" in source:
            try:
                __import__("numpy.random").random.seed(0)
            except ImportError:
                pass


def explain(error: BaseException) -> str:
    """An exception in one line."""
    try:
        text = str(error)[:1000]
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def update(original: Any, changed: Any) -> None:
    """Repeats on our copy of an argument what the other side did to its own."""
    if isinstance(original, (list, bytearray)):
        original[:] = changed
    elif isinstance(original, collections.deque):
        original.clear()
        original.extend(changed)
    elif isinstance(original, (dict, set)):
        original.clear()
        original.update(changed)
    elif type(original) is tuple:
        for item, changed_item in zip(original, changed):
            update(item, changed_item)
    elif type(original).__name__ == "ndarray":
        original[...] = changed


class Peer(Codec):
    """One end of the conversation. While it waits for an answer it serves the other end's requests."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__()
        self.incoming, self.outgoing = incoming, outgoing
        self.exported: list[Any] = []
        self.handles: dict[int, int] = {}
        self.adopted: dict[int, Any] = {}

    def export(self, value: Any) -> tuple[Any, ...]:
        if type(value) is Remote:
            return self.tag("yours", value._handle)
        is_error_class = isinstance(value, type) and issubclass(value, BaseException)
        if is_error_class and "_handle" in vars(value):
            return self.tag("yours", value._handle)
        handle = self.handles.setdefault(id(value), len(self.exported))
        if handle == len(self.exported):
            self.exported.append(value)
        if is_error_class:
            base = next(base for base in value.__bases__ if issubclass(base, BaseException))
            return self.tag("error", handle, value.__name__, base)
        return self.tag("mine", handle, type(value).__name__)

    def adopt(self, tag: str, parts: tuple[Any, ...]) -> Any:
        handle = parts[0]
        if tag == "yours":
            return self.exported[handle]
        if handle not in self.adopted:
            # `except` needs a real class.
            if tag == "error" and issubclass(parts[2], BaseException):
                self.adopted[handle] = type(parts[1], (parts[2],), {"_handle": handle})
            else:
                self.adopted[handle] = Remote(self, handle, str(parts[1]))
        return self.adopted[handle]

    def write(self, data: bytes) -> None:
        write_all(self.outgoing, data)

    def receive(self) -> tuple[Any, bytes]:
        """A message, and the bytes that it came as."""
        size, kind = HEADER.unpack(read_exactly(self.incoming, HEADER.size))
        payload = read_exactly(self.incoming, size)
        message = marshal.loads(payload)
        return self.rebuild(message) if kind == TAGGED else message, payload

    def equal(self, one: Remote, other: Remote) -> bool:
        return bool(self.apply("eq", one, other))

    def permit(self, operation: str, arguments: tuple[Any, ...]) -> None:
        """Raises if the other side may not do this to one of our objects."""

    def raised(self, error: BaseException, explanation: str) -> BaseException:
        """What to raise here for an exception of the other side's."""
        return error

    def call(self, handle: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self.write(self.dump((CALL, handle, arguments, keywords) if keywords else (CALL, handle, arguments)))
        return self.result((*arguments, *keywords.values()))

    def apply(self, operation: str, *arguments: object) -> Any:
        self.write(self.dump((APPLY, operation, arguments)))
        return self.result((), iterating=operation == "next")

    def result(self, arguments: tuple[Any, ...], iterating: bool = False) -> Any:
        message, payload = self.receive()
        while message[0] in (CALL, APPLY):
            self.answer(message, payload)
            message, payload = self.receive()
        if message[0] == RETURN:
            return message[1]
        if message[0] == RETURN_CHANGED:
            _, value, changed, position = message
            update(arguments, changed)
            return value if position is None else arguments[position]
        _, kind, details, explanation, changed = message
        update(arguments, changed)
        # Inside `all(map(...))` this one would end the test early, and so pass it.
        if issubclass(kind, StopIteration) and not iterating:
            kind = RuntimeError
        error = kind.__new__(kind, *details)
        error.args = tuple(details)
        # Its text may come from a method, or from more than its arguments.
        if explain(error) != explanation and issubclass(kind, Exception):
            text = str(explanation).partition(": ")[2]
            error = kind.__new__(type(kind.__name__, (kind,), {"__str__": lambda _: text}), *details)
            error.args = tuple(details)
        raise self.raised(error, str(explanation))

    def answer(self, message: tuple[Any, ...], payload: bytes) -> None:
        try:
            reply = self.dump(self.perform_call(message, payload) if message[0] == CALL else self.perform(*message[1:]))
        except BaseException as error:
            reply = self.dump_error(error, (*message[2], *dict(*message[3:]).values()) if message[0] == CALL else ())
        self.write(reply)

    def dump_error(self, error: BaseException, arguments: tuple[Any, ...] = ()) -> bytes:
        """The arguments go back too, since they may have been changed before it was raised."""
        details = tuple(detail for detail in error.args if type(detail) in SCALARS)
        return self.dump((RAISE, type(error), details, explain(error), arguments))

    def perform(self, operation: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        self.permit(operation, arguments)
        return RETURN, OPERATIONS[operation](*arguments)

    def perform_call(self, message: tuple[Any, ...], payload: bytes) -> tuple[Any, ...]:
        keywords = message[3] if len(message) > 3 else {}
        value = self.exported[message[1]](*message[2], **keywords)
        arguments = (*message[2], *keywords.values())
        if SCALARS.issuperset(map(type, arguments)):
            return RETURN, value
        position = None
        if type(value) not in SCALARS:
            position = next((index for index, argument in enumerate(arguments) if argument is value), None)
        if self.dump(message)[HEADER.size :] != payload:
            return RETURN_CHANGED, value, arguments, position
        return (RETURN, value) if position is None else (RETURN_CHANGED, None, (), position)
