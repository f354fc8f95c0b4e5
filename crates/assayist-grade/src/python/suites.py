"""Finds and runs the tests of a unittest or pytest file. The first failure is raised to the caller."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

from fixtures import Fixtures, parameters
from pytest_stand_in import Mark, Skipped, marks_of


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


def is_skipped(marks: list[Mark], *owners: object) -> bool:
    by_pytest = any(mark.name == "skip" or (mark.name == "skipif" and mark.holds()) for mark in marks)
    return by_pytest or any(getattr(owner, "__unittest_skip__", False) for owner in owners)


def variants(marks: list[Mark]) -> Iterator[tuple[dict[str, Any], list[Mark]]]:
    """The arguments and the marks of each run of a test."""
    for rows in itertools.product(*[mark.rows() for mark in marks if mark.name == "parametrize"]):
        arguments = {name: value for values, _ in rows for name, value in values.items()}
        yield arguments, marks + [mark for _, own in rows for mark in own]


class Suite:
    def __init__(self, namespace: dict[str, Any], is_by_tests: Callable[[BaseException], bool], lenient: bool) -> None:
        self.namespace, self.is_by_tests, self.lenient = namespace, is_by_tests, lenient
        self.fixtures = Fixtures(namespace)
        # The names of the tests that were come to, and how many of them ran to their end.
        self.seen: list[str] = []
        self.passed = 0

    def members(self) -> dict[str, Any]:
        """The test classes and functions that the file itself defines."""
        found = {}
        for name, value in self.namespace.items():
            is_class = is_case_class(value) or (isinstance(value, type) and name.startswith("Test"))
            is_function = isinstance(value, FunctionType) and name.startswith("test") and "_fixture" not in vars(value)
            if (is_class or is_function) and value.__module__ == self.namespace["__name__"]:
                found[name] = value
        return found

    def run(self, members: dict[str, Any]) -> None:
        call_if_there(self.namespace, "setUpModule setup_module", None)
        for name, value in members.items():
            if isinstance(value, type):
                self.run_class(name, value)
            else:
                self.seen.append(name)
                self.run_variants(value, None)
        self.fixtures.close()
        call_if_there(self.namespace, "tearDownModule teardown_module", None)

    def run_class(self, class_name: str, kind: type) -> None:
        names = test_names(kind)
        self.seen += [f"{class_name}.{name}" for name in names]
        if not names or is_skipped(marks_of(kind), kind):
            return
        with self.skippable():
            call_if_there(kind, "setUpClass setup_class")
            for name in names:
                self.run_variants(getattr(kind, name), kind, name)
            call_if_there(kind, "tearDownClass teardown_class doClassCleanups")

    def run_variants(self, function: Any, kind: type | None, name: str = "") -> None:
        for arguments, marks in variants(marks_of(function) + marks_of(kind) + marks_of(self.namespace)):
            if is_skipped(marks, function):
                continue
            is_flagged = getattr(function, "__unittest_expecting_failure__", False)
            may_fail = is_flagged or self.lenient or any(mark.name == "xfail" and mark.holds() for mark in marks)
            tolerated = (Exception,) if may_fail else ()
            with contextlib.suppress(*tolerated), self.skippable():
                wanted = [fixture for mark in marks if mark.name == "usefixtures" for fixture in mark.arguments]
                for choice in self.fixtures.choices([*parameters(function), *wanted], kind):
                    self.run_one(function, kind, name, {**arguments}, wanted, choice)
                self.passed += 1

    def run_one(self, function: Any, kind: Any, name: str, values: dict[str, Any], wanted: list[str], choice: Any) -> None:
        instance = kind and (kind(name) if is_case_class(kind) else kind())
        function = getattr(instance, name) if kind else function
        with self.fixtures.for_test(instance, values, choice) as get:
            for fixture in wanted:
                get(fixture)
            if is_case_class(kind):
                # Unlike `run`, this leaves no result object that could be talked out of a failure.
                return instance.debug()  # type: ignore[no-any-return]
            owner, level = (instance, "method") if kind else (self.namespace, "function")
            call_if_there(owner, f"setup_{level}", function)
            result = function(**{parameter: get(parameter) for parameter in parameters(function)})
            if hasattr(result, "cr_frame"):
                __import__("asyncio").run(result)
            call_if_there(owner, f"teardown_{level}", function)

    @contextlib.contextmanager
    def skippable(self) -> Iterator[None]:
        """Only the tests may skip themselves."""
        try:
            yield
        except (Skipped, getattr(sys.modules.get("unittest"), "SkipTest", Skipped)) as skip:
            if not self.is_by_tests(skip):
                raise
