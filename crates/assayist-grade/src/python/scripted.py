"""Tests that are Python source. They run here and call the program's process, or are sent there if they share state."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
import marshal
import os
from typing import Any

import harmless
import pytest_stand_in
import untrusted
from peer import APPLY, CALL, RAISE, RETURN, RETURN_CHANGED, TESTS, Peer, Remote, explain, seed_generators
from rewriting import compile_tests, expected_tests, plan_together
from suites import Suite
from task_code import task_code
from values import HEADER, PLAIN, TAGGED, frame, read_exactly, write_all
from verdicts import Ended, Verdict, show, verdict

LONGEST_FRAME = 256 << 20
MESSAGE_LENGTHS = {CALL: (3, 4), APPLY: (3,), RETURN: (2,), RETURN_CHANGED: (4,), RAISE: (5,)}
NOTHING = object()
# An object could give the tests another answer to these each time.
CONVERSIONS = {"bool", "float", "index", "int", "len", "repr", "str"}
PROGRAM_FAILURES = ("wrong_answer", "runtime_error", "memory_limit")
# The attribute that marks an exception as the candidate's.
EXPLANATION = "_explanation"


class Candidate(Peer):
    """The tests' end of the conversation. It believes nothing but plain data."""

    ended: Ended | None = None
    last_result: object = NOTHING

    def __init__(self, incoming: int, outgoing: int) -> None:
        super().__init__(incoming, outgoing)
        # What objects have answered since the program last had a reason to change them.
        self.conversions: dict[tuple[str, int], object] = {}

    def end(self, outcome: str, message: str) -> Ended:
        """Settles the verdict, even if a test catches the exception."""
        self.ended = self.ended or Ended(outcome, message)
        return self.ended

    def receive(self) -> tuple[Any, bytes]:
        try:
            size, kind = HEADER.unpack(read_exactly(self.incoming, HEADER.size))
            if size > LONGEST_FRAME:
                raise self.end("output_limit", "the returned value is too large")
            payload = read_exactly(self.incoming, size)
            message = untrusted.loads(payload)
            message = self.rebuild(message) if kind == TAGGED else message
            if type(message) is not tuple or len(message) not in MESSAGE_LENGTHS[message[0]]:
                raise ValueError("an unknown message")
            if message[0] == RAISE and not (issubclass(message[1], BaseException) and type(message[2]) is tuple):
                raise ValueError("a malformed exception")
            return message, payload
        except EOFError:
            raise self.end("runtime_error", "") from None
        except Exception as error:
            raise self.end("runtime_error", f"the program sent something that is no value ({explain(error)})") from None

    def write(self, data: bytes) -> None:
        try:
            write_all(self.outgoing, data)
        except BrokenPipeError:
            raise self.end("runtime_error", "") from None

    def call(self, handle: int, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        self.last_result = NOTHING
        self.conversions.clear()
        self.last_result = super().call(handle, arguments, keywords)
        return self.last_result

    def apply(self, operation: str, *arguments: Any) -> Any:
        if operation in ("next", "setattr", "setitem"):
            self.conversions.clear()
        if operation not in CONVERSIONS:
            return super().apply(operation, *arguments)
        key = (operation, arguments[0]._handle)
        if key not in self.conversions:
            self.conversions[key] = super().apply(operation, *arguments)
        return self.conversions[key]

    def equal(self, one: Remote, other: Remote) -> bool:
        """Compares fields, because the candidate's own `__eq__` may say anything."""
        if one._kind != other._kind:
            return False
        fields = self.apply("state", one)
        return type(fields) is dict and bool(fields) and fields == self.apply("state", other)

    def permit(self, operation: str, arguments: tuple[Any, ...]) -> None:
        # A function's `__globals__` or a generator's frame would lead to the expected values.
        is_name = operation == "getattr" and arguments[1] == "__name__"
        if operation in ("getattr", "setattr") and not is_name:
            raise AttributeError(arguments[1])
        if operation == "state":
            raise TypeError("the tests' objects are not open to inspection")

    def raised(self, error: BaseException, explanation: str) -> BaseException:
        if isinstance(error, MemoryError):
            return self.end("memory_limit", explanation)
        if not isinstance(error, Exception):
            return self.end("runtime_error", explanation)
        vars(error)[EXPLANATION] = explanation
        return error

    def look_up(self, name: str) -> Any:
        return super().call(0, (name,), {})


class Names(dict[str, Any]):
    """The built-ins of the tests. A name that they lack comes from the task's own code, or else from the candidate."""

    def __init__(self, request: dict[str, Any], candidate: Candidate) -> None:
        super().__init__(vars(builtins))
        self.request, self.candidate = request, candidate

    def __missing__(self, name: str) -> Any:
        task = task_code(self.request["stub"], self.request["reference"])
        trusted: dict[str, Any] = {"__builtins__": self, "__name__": TESTS}
        with contextlib.suppress(Exception):
            if name in task.trusted:
                exec(task.definition(name), trusted)
            elif module := harmless.star_source(task.star_modules, name):
                trusted[name] = getattr(__import__(module), name)
        self[name] = value = trusted[name] if name in trusted else self.candidate.look_up(name)
        return value


@functools.lru_cache(maxsize=256)
def statements_by_line(source: str) -> dict[int, ast.stmt]:
    """The innermost statement at each line."""
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    return {line: node for node in statements for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def expected_by(statement: ast.stmt, variables: dict[str, Any]) -> str | None:
    """The right-hand side of `assert left == right`, by value where that takes no call."""
    test = statement.test if isinstance(statement, ast.Assert) else None
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], (ast.Eq, ast.Is)):
        return None
    sides = [side for side in (test.comparators[0], test.left) if not isinstance(side, ast.Call)] or test.comparators
    if isinstance(sides[0], ast.Name) and sides[0].id in variables:
        return show(variables[sides[0].id])
    return ast.unparse(sides[0])


