"""Runs one program in a fork of the fork server. It is given arguments, and never what is expected of them."""

from __future__ import annotations

import _thread
import builtins
import contextlib
import functools
import gc
import marshal
import os
import sys
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NoReturn

import fork_server  # type: ignore[import-not-found, unused-ignore]

import contest
import ending
import processes
from ending import failure, flush, run_script
from peer import CALL, RETURN, Peer, seed_generators
from program import Program, prelude
from values import HEADER, TAGGED, TEXT, Codec, frame, read_exactly, write_all

# Most programs import some of these. Each module more makes every fork slower.
WARM = ["collections", "functools", "itertools", "math", "re", "typing"]
# Importing these does nothing that a program could tell from its own import.
IMPORTED_ONCE = {"array", "bisect", "copy", "dataclasses", "decimal", "fractions", "heapq", "numpy", "random", "string"}
SLICE, LARGEST_RESULT, MOST_DRAWN = 1000, 64 << 20, 100_000
REHEARSAL = """
from typing import Any, List, Optional, Tuple
HINTS = [List[kind] for kind in (int, float, str, Any, List[int])], Tuple[int, int], Optional[str], Optional[int]
def same(value): return value
"""
SCRIPT_REHEARSAL = """
import sys
count, values = int(input()), list(map(int, sys.stdin.readline().strip().split()))
print(count, " ".join(map(str, sorted(values))), sys.stdin.read())
"""

# Only the server for tests that share the process has this module.
together: Any = sys.modules.get("together")


class Results(Codec):
    """Dumps values that will only be compared."""

    def may_hide_buffer(self, payload: bytes) -> bool:
        # The built-in buffers equal their bytes.
        return ("numpy" in sys.modules or "array" in sys.modules) and super().may_hide_buffer(payload)

    def export(self, value: object) -> tuple[Any, ...]:
        """Some tasks take a result as a set, whatever it is."""
        if isinstance(value, Iterator) and len(items := list(islice(value, MOST_DRAWN))) < MOST_DRAWN:
            return self.tag("drawn", type(value).__name__, items)
        return super().export(value)

    def dump_result(self, value: Any) -> bytes:
        """One of MBPP+'s results has 128 million items, so a long sequence is sized up from its first ones."""
        is_long = type(value) in (list, tuple) and len(value) > 10 * SLICE
        if not is_long or len(self.dump(value[:SLICE])) * len(value) <= LARGEST_RESULT * SLICE:
            return self.dump(value)
        digest = __import__("hashlib").sha256()
        for start in range(0, len(value), SLICE):
            digest.update(self.dump(joined_rows(value[start : start + SLICE])))
        return frame(TAGGED, marshal.dumps(self.tag("digest", type(value).__name__, len(value), digest.hexdigest()), 2))


def joined_rows(rows: Any) -> object:
    """Rows of texts as one text and their shapes, which is several times quicker to dump. Anything else as it is."""
    kinds = set(map(type, rows))
    if kinds not in ({list}, {tuple}):
        return rows
    try:
        text, lengths = "\0".join(map("\0".join, rows)), list(map(len, rows))
    except TypeError:
        return rows
    is_unambiguous = text.count("\0") == sum(lengths) - 1
    return {kinds.pop().__name__: (lengths, text)} if is_unambiguous else rows


def import_lcb_prelude() -> None:
    # `random` would seed itself anew in every fork, only to be given our seed again.
    register, os.register_at_fork = os.register_at_fork, lambda **_: None
    seed_generators("random")
    os.register_at_fork = register
    prelude.update(contest.given_names())
    contest.raise_limits()


def read_value(fd: int) -> Any:
    size, kind = HEADER.unpack(read_exactly(fd, HEADER.size))
    value = marshal.loads(read_exactly(fd, size))
    return Codec().rebuild(value) if kind == TAGGED else value


def converse(program: Program, entry: str | None, requests: int, replies: int) -> None:
    """Serves tests that run in the other process. Handle 0 looks up a name."""
    peer = Peer(requests, replies)
    try:
        program.load(program.name)
        peer.export(program.find)
        greeting = peer.dump((RETURN, entry and program.find(entry)))
    except BaseException as error:
        greeting = peer.dump_error(error)
    write_all(replies, greeting)
    try:
        while True:
            peer.answer(*peer.receive())
    except EOFError:
        return


def call_each(program: Program, entry: str, requests: int, replies: int, switches: list[str], first: int) -> None:
    """Calls the entry point with each list of arguments, and reports each result as soon as it has it."""
    try:
        program.load(program.name)
        function = program.find(entry)
    except BaseException as error:
        return write_all(replies, failure(error))
    write_all(replies, frame(TEXT, b""))
    dump: Callable[[Any], bytes] = as_text if "as_text" in switches else Results().dump_result
    renew = "Solution" in program.namespace and "one_instance" not in switches
    cases = read_value(requests)[first:]
    cases.reverse()
    while cases:
        try:
            function = function or program.find(entry)
            reply = dump(function(*cases.pop()))
        except BaseException as error:
            reply = failure(error)
        write_all(replies, reply)
        if renew:
            function = None


