"""Tests that are Python source: a `check` function, or a list of asserts. They run here, and call the candidate's process."""

from __future__ import annotations

import ast
import builtins
import contextlib
import functools
from types import CodeType, FrameType
from typing import Any

import untrusted
from peer import APPLY, CALL, RAISE, RETURN, RETURN_CHANGED, Peer, Remote, explain, seed_generators
from probes import without_asserts
from values import HEADER, TAGGED, read_exactly, write_all
from verdicts import Ended, Verdict, show, verdict

TESTS = "<tests>"
LONGEST_FRAME = 256 << 20
MESSAGE_LENGTHS = {CALL: (3, 4), APPLY: (3,), RETURN: (2,), RETURN_CHANGED: (4,), RAISE: (4,)}
NOTHING = object()
# The attribute that marks an exception as the candidate's.
EXPLANATION = "_explanation"


class Candidate(Peer):
    """The tests' end of the conversation. It believes nothing but plain data."""

    ended: Ended | None = None
    last_result: object = NOTHING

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
        self.last_result = super().call(handle, arguments, keywords)
        return self.last_result

    def equal(self, one: Remote, other: Remote) -> bool:
        """Compares fields, because the candidate's own `__eq__` may say anything."""
        if one._kind != other._kind:
            return False
        fields = self.apply("state", one)
        return type(fields) is dict and bool(fields) and fields == self.apply("state", other)

    def permit(self, operation: str, arguments: tuple[Any, ...]) -> None:
        # A function's `__globals__` or a generator's frame would lead to the expected values.
        if operation in ("getattr", "setattr"):
            if type(arguments[0]).__module__ != TESTS or str(arguments[1]).startswith("_"):
                raise AttributeError(arguments[1])
        elif operation == "state":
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


def parse_leniently(source: str) -> list[ast.stmt]:
    """A stub may end in a function that has no body yet."""
    for ending in ("", "\n    pass", "\n        pass"):
        try:
            return ast.parse(source + ending).body
        except (SyntaxError, ValueError):
            continue
    return []


def is_placeholder(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, (ast.Pass, ast.Raise))


@functools.lru_cache(maxsize=1024)
def trusted_statements(stub: str, reference: str) -> list[CodeType]:
    """What tests may use without defining it, from the task's own code: a candidate could redefine `math` or a helper."""
    kept: list[ast.stmt] = [
        node for node in parse_leniently(reference) if isinstance(node, (ast.Import, ast.ImportFrom))
    ]
    for node in parse_leniently(stub):
        is_helper = isinstance(node, ast.FunctionDef) and not all(map(is_placeholder, node.body))
        if is_helper or isinstance(node, (ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign)):
            kept.append(node)
    return [compile(ast.Module([node], []), "<task>", "exec", dont_inherit=True) for node in kept]


class Names(dict[str, Any]):
    """The built-ins of the tests. A name that they lack comes from the task's own code, or else from the candidate."""

    def __init__(self, request: dict[str, Any], candidate: Candidate) -> None:
        super().__init__(vars(builtins))
        self.request, self.candidate = request, candidate
        self.trusted: dict[str, Any] | None = None

    def __missing__(self, name: str) -> Any:
        if self.trusted is None:
            self.trusted = {"__builtins__": self, "__name__": TESTS}
            for statement in trusted_statements(self.request["stub"], self.request["reference"]):
                with contextlib.suppress(Exception):
                    exec(statement, self.trusted)
        self[name] = value = self.trusted[name] if name in self.trusted else self.candidate.look_up(name)
        return value


@functools.lru_cache(maxsize=2048)
def compile_tests(source: str, lenient: bool) -> CodeType:
    try:
        return compile(without_asserts(source) if lenient else source, TESTS, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise Ended("harness_error", f"the task's tests do not compile: {explain(error)}") from None


@functools.lru_cache(maxsize=256)
def statements_by_line(source: str) -> dict[int, ast.stmt]:
    """The innermost statement at each line."""
    statements = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.stmt)]
    return {line: node for node in statements for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def expected_by(statement: ast.stmt, frame: FrameType) -> str | None:
    """The right-hand side of `assert left == right`, by value where that takes no call."""
    test = statement.test if isinstance(statement, ast.Assert) else None
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], (ast.Eq, ast.Is)):
        return None
    sides = [side for side in (test.comparators[0], test.left) if not isinstance(side, ast.Call)] or test.comparators
    if isinstance(sides[0], ast.Name) and sides[0].id in frame.f_locals:
        return show(frame.f_locals[sides[0].id])
    return ast.unparse(sides[0])


def failing_test(error: BaseException, source: str) -> dict[str, str | None]:
    place, trace = None, error.__traceback__
    while trace:
        place = trace if trace.tb_frame.f_code.co_filename == TESTS else place
        trace = trace.tb_next
    statement = statements_by_line(source).get(place.tb_lineno) if place else None
    if place is None or statement is None:
        return {}
    shown = ast.Assert(statement.test, None) if isinstance(statement, ast.Assert) else statement
    return {"test": ast.unparse(shown).partition("\n")[0], "expected": expected_by(statement, place.tb_frame)}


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


def run(request: dict[str, Any], job: bytes, incoming: int, outgoing: int) -> Verdict:
    source, name = request["tests"], request["tested_name"]
    tests = compile_tests(source, request["lenient"])
    candidate = Candidate(incoming, outgoing)
    names = Names(request, candidate)
    namespace = {"__builtins__": names, "__name__": TESTS}
    seed_generators(source + request["stub"])
    try:
        candidate.write(job)
        entry = candidate.result(())
        if name:
            names[name] = entry
        exec(tests, namespace)
        if request["calls_check"]:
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
    return verdict("passed")
