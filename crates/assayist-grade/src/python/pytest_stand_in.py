"""What test files import as `pytest`. It is used even where pytest is installed, so that verdicts do not depend on that."""

from __future__ import annotations

import contextlib
import importlib
import re
import sys
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any, NoReturn


class Skipped(BaseException):
    pass


class Failed(BaseException):
    """Like pytest's, it is not caught by `except Exception`."""


class Unsupported(BaseException):
    """The tests need a part of pytest that is not here."""


class Mark:
    def __init__(self, name: str, arguments: tuple[Any, ...] = (), options: dict[str, Any] | None = None) -> None:
        self.name, self.arguments, self.options = name, arguments, options or {}

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if len(arguments) == 1 and not options and isinstance(arguments[0], (FunctionType, type)):
            arguments[0].pytestmark = [*marks_of(arguments[0]), self]  # type: ignore[union-attr]
            return arguments[0]
        return Mark(self.name, arguments, options)

    def holds(self) -> bool:
        return bool(self.arguments[0] if self.arguments else self.options.get("condition", True))

    def rows(self) -> list[tuple[dict[str, Any], list[Mark]]]:
        """The values and the marks of each row of a `parametrize`."""
        given = {**dict(zip(("argnames", "argvalues"), self.arguments)), **self.options}
        if given.get("indirect"):
            raise Unsupported("indirect parameters")
        names = given["argnames"]
        is_single = isinstance(names, str) and "," not in names
        names = names.replace(",", " ").split() if isinstance(names, str) else names
        rows = [row if isinstance(row, Param) else Param(*([row] if is_single else row)) for row in given["argvalues"]]
        return [(dict(zip(names, row.values)), marks_of(row)) for row in rows]


class Marks:
    def __getattr__(self, name: str) -> Mark:
        return Mark(name)


class Param:
    def __init__(self, *values: object, marks: object = (), id: str = "") -> None:
        self.values, self.pytestmark = values, marks


def marks_of(owner: object) -> list[Mark]:
    marks = owner.get("pytestmark", ()) if isinstance(owner, dict) else getattr(owner, "pytestmark", ())
    return [marks] if isinstance(marks, Mark) else list(marks)


class Approx:
    __array_ufunc__ = None

    def __init__(self, expected: Any, rel: Any = None, abs: Any = None, nan_ok: bool = False) -> None:
        self.expected, self.nan_ok = expected, nan_ok
        self.relative = rel if rel is not None else 1e-6 if abs is None else 0
        self.absolute = 1e-12 if abs is None else abs

    def __eq__(self, actual: object) -> bool:
        return self.is_near(self.expected, actual)

    def __repr__(self) -> str:
        return f"approx({self.expected!r})"

    def is_near(self, expected: Any, actual: Any) -> bool:
        expected, actual = (side.tolist() if hasattr(side, "__array__") else side for side in (expected, actual))
        if isinstance(expected, Mapping):
            has_keys = isinstance(actual, Mapping) and set(actual) == set(expected)
            return has_keys and all(self.is_near(expected[key], actual[key]) for key in expected)
        if isinstance(expected, (list, tuple)):
            has_length = hasattr(actual, "__len__") and len(actual) == len(expected)
            return has_length and all(map(self.is_near, expected, actual))
        if expected == actual:
            return True
        if isinstance(expected, bool) or not all(hasattr(side, "real") for side in (expected, actual)):
            return False
        expected, actual = complex(expected), complex(actual)
        if expected != expected:  # noqa: PLR0124
            return self.nan_ok and actual != actual  # noqa: PLR0124
        tolerance = max(float(self.relative) * abs(expected), float(self.absolute))
        return abs(expected) != float("inf") and bool(abs(actual - expected) <= tolerance)


class Raises:
    def __init__(self, expected: Any, match: str | None) -> None:
        self.expected, self.pattern = expected, match

    def __enter__(self) -> Any:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: object) -> bool:
        if error is None:
            fail(f"DID NOT RAISE {self.expected}")
        self.type, self.value, self.typename = kind, error, type(error).__name__
        return isinstance(error, self.expected) and self.match(self.pattern or "")

    def match(self, pattern: str) -> bool:
        if not re.search(pattern, str(self.value)):
            raise AssertionError(f"{pattern!r} is not in {str(self.value)!r}")
        return True


def raises(expected_exception: Any, *call: Any, **options: Any) -> Raises:
    if not call:
        return Raises(expected_exception, options.get("match"))
    with Raises(expected_exception, None) as caught:
        call[0](*call[1:], **options)
    return caught  # type: ignore[no-any-return]


@contextlib.contextmanager
def warns(expected_warning: Any = Warning, match: str = "") -> Iterator[Any]:
    warnings = importlib.import_module("warnings")
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        yield seen
    if not any(issubclass(one.category, expected_warning) and re.search(match, str(one.message)) for one in seen):
        fail(f"DID NOT WARN {expected_warning}")


def fixture(function: Any = None, *, scope: str = "function", params: Any = None, **options: Any) -> Any:
    def declare(function: Any) -> Any:
        name, autouse = options.get("name", function.__name__), options.get("autouse", False)
        function._fixture = SimpleNamespace(name=name, scope=scope, params=params and list(params), autouse=autouse)
        return function

    return declare(function) if function else declare


def fail(reason: str = "", **_: object) -> NoReturn:
    raise Failed(reason)


def skip(reason: str = "", **_: object) -> NoReturn:
    raise Skipped(reason)


def missing(name: str) -> NoReturn:
    raise AttributeError(name) if name.startswith("_") or name == "pytestmark" else Unsupported(f"pytest.{name}")


def install() -> None:
    module = sys.modules["pytest"] = ModuleType("pytest")
    vars(module).update(approx=Approx, fail=fail, fixture=fixture, mark=Marks(), param=Param, raises=raises)
    vars(module).update(
        skip=skip, xfail=skip, warns=warns, importorskip=lambda name, **_: importlib.import_module(name)
    )
    vars(module).update(deprecated_call=lambda: warns((DeprecationWarning, PendingDeprecationWarning, FutureWarning)))
    vars(module).update(dict.fromkeys(("CaptureFixture", "FixtureRequest", "LogCaptureFixture", "MonkeyPatch"), list))
    vars(module).update(__getattr__=missing)
