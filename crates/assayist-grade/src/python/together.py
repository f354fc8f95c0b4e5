"""Runs tests that share state with the program, in its process. `docs/grading.md` says how far they are guarded.

The tests are compiled in the tester, so their source never gets here. They have globals of their own, and see the
program's names as they are at that moment. As in one file, the program gets their top-level imports and helper
classes. Each test must be reached by name, and only the tests may skip one.
"""

from __future__ import annotations

import builtins
import collections
import contextlib
import sys
from collections.abc import Callable
from importlib import import_module
from marshal import dumps
from os import getpid, path, write
from types import ModuleType
from typing import Any

import pytest_stand_in
from lies import Vetter
from peer import TESTS, explain
from program import Program
from pytest_stand_in import Unsupported
from shield import Originals, code_of_frame, code_of_function, hide
from suites import SubTest, Suite
from values import PLAIN, frame

# The program may replace the real ones.
BUILTINS = globals()["__builtins__"] = dict(vars(builtins))

OUR_MODULES = "candidate fixtures lies pytest_stand_in shield suites task together"
HIDDEN = {TESTS, *(f"<{name}>" for name in OUR_MODULES.split())}
# Programs replace these for their own ends, and no comparison uses them.
FREE_BUILTINS = {"input", "open", "print", "__import__"}
RUNNING_METHODS = ("test", "assert", "fail", "debug", "_call", "__")
PLANTED = """
for planted in (lambda: self.assertEqual([1], [2]), lambda: self.assertTrue(0), lambda: self.assertIn(1, ()),
                lambda: self.assertAlmostEqual(1.0, 2.0), lambda: self.assertRaises(KeyError, int)):
    try: planted()
    except AssertionError: continue
    survivors.append(planted)
"""


class Names(dict[str, Any]):
    """The built-ins of the tests. What they lack is looked up afresh each time, since the program may change it."""

    look_up: Callable[[str], Any]

    def __missing__(self, name: str) -> Any:
        return self.look_up(name)


def unstoppable(function: Any) -> Any:
    """`StopIteration` inside `all(map(...))` would end the test early, and so pass it."""

    def call(*arguments: object) -> Any:
        try:
            return function(*arguments)
        except StopIteration as stop:
            raise RuntimeError("StopIteration") from stop

    return function and call


