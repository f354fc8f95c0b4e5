"""Finds and runs the tests of a unittest or pytest file. The first failure is raised to the caller."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from fixtures import Fixtures, parameters
from pytest_stand_in import Failed, Mark, Skipped, marks_of

# The variable of a file that names the one test to run.
ONLY = "__only_test__"


def call_if_there(owner: Any, names: str, *arguments: object) -> None:
    for name in names.split():
        function = owner.get(name) if isinstance(owner, dict) else getattr(owner, name, None)
        if function:
            function(*arguments[: len(parameters(function))])


def is_case_class(value: object) -> bool:
    return "unittest" in sys.modules and isinstance(value, type) and issubclass(value, sys.modules["unittest"].TestCase)


def test_names(kind: type) -> list[str]:
    """unittest goes by the alphabet, and pytest by the file."""
    names = dir(kind) if is_case_class(kind) else [name for base in kind.__mro__[::-1] for name in vars(base)]
    found = [name for name in dict.fromkeys(names) if name.startswith("test") and callable(getattr(kind, name))]
    return found or ["runTest"] * hasattr(kind, "runTest")


def variants(marks: list[Mark]) -> Iterator[tuple[dict[str, Any], list[Mark]]]:
    """The arguments and the marks of each run of a test."""
    for rows in itertools.product(*[mark.rows() for mark in marks if mark.name == "parametrize"]):
        arguments = {name: value for values, _ in rows for name, value in values.items()}
        yield arguments, marks + [mark for _, own in rows for mark in own]


class Test:
    """One run of a test function or method."""

    def __init__(self, name: str, function: Any, arguments: dict[str, Any], marks: list[Mark]) -> None:
        self.name, self.function, self.arguments = name, function, arguments
        self.fixtures = [fixture for mark in marks if mark.name == "usefixtures" for fixture in mark.arguments]
        is_marked = any(mark.name == "skip" or (mark.name == "skipif" and mark.holds()) for mark in marks)
        self.is_skipped = is_marked or getattr(function, "__unittest_skip__", False)
        is_marked = any(mark.name == "xfail" and mark.holds() for mark in marks)
        self.may_fail = is_marked or getattr(function, "__unittest_expecting_failure__", False)


class SubTest:
    """The first failure ends the run, so a subtest has nothing to do."""

    def __init__(self, *_: object, **__: object) -> None:
        pass

    __enter__ = __exit__ = __init__


class Suite:
    """The tests of a file. They are all found, with their marks, before any calls the program."""

    def __init__(self, namespace: dict[str, Any], is_by_tests: Callable[[BaseException], bool], lenient: bool) -> None:
        self.namespace, self.is_by_tests, self.lenient = namespace, is_by_tests, lenient
        self.fixtures = Fixtures(namespace)
        self.skips = (Skipped, getattr(sys.modules.get("unittest"), "SkipTest", Skipped))
        # Each class with its tests. A function is in no class.
        self.groups: list[tuple[type | None, list[Test]]] = []
        # The names of the tests, and how many ran to their end.
        self.seen: list[str] = []
        self.passed = 0
        for name, value in list(namespace.items()):
            if isinstance(value, (type, FunctionType)) and value.__module__ == namespace["__name__"]:
                self.collect(name, value)
        if only := namespace.get(ONLY):
            owner, _, name = only.rpartition(".")
            groups = [(kind, tests) for kind, tests in self.groups if kind is namespace.get(owner)]
            self.groups = [(kind, [test for test in tests if test.name == name]) for kind, tests in groups]

    def collect(self, name: str, value: Any) -> None:
        marks = marks_of(self.namespace)
        if isinstance(value, FunctionType) and name.startswith("test") and "_fixture" not in vars(value):
            self.seen.append(name)
            self.groups.append((None, [Test(name, value, *run) for run in variants(marks + marks_of(value))]))
        elif is_case_class(value) or (isinstance(value, type) and name.startswith("Test")):
            # The program could have marked `TestCase` itself.
            own = [dict(vars(base)) for base in value.__mro__ if base.__module__ == value.__module__]
            marks += [mark for members in own for mark in marks_of(members)]
            marks += [Mark("skip") for members in own if members.get("__unittest_skip__")]
            methods = {method: getattr(value, method) for method in test_names(value)}
            self.seen += [f"{name}.{method}" for method in methods]
            tests = [Test(*item, *run) for item in methods.items() for run in variants(marks + marks_of(item[1]))]
            self.groups.append((value, tests))

    def run(self) -> None:
        call_if_there(self.namespace, "setUpModule setup_module", None)
        for kind, tests in self.groups:
            if tests := [test for test in tests if not test.is_skipped]:
                self.attempt(self.run_group, kind, tests)
        self.fixtures.close()
        call_if_there(self.namespace, "tearDownModule teardown_module", None)

    def attempt(self, run: Callable[..., None], *arguments: object, may_fail: bool = False) -> None:
        try:
            run(*arguments)
        except self.skips as skip:
            if not self.is_by_tests(skip):
                raise
        except (Exception, Failed):
            if not may_fail:
                raise

    def run_group(self, kind: type | None, tests: list[Test]) -> None:
        call_if_there(kind, "setUpClass setup_class", kind)
        for test in tests:
            for choice in self.fixtures.choices([*parameters(test.function), *test.fixtures], kind):
                self.attempt(self.run_test, kind, test, choice, may_fail=test.may_fail or self.lenient)
        call_if_there(kind, "tearDownClass teardown_class doClassCleanups", kind)

    def run_test(self, kind: Any, test: Test, choice: dict[str, int]) -> None:
        instance, before = kind and (kind(test.name) if is_case_class(kind) else kind()), self.passed
        with self.fixtures.for_test(instance, {**test.arguments}, choice) as get:
            for fixture in test.fixtures:
                get(fixture)
            if is_case_class(kind):
                # Unlike `run`, `debug` has no result object that could be talked out of a failure.
                instance.subTest = SubTest
                instance.debug()
            else:
                self.call(instance, getattr(instance, test.name) if kind else test.function, get)
            self.passed += 1
        if self.passed == before:
            raise AssertionError(f"{test.name} did not reach its end")

    def call(self, instance: object, function: Any, get: Callable[[str], object]) -> None:
        owner, level = (self.namespace, "function") if instance is None else (instance, "method")
        call_if_there(owner, f"setup_{level}", function)
        result = function(**{parameter: get(parameter) for parameter in parameters(function)})
        if hasattr(result, "cr_frame"):
            __import__("asyncio").run(result)
        call_if_there(owner, f"teardown_{level}", function)
