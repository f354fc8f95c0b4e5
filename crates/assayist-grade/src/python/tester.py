"""The process that holds the tests and the expected values. It lives across samples, and runs no candidate's code.

A request is a list of parts, of which the first is JSON; so is a reply, whose first part is a verdict.
"""

from __future__ import annotations

import _socket
import functools
import gc
import itertools
import json
import marshal
import os
import re
import sys
import warnings
from collections.abc import Callable
from types import CodeType
from typing import Any

import contest
import evalplus_rules
import scripted
import untrusted
from comparison import call_is_right, load_checker
from peer import explain
from probes import instrument
from rewriting import compile_tests, imports_of
from separation import can_run_apart
from splitting import split_tests
from values import HEADER, PLAIN, TAGGED, Codec, frame, read_exactly, write_all
from verdicts import Ended, Verdict, show, verdict

Request = dict[str, Any]
Reply = tuple[Verdict, list[bytes]]
PASSED = verdict("passed")
PROCESS_WORDS = ("multiprocessing", "ProcessPool", "joblib")
# By these a program can reach a global whose name is not in its code.
LOOK_UPS = {"eval", "exec", "globals", "locals", "vars", "dir", "modules", "get_type_hints", "singledispatch"}
LOOK_UPS |= {"__main__", "__globals__", "__import__", "f_globals", "import_module", "doctest", "timeit"}
IMPORT = re.compile(r"^(?:from|import) (.*?)(?: import.*)?$", re.MULTILINE)
INTEGER = re.compile("0|-?[1-9][0-9]*")


def names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*[names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)])


def make_job(job: Request, tests: str = "") -> tuple[bytes, list[int]]:
    """Compiles a program, which is much quicker here than in a new fork. Returns its frame and its coverage probes.

    It inherits the imports of `tests`, as it would in one file with them.
    """
    source, probes = job["source"].removeprefix("\ufeff"), list[int]()
    path = os.path.normpath(job["path"] or "solution.py")
    try:
        code = compile(source, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError) as error:
        raise Ended("compile_error", explain(error)) from None
    if "probes" in job["switches"]:
        code, probes = instrument(source, code)
    everything = "\n".join([source, tests, *job["files"].values()])
    starts_processes = any(word in everything for word in PROCESS_WORDS)
    mentions = [word for word in ("random", "numpy", "fork") if word in everything] + ["fork"] * starts_processes
    needs_files = starts_processes or job["files"] or job["path"] or "__file__" in source
    inherited = [statement for name, statement in imports_of(tests).items() if name in source] if tests else []
    names = names_in(code) if job["mode"] in ("calls", "script") else None
    if names is not None and (needs_files or not names.isdisjoint(LOOK_UPS)):
        names = None
    if "repeat" in job["switches"]:
        mentions += re.findall(r"\w+", " ".join(IMPORT.findall(source)))
    files = {**job["files"], path: source} if needs_files else {}
    submission = (code, source, files, inherited, names, starts_processes)
    orders = (job["mode"], submission, job["entry_point"], job["switches"], mentions, job["first_case"])
    return frame(PLAIN, marshal.dumps(orders)), probes


def compile_program(request: Request, _: list[bytes], __: list[int]) -> Reply:
    job, probes = make_job(request["job"])
    return PASSED, [job, json.dumps(probes).encode()]


def needs_prelude(request: Request, _: list[bytes], __: list[int]) -> Reply:
    """For a program that is known to compile."""
    job = request["job"]
    source = job["source"].removeprefix("\ufeff")
    is_open = job["files"] or not LOOK_UPS.isdisjoint(
        re.findall(r"\w+", source.replace('"__main__"', "").replace("'__main__'", ""))
    )
    return PASSED, [json.dumps(bool(is_open or contest.may_use_given_names(source))).encode()]


def choose_separation(request: Request, _: list[bytes], __: list[int]) -> Reply:
    source, entry = request["tests"], request["tested_name"] or ""
    is_apart = can_run_apart(source, compile_tests(source, False), entry, request["stub"], request["reference"])
    return PASSED, [b'"apart"' if is_apart else b'"together"']


def single_tests(request: Request, _: list[bytes], __: list[int]) -> Reply:
    return PASSED, [json.dumps(split_tests(request["tests"], request["form"])).encode()]


def run_tests(request: Request, _: list[bytes], files: list[int]) -> Reply:
    if request["job"]["mode"] == "together":
        return scripted.run_together(request, make_job(request["job"], request["tests"])[0], *files), []
    job, _probes = make_job(request["job"], request["tests"] if request["form"] == "suite" else "")
    return scripted.run_apart(request, job, *files), []


@functools.lru_cache(maxsize=256)
def leaves_no_trace(checker: str) -> bool:
    try:
        return can_run_apart(checker, compile_tests(checker, False), "")
    except Ended:
        return True