def failing_test(error: BaseException, source: str) -> dict[str, str | None]:
    place, trace = None, error.__traceback__
    while trace:
        place = trace if trace.tb_frame.f_code.co_filename == TESTS else place
        trace = trace.tb_next
    return statement_at(source, place.tb_lineno, place.tb_frame.f_locals) if place else {}


def statement_at(source: str, line: int, variables: dict[str, Any]) -> dict[str, str | None]:
    statement = statements_by_line(source).get(line)
    if statement is None:
        return {}
    shown = ast.Assert(statement.test, None) if isinstance(statement, ast.Assert) else statement
    return {"test": ast.unparse(shown).partition("\n")[0], "expected": expected_by(statement, variables)}


def judge(error: BaseException, candidate: Candidate, source: str) -> Verdict:
    failure = failing_test(error, source)
    ended = candidate.ended or error
    if isinstance(ended, Ended):
        return verdict(ended.outcome, ended.message, **failure)
    if EXPLANATION in vars(error):
        return verdict("runtime_error", vars(error)[EXPLANATION], **failure)
    if isinstance(error, MemoryError):
        return verdict("memory_limit", "the returned value is too large to test", **failure)
    if isinstance(error, ImportError):
        return verdict("harness_error", f"the task's tests need a package: {explain(error)}")
    actual = None if candidate.last_result is NOTHING else show(candidate.last_result)
    return verdict("wrong_answer", explain(error), actual=actual, **failure)


def is_suite(request: dict[str, Any]) -> bool:
    return bool(request["form"] == "suite" or (request["form"] == "asserts" and "test.main(" in request["tests"]))


def verdict_on_suite(source: str, seen: list[str], passed: int) -> Verdict:
    """For a file of which no test failed."""
    if missed := expected_tests(source).difference(seen):
        return verdict("runtime_error", f"the test {min(missed)} did not run")
    if not passed and (seen or "assert" not in source):
        return verdict("harness_error", "the task's test file has no test that runs")
    return verdict("passed")


def run_apart(request: dict[str, Any], job: bytes, incoming: int, outgoing: int) -> Verdict:
    source, name = request["tests"], request["tested_name"]
    tests = compile_tests(source, request["lenient"])
    candidate = Candidate(incoming, outgoing)
    names = Names(request, candidate)
    namespace = {"__builtins__": names, "__name__": TESTS}
    seed_generators(source + request["stub"] + request["reference"])
    try:
        candidate.write(job)
        entry = candidate.result(())
        if name:
            names[name] = entry
        if "pytest" in source:
            pytest_stand_in.install()
        exec(tests, namespace)
        result = verdict("passed")
        if is_suite(request):
            suite = Suite(namespace, lambda error: EXPLANATION not in vars(error), request["lenient"])
            suite.run()
            result = verdict_on_suite(source, suite.seen, suite.passed)
        elif request["form"] == "check":
            check = namespace.get("check")
            if not callable(check):
                raise Ended("harness_error", "the task's tests define no `check` function")
            check(entry)
        if candidate.ended:
            raise candidate.ended
    except BaseException as error:
        return judge(error, candidate, source)
    finally:
        # Objects that the tests left behind must not reach the pipes of the next sample.
        candidate.incoming = candidate.outgoing = -1
    return result


def run_together(request: dict[str, Any], job: bytes, incoming: int, outgoing: int) -> Verdict:
    source, secret = request["tests"], os.urandom(16)
    plan = plan_together(source, request["lenient"], request["tested_name"], request["stub"], request["reference"])
    if request["form"] == "check" and "check" not in plan["tests"].co_names:
        raise Ended("harness_error", "the task's tests define no `check` function")
    settings = {"is_suite": is_suite(request), "calls_check": request["form"] == "check", "secret": secret}
    settings.update(lenient=request["lenient"], tested_name=request["tested_name"])
    try:
        write_all(outgoing, job + frame(PLAIN, marshal.dumps({**plan, **settings})))
        size, _ = HEADER.unpack(read_exactly(incoming, HEADER.size))
        report = untrusted.loads(read_exactly(incoming, min(size, LONGEST_FRAME)))
        outcome = report["outcome"]
        if outcome not in PROGRAM_FAILURES and report["secret"] != secret:
            raise ValueError("a wrong secret")
        if outcome == "passed":
            return verdict_on_suite(source, report["seen"], report["passed"]) if is_suite(request) else verdict(outcome)
        failure = statement_at(source, report["line"], {})
        actual = report.get("actual") if failure.get("expected") else None
        return verdict(outcome, report["message"] or outcome, actual=actual, **failure)
    except (EOFError, BrokenPipeError):
        return verdict("runtime_error")
    except Exception:
        return verdict("runtime_error", "the program wrote to the channel of its tests")
