"""pytest's fixtures: a file's own, and the common built-in ones."""

from __future__ import annotations

import collections
import contextlib
import io
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from types import GeneratorType, SimpleNamespace
from typing import Any

from pytest_stand_in import Unsupported

ABSENT = object()
FUNCTIONS = ("function", "method")


def parameters(function: Any) -> list[str]:
    """The parameters that need a value. `mock.patch` fills the first ones itself."""
    found = import_module("inspect").signature(function).parameters.values()
    named = [one for one in found if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    names = [one.name for one in named if one.default is one.empty]
    patches = getattr(function, "patchings", ())
    return names[
        sum(not patch.attribute_name and patch.new is sys.modules["unittest.mock"].DEFAULT for patch in patches) :
    ]


class MonkeyPatch:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.enter, self.stack, self.patch = stack.enter_context, stack, import_module("unittest.mock").patch

    def setattr(self, target: Any, name: Any, value: Any = ABSENT, raising: bool = True) -> None:
        if value is ABSENT:
            self.enter(self.patch(target, name, create=not raising))
        else:
            self.enter(self.patch.object(target, name, value, create=not raising))

    def delattr(self, target: Any, name: str, raising: bool = True) -> None:
        if raising or hasattr(target, name):
            self.stack.callback(setattr, target, name, getattr(target, name))
            delattr(target, name)

    def setitem(self, mapping: Any, key: object, value: object) -> None:
        self.enter(self.patch.dict(mapping, {key: value}))

    def delitem(self, mapping: Any, key: object, raising: bool = True) -> None:
        self.enter(self.patch.dict(mapping))
        if raising or key in mapping:
            del mapping[key]

    def setenv(self, name: str, value: object) -> None:
        self.setitem(os.environ, name, str(value))

    def delenv(self, name: str, raising: bool = True) -> None:
        self.delitem(os.environ, name, raising)

    def chdir(self, path: str) -> None:
        self.stack.callback(os.chdir, os.getcwd())
        os.chdir(path)


def capsys(stack: contextlib.ExitStack) -> Any:
    streams = [
        stack.enter_context(to(io.StringIO())) for to in (contextlib.redirect_stdout, contextlib.redirect_stderr)
    ]

    def readouterr() -> Any:
        texts = [stream.getvalue() for stream in streams]
        for stream in streams:
            stream.seek(0)
            stream.truncate()
        return collections.namedtuple("Captured", "out err")(*texts)

    return SimpleNamespace(readouterr=readouterr)


class Caplog:
    def __init__(self, stack: contextlib.ExitStack) -> None:
        self.logging, self.stack = import_module("logging"), stack
        self.records: list[Any] = []
        self.clear = self.records.clear
        handler = self.logging.Handler()
        handler.emit = self.records.append
        self.logging.root.addHandler(handler)
        stack.callback(self.logging.root.removeHandler, handler)

    @property
    def messages(self) -> list[str]:
        return [record.getMessage() for record in self.records]

    @property
    def text(self) -> str:
        return "".join(f"{record.levelname:8} {record.name} {record.getMessage()}\n" for record in self.records)

    @contextlib.contextmanager
    def at_level(self, level: object, logger: str | None = None) -> Iterator[None]:
        chosen = self.logging.getLogger(logger)
        with contextlib.ExitStack() as stack:
            stack.callback(chosen.setLevel, chosen.level)
            chosen.setLevel(level)
            yield

    def set_level(self, level: object, logger: str | None = None) -> None:
        self.stack.enter_context(self.at_level(level, logger))


def tmp_path(*_: object, **__: object) -> Any:
    return import_module("pathlib").Path(import_module("tempfile").mkdtemp())


BUILT_IN: dict[str, Callable[[contextlib.ExitStack], Any]] = {
    "capfd": capsys,
    "caplog": Caplog,
    "capsys": capsys,
    "monkeypatch": MonkeyPatch,
    "tmp_path": tmp_path,
    "tmp_path_factory": lambda _: SimpleNamespace(mktemp=tmp_path),
}


class Fixtures:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        # Those whose scope is wider than a test, by their function, class and parameter.
        self.lasting: dict[tuple[object, ...], Any] = {}
        self.stack = contextlib.ExitStack()
        self.close = self.stack.close

    def declared(self, owner: object) -> dict[str, Any]:
        members: list[Any] = [getattr(owner, name, None) for name in dir(owner) if not name.startswith("_")]
        functions = [value for value in (*self.namespace.values(), *members) if type(value).__name__ in FUNCTIONS]
        return {function._fixture.name: function for function in functions if hasattr(function, "_fixture")}

    def choices(self, names: list[str], kind: type | None) -> list[dict[str, int]]:
        """Each way to pick a parameter for the fixtures that have them."""
        declared = self.declared(kind)
        needed = names + [name for name, function in declared.items() if function._fixture.autouse]
        for name in needed:
            needed += [inner for inner in parameters(declared[name]) if inner not in needed] if name in declared else []
        sizes = {name: len(declared[name]._fixture.params or "1") for name in needed if name in declared}
        return [dict(zip(sizes, picks)) for picks in itertools.product(*map(range, sizes.values()))]

    @contextlib.contextmanager
    def for_test(self, instance: object, values: dict[str, Any], choice: dict[str, int]) -> Iterator[Any]:
        """Gives a function from a fixture's name to its value."""
        declared = self.declared(instance)

        def get(name: str) -> Any:
            if name not in values:
                if name not in declared and name not in BUILT_IN:
                    raise Unsupported(f"the fixture {name}")
                values[name] = make(declared[name]) if name in declared else BUILT_IN[name](stack)
            return values[name]

        def make(function: Any) -> Any:
            about = function._fixture
            key = (about.name, type(instance) if about.scope == "class" else None, choice.get(about.name, 0))
            made, owner = ({}, stack) if about.scope == "function" else (self.lasting, self.stack)
            if key not in made:
                param = about.params and about.params[key[2]]
                request = SimpleNamespace(param=param, addfinalizer=owner.callback, getfixturevalue=get)
                made[key] = function(*[request if name == "request" else get(name) for name in parameters(function)])
                if isinstance(made[key], GeneratorType):
                    owner.callback(next, made[key], None)
                    made[key] = next(made[key])
            return made[key]

        with contextlib.ExitStack() as stack:
            for name, function in declared.items():
                if function._fixture.autouse:
                    get(name)
            yield get