def as_text(value: object) -> bytes:
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    return frame(TEXT, str(value).encode(errors="replace"))


def install_probe(notes: int) -> None:
    seen = set()

    def probe(number: int) -> None:
        if number not in seen:
            seen.add(number)
            os.write(notes, number.to_bytes(4, "little"))

    vars(builtins)["_assayist_probe"] = probe


def set_generators(mentions: list[str]) -> None:
    seed_generators(" ".join(mentions))
    if prelude and "fork" in mentions:
        os.register_at_fork(after_in_child=prelude["seed"])


def repeat_script(submission: Any, switches: list[str], mentions: list[str], requests: int, channel: int) -> NoReturn:
    """Runs the program for each input, in a fork of this process. The libraries that it names are imported once."""
    os.close(requests)
    *parts, starts_processes = submission
    program = Program(*parts, starts_processes=False)  # type: ignore[misc]
    for name in () if program.files else IMPORTED_ONCE.intersection(mentions):
        with contextlib.suppress(ImportError):
            __import__(name)
    draws = "random" in mentions or "fork" in mentions

    def run_case(replies: int) -> NoReturn:
        status = 0
        try:
            if starts_processes:
                processes.adapt()
            if draws:
                set_generators(mentions)
            status = run_script(program, replies, switches)
        finally:
            ending.leave(status)

    fork_server.repeat(channel, run_case)


def run(files: list[int]) -> NoReturn:
    status = 0
    try:
        requests, replies = files[:2]
        mode, submission, entry, switches, mentions, first_case = read_value(requests)
        if "contest" in switches:
            contest.raise_limits()
        if "repeat" in switches:
            repeat_script(submission, switches, mentions, requests, replies)
        program = Program(*submission)
        if "probes" in switches:
            install_probe(files[2])
        set_generators(mentions)
        if mode == "converse":
            converse(program, entry, requests, replies)
        elif mode == "together":
            together.run_together(program, entry, read_value(requests), replies)
        elif mode == "calls":
            call_each(program, entry, requests, replies, switches, first_case)
        else:
            status = run_script(program, replies, switches)
    finally:
        ending.leave(status)


def rehearse() -> None:
    """Fills the interpreter's caches. A fork that did so would have to copy each page that it wrote to."""
    code = compile(REHEARSAL, "solution.py", "exec", dont_inherit=True)
    calls = b"".join(Codec().dump((CALL, 1, (argument,))) for argument in (1, 0.5, "s", [1], ["s"], ("s",), {"s": 1}))
    with open(os.devnull, "wb") as nowhere:
        for _ in range(10):
            requests, writer = os.pipe()
            write_all(writer, Codec().dump(0) + calls)
            os.close(writer)
            read_value(requests)
            converse(Program(code, REHEARSAL, {}, [], None, False), "same", requests, nowhere.fileno())
            flush(sys.__stdout__)
            os.close(requests)
    del sys.modules["solution"]
    # A script's end shuts threads down for good.
    if "threading" not in sys.modules:
        rehearse_script()
    gc.collect()


def rehearse_script() -> None:
    code = compile(SCRIPT_REHEARSAL, "solution.py", "exec", dont_inherit=True)
    real = sys.stdin, sys.stdout, sys.modules["__main__"]
    for _ in range(10):
        reader, writer = os.pipe()
        write_all(writer, b"2\n1 2\n3\n")
        os.close(writer)
        with open(reader, encoding="utf-8") as sys.stdin, open(os.devnull, "w", encoding="utf-8") as sys.stdout:
            run_script(Program(code, SCRIPT_REHEARSAL, {}, [], set(), False), sys.stdout.fileno(), [])
    sys.stdin, sys.stdout, sys.modules["__main__"] = real


def on_existing_file(change: Callable[..., None], path: Any, *arguments: object, **options: Any) -> None:
    os.stat(path, **{name: options[name] for name in ("dir_fd", "follow_symlinks") if name in options})
    change(path, *arguments, **options)


def report_missing_files() -> None:
    """Without namespaces `utime` and `chmod` succeed on any path, from which `Path.touch` infers that a file exists."""
    try:
        os.utime("missing")
    except OSError:
        return
    for name in ("chmod", "utime"):
        vars(os)[name] = functools.partial(on_existing_file, getattr(os, name))


def main(channel: int, flavour: str, most_processes: str) -> None:
    ending.thread_limit = int(most_processes)
    report_missing_files()
    for name in WARM:
        __import__(name)
    if flavour == "together":
        __import__("unittest.mock")
    if flavour == "lcb":
        import_lcb_prelude()
    # The main thread's stack is large, and other threads would copy its size.
    _thread.stack_size(16 << 20)
    # What started us must not lead a program to our modules.
    sys.modules["__main__"] = type(sys)("__main__")
    rehearse()
    fork_server.serve(channel, run)