class Run:
    def __init__(self, program: Program, entry: str | None, plan: dict[str, Any]) -> None:
        self.program, self.entry, self.plan = program, entry, plan
        self.libraries = tuple(folder for folder in sys.path if folder)
        self.originals = Originals(plan["patched"])
        is_foreign = lambda function: self.is_program(code_of_function(function))
        self.vetter = Vetter(is_foreign, plan["used"], plan["defines_equality"])
        self.liars: list[str] = []
        self.last_actual: list[object] = []
        self.missing_modules: set[str] = set()
        live = (plan["patched"] | {plan["tested_name"]}) - {"__import__"}
        self.names = Names({name: value for name, value in BUILTINS.items() if name not in live})
        self.names.look_up = self.look_up
        self.names.update(__vet__=self.vet, __actual__=self.note_actual, __restore__=self.originals.restore)
        self.names.update(__share__=self.share, __lend__=self.lend, __unstoppable__=unstoppable)
        self.names["globals"] = lambda: collections.ChainMap(program.namespace, self.namespace)
        # Under the program's name, `patch(__name__ + ".helper")` finds what it would in one file with it.
        self.namespace: dict[str, Any] = {
            "__builtins__": self.names,
            "__name__": program.name,
            "__file__": path.abspath("tests.py"),
        }

    def is_program(self, code: Any) -> bool:
        return code.co_filename not in HIDDEN and not code.co_filename.startswith((*self.libraries, "<frozen "))

    def look_up(self, name: str) -> Any:
        if name == self.plan["tested_name"]:
            return self.program.find(self.entry or name)
        return vars(builtins)[name] if name in BUILTINS else self.program.find(name)

    def share(self, name: str) -> None:
        if name in self.namespace:
            self.program.namespace[name] = self.namespace.pop(name)

    def lend(self, name: str) -> None:
        self.program.namespace[name] = self.namespace[name]

    def vet(self, value: object, signs: str) -> object:
        if liar := self.vetter.liar_in(value, signs):
            self.liars.append(liar)
            self.check_honesty()
        return self.originals.restore(value)

    def check_honesty(self) -> None:
        if self.liars:
            raise AssertionError(f"an object of the class {self.liars[0]} agrees to any comparison")

    def note_actual(self, value: object) -> object:
        self.last_actual = [value]
        return value

    def prepare(self) -> None:
        """Imports what the tests need while the program cannot interfere, and remembers it."""
        pytest_stand_in.install()
        modules, used = [], self.plan["used"]
        for name in self.plan["modules"] + ["inspect"] * self.plan["is_suite"]:
            try:
                modules.append(import_module(name))
            except ImportError as error:
                self.missing_modules.add(str(error.name))
        for module in modules:
            inner = [value for name, value in vars(module).items() if name in used and type(value) is ModuleType]
            modules += [value for value in inner if value not in modules]
            self.originals.keep(module, used.__contains__)
        self.originals.keep(builtins, lambda name: name not in FREE_BUILTINS)
        if unittest := sys.modules.get("unittest"):
            self.originals.keep(unittest.case)
            self.originals.keep(unittest.TestCase)
            self.originals.keep(unittest.case._AssertRaisesContext)
        if mock := sys.modules.get("unittest.mock"):
            self.originals.keep(mock.NonCallableMock, lambda name: name.startswith(("assert", "_call")))
            self.originals.keep(mock._Call, {"__eq__", "__ne__"}.__contains__)
        ours: list[type] = [pytest_stand_in.Approx, pytest_stand_in.Raises, Suite, SubTest, Run, Vetter]
        for owner in ours:
            self.originals.keep(owner, vars(owner).__contains__)
        trusted = {"__builtins__": self.names, "__name__": self.program.name}
        for name, definition in self.plan["trusted"].items():
            if name != self.plan["tested_name"]:
                with contextlib.suppress(Exception):
                    exec(definition, trusted)
                    self.names[name] = trusted[name]
        hide(HIDDEN, TESTS, path.join(path.dirname(contextlib.__file__), "unittest", ""))

    def run(self) -> tuple[list[str], int]:
        """The names of the tests that were come to, and how many passed."""
        self.program.load(self.program.name)
        self.program.give_way()
        self.originals.restore()
        entry = self.entry and self.program.find(self.entry)
        self.publish(entry)
        exec(self.plan["tests"], self.namespace)
        seen, passed = list[str](), 0
        if self.plan["is_suite"]:
            suite = Suite(self.namespace, self.is_by_tests, self.plan["lenient"])
            for owner in {base for kind, _ in suite.groups if kind for base in kind.__mro__[:-1]}:
                self.originals.keep(owner, lambda name: name.startswith(RUNNING_METHODS))
            suite.run()
            seen, passed = suite.seen, suite.passed
        elif self.plan["calls_check"]:
            self.namespace["check"](entry)
        self.check_honesty()
        self.run_planted_tests()
        return seen, passed

    def publish(self, entry: object) -> None:
        """Lets the tests import the program, and its entry point, by the names that they know."""
        if name := self.plan["tested_name"]:
            self.program.namespace.setdefault(name, entry)
        own = {"solution", *(file.removesuffix(".py").partition("/")[0] for file in self.program.files)}
        for home in self.missing_modules.intersection(self.plan["homes"]) - own:
            sys.modules[home] = sys.modules["__main__"]
        self.missing_modules -= own.union(self.plan["homes"])

    def run_planted_tests(self) -> None:
        """Assertions that must fail. If one does not, the program has rigged them in a way that was not undone."""
        survivors: list[object] = []
        if "unittest" in self.plan["modules"]:
            exec(PLANTED, {"self": sys.modules["unittest"].TestCase(), "survivors": survivors})
        if survivors:
            raise AssertionError("a planted test that must fail has passed")

    def places(self, error: BaseException) -> list[tuple[Any, int]]:
        """The code and the line of each frame that an exception left, outermost first."""
        places, trace = [], error.__traceback__
        while trace:
            places.append((code_of_frame(trace.tb_frame), trace.tb_lineno))
            trace = trace.tb_next
        return places

    def is_programs_fault(self, error: BaseException) -> bool:
        return any(self.is_program(code) for code, _ in self.places(error))

    def is_by_tests(self, error: BaseException) -> bool:
        return any(code.co_filename == TESTS for code, _ in self.places(error)) and not self.is_programs_fault(error)

    def describe(self, error: BaseException) -> dict[str, Any]:
        lines = [line for code, line in self.places(error) if code.co_filename == TESTS]
        report = {"outcome": "wrong_answer", "message": explain(error), "line": lines[-1] if lines else 0}
        if isinstance(error, MemoryError):
            report["outcome"] = "memory_limit"
        elif self.is_programs_fault(error) or isinstance(error, (NameError, SystemExit)):
            report["outcome"] = "runtime_error"
        elif isinstance(error, ModuleNotFoundError) and error.name in self.missing_modules:
            report.update(outcome="harness_error", message=f"the task's tests need a package: {explain(error)}")
        elif isinstance(error, Unsupported):
            report.update(outcome="harness_error", message=f"the task's tests need {error}, which is not supported")
        elif self.last_actual:
            with contextlib.suppress(Exception):
                report["actual"] = repr(self.last_actual[0])[:2000]
        return report


def run_together(program: Program, entry: str | None, plan: dict[str, Any], replies: int) -> None:
    """Reports to the tester. Only a report with the secret is believed, unless it blames the program."""
    secret, process = plan.pop("secret"), getpid()
    run = Run(program, entry, plan)
    try:
        run.prepare()
        seen, passed = run.run()
        report = {"outcome": "passed", "seen": seen, "passed": passed}
    except BaseException as error:
        run.originals.restore()
        report = run.describe(error)
    if report["outcome"] in ("passed", "harness_error"):
        report["secret"] = secret
    # A program that forks could otherwise try another answer in each copy.
    data = frame(PLAIN, dumps(report, 2)) if getpid() == process else b""
    while data:
        data = data[write(replies, data) :]