def restore_integer_keys(values: list[Any]) -> None:
    """`values` stand in one place in all the cases. Their keys become integers only if every one of them reads so."""
    tables = [value for value in values if isinstance(value, dict)]
    if all(INTEGER.fullmatch(key) for table in tables for key in table):
        for table in tables:
            for key in list(table):
                table[int(key)] = table.pop(key)
    inner = [item for value in values if isinstance(value, list) for item in value]
    inner += [item for table in tables for item in table.values()]
    if inner:
        restore_integer_keys(inner)


def prepare_calls(request: Request, parts: list[bytes], __: list[int]) -> Reply:
    """From each case's input and output as JSON: one frame of all the arguments, and a frame for each result."""
    values = [json.loads(part) for part in parts]
    if not all(isinstance(arguments, list) for arguments in values[::2]):
        raise Ended("harness_error", "a case's input is not a JSON array of arguments")
    if request["integer_keys"] and any(b"{" in part for part in parts[::2]):
        for place in itertools.zip_longest(*values[::2]):
            restore_integer_keys(list(place))
    return PASSED, [Codec().dump(values[::2]), b"".join(map(Codec().dump, values[1::2]))]


def prepare_inputs(request: Request, parts: list[bytes], _: list[int]) -> Reply:
    """From EvalPlus's base and plus inputs: one frame of all the arguments, and how many there are of each."""
    base, plus = (list(json.loads(part)) for part in parts)
    cases = list(map(evalplus_rules.RETYPE.get(request["task_id"], list), base + plus))
    return PASSED, [Codec().dump(cases), json.dumps([len(base), len(plus)]).encode()]


def load(data: bytes, loads: Callable[[bytes], Any]) -> Any:
    value = loads(data[HEADER.size :])
    return Codec().rebuild(value) if data[HEADER.size - 1] == TAGGED else value


class Judge:
    """Compares the results that are not the expected ones byte for byte."""

    def __init__(self) -> None:
        self.cases: list[list[Any]] = []

    def __call__(self, request: Request, parts: list[bytes], _: list[int]) -> Reply:
        # The arguments come with a sample's first request only. Without a result, the case is just described.
        cases, expected_frame, actual_frame = parts
        if cases:
            self.cases = load(cases, marshal.loads)
        arguments, expected = self.cases[request["index"]], load(expected_frame, untrusted.loads)
        actual, message = scripted.NOTHING, "the result is not the expected one"
        try:
            if actual_frame:
                actual = load(actual_frame, untrusted.loads)
                is_right = evalplus_rules.is_right if request["from_reference"] else call_is_right
                if is_right(request, arguments, expected, actual):
                    return PASSED, []
        except Exception as error:
            message = f"the result cannot be compared with the expected one ({explain(error)})"
        shown = None if actual is scripted.NOTHING else show(actual)
        test = f"{request['entry_point']}({', '.join(map(show, arguments))})"
        return verdict("wrong_answer", message, test=test, expected=show(expected), actual=shown), []


def check_output(request: Request, parts: list[bytes], _: list[int]) -> Reply:
    accept = load_checker(request["checker"])
    try:
        is_right = bool(accept(*(part.decode() for part in parts)))
    except Exception:
        # Checkers parse the output, and a malformed one is wrong.
        is_right = False
    return PASSED if is_right else verdict("wrong_answer"), []


OPERATIONS: dict[str, Callable[[Request, list[bytes], list[int]], Reply]] = {
    "check_output": check_output,
    "choose_separation": choose_separation,
    "compile": compile_program,
    "judge": Judge(),
    "needs_prelude": needs_prelude,
    "prepare_calls": prepare_calls,
    "prepare_inputs": prepare_inputs,
    "run_tests": run_tests,
    "split_tests": single_tests,
}


def split(data: bytes) -> list[bytes]:
    parts, at = [], 0
    while at < len(data):
        end = at + 4 + int.from_bytes(data[at : at + 4], "little")
        parts.append(data[at + 4 : end])
        at = end
    return parts


def with_length(data: bytes) -> bytes:
    return len(data).to_bytes(4, "little") + data


def answer(request: Request, parts: list[bytes], files: list[int]) -> Reply:
    try:
        return OPERATIONS[request["operation"]](request, parts, files)
    except Ended as ended:
        return verdict(ended.outcome, ended.message), []
    except Exception as error:
        return verdict("harness_error", f"the task's tests cannot be used: {explain(error)}"), []
    finally:
        for file in files:
            os.close(file)


def main(channel_fd: int) -> None:
    channel = _socket.socket(fileno=channel_fd)
    sys.stderr = sys.stdout
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(5000)
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(100_000)
    gc.freeze()
    while True:
        length, control, _, _ = channel.recvmsg(4, _socket.CMSG_SPACE(8), _socket.MSG_WAITALL)
        if not length:
            return
        files = memoryview(control[0][2]).cast("i").tolist() if control else []
        header, *parts = split(read_exactly(channel_fd, int.from_bytes(length, "little")))
        request = json.loads(header.decode())
        result, parts = answer(request, parts, files)
        if request.get("checker") and not leaves_no_trace(request["checker"]):
            result = {**result, "spent": True}
        write_all(channel_fd, with_length(b"".join(map(with_length, [json.dumps(result).encode(), *parts]))))
