"""Runs one program in a fork of the fork server. It is given arguments, and never what is expected of them."""

from __future__ import annotations

import _thread
import atexit
import builtins
import functools
import gc
import io
import marshal
import os
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NoReturn

import fork_server  # type: ignore[import-not-found, unused-ignore]

from peer import CALL, RETURN, Peer, explain, seed_generators
from program import Program, prelude
from values import HEADER, OUT_OF_MEMORY, RAISED, TAGGED, TEXT, Codec, frame, read_exactly, write_all

# Most programs import some of these. Each module more makes every fork slower.
WARM = ["collections", "functools", "itertools", "math", "re", "typing"]
LCB_MODULES = [
    "string",
    "re",
    "datetime",
    "collections",
    "heapq",
    "bisect",
    "copy",
    "math",
    "random",
    "statistics",
    "itertools",
    "functools",
    "operator",
    "io",
    "sys",
    "json",
]
SLICE, LARGEST_RESULT, MOST_DRAWN = 1000, 64 << 20, 100_000
REHEARSAL = """
from typing import Any, List, Optional, Tuple
HINTS = [List[kind] for kind in (int, float, str, Any, List[int])], Tuple[int, int], Optional[str], Optional[int]
def same(value): return value
"""

thread_limit = 0
# Only the server for tests that share the process has this module.
together: Any = sys.modules.get("together")
# A program may replace these in their modules.
exit_now, count_threads = os._exit, _thread._count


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
    for name in [*LCB_MODULES, "builtins", "typing"]:
        exec(f"from {name} import *", prelude)
    prelude.update({name: sys.modules[name] for name in LCB_MODULES})
    sys.setrecursionlimit(50_000)
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(50_000)


def read_value(fd: int) -> Any:
    size, kind = HEADER.unpack(read_exactly(fd, HEADER.size))
    value = marshal.loads(read_exactly(fd, size))
    return Codec().rebuild(value) if kind == TAGGED else value


def failure(error: BaseException) -> bytes:
    return frame(OUT_OF_MEMORY if isinstance(error, MemoryError) else RAISED, explain(error).encode(errors="replace"))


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


def call_each(program: Program, entry: str, requests: int, replies: int, switches: list[str]) -> None:
    """Calls the entry point with each list of arguments, and reports each result as soon as it has it."""
    try:
        program.load(program.name)
        function = program.find(entry)
    except BaseException as error:
        return write_all(replies, failure(error))
    write_all(replies, frame(TEXT, b""))
    dump: Callable[[Any], bytes] = as_text if "as_text" in switches else Results().dump_result
    renew = "Solution" in program.namespace and "one_instance" not in switches
    cases = read_value(requests)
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


def run_script(program: Program, replies: int, switches: list[str]) -> int:
    """Runs the program as `__main__`, ends as CPython would, and returns the exit status."""
    status = 0
    try:
        program.load("__main__")
    except SystemExit as request:
        if "any_exit" not in switches and request.code is not None:
            status = request.code if isinstance(request.code, int) else 1
    except BaseException as error:
        write_all(replies, failure(error))
        return 1
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()
    atexit._run_exitfuncs()
    program.namespace = {}
    # A full shutdown would touch every page of the server's. Only the program's own objects can have output left.
    flush(*[value for value in vars(sys.modules.pop("__main__")).values() if isinstance(value, io.IOBase)])
    gc.collect()
    flush(sys.stdout, sys.stderr)
    return status


def flush(*streams: Any) -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:  # noqa: S112 (the program has closed or replaced it)
            continue


def install_probe(notes: int) -> None:
    seen = set()

    def probe(number: int) -> None:
        if number not in seen:
            seen.add(number)
            os.write(notes, number.to_bytes(4, "little"))

    vars(builtins)["_assayist_probe"] = probe


def run(files: list[int]) -> NoReturn:
    status = 0
    try:
        requests, replies = files[:2]
        mode, submission, entry, switches, mentions = read_value(requests)
        program = Program(*submission)
        if "probes" in switches:
            install_probe(files[2])
        seed_generators("random" + mentions if prelude else mentions)
        if mode == "converse":
            converse(program, entry, requests, replies)
        elif mode == "together":
            together.run_together(program, entry, read_value(requests), replies)
        elif mode == "calls":
            call_each(program, entry, requests, replies, switches)
        else:
            status = run_script(program, replies, switches)
    finally:
        flush(sys.__stdout__)
        # Threads end with the process, so too many must stay until the meter has counted them.
        while count_threads() >= thread_limit:
            time.sleep(1)
        exit_now(status & 0xFF)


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
            converse(Program(code, REHEARSAL, {}, [], False), "same", requests, nowhere.fileno())
            flush(sys.__stdout__)
            os.close(requests)
    del sys.modules["solution"]
    gc.collect()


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


def main(channel: int, flavour: str, processes: str) -> None:
    global thread_limit
    thread_limit = int(processes)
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
