"""How a program's process ends: as CPython would end it, but without a shutdown that touches every page of the server's."""

from __future__ import annotations

import _io
import _thread
import atexit
import gc
import os
import sys
import time
from typing import Any, NoReturn

from peer import explain
from program import Program
from values import OUT_OF_MEMORY, RAISED, frame, write_all

thread_limit = 0
# A program may replace these in their modules.
exit_now, count_threads = os._exit, _thread._count
# `io.IOBase` would be asked through the machinery of abstract classes, which alone touches fifty pages.
Stream = _io._IOBase


def failure(error: BaseException) -> bytes:
    return frame(OUT_OF_MEMORY if isinstance(error, MemoryError) else RAISED, explain(error).encode(errors="replace"))


def run_script(program: Program, replies: int, switches: list[str]) -> int:
    """Runs the program as `__main__`, and returns the exit status."""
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
    # Only the program's own objects can have output left.
    flush(*[value for value in vars(sys.modules.pop("__main__")).values() if isinstance(value, Stream)])
    gc.collect()
    flush(sys.stdout, sys.stderr)
    return status


def flush(*streams: Any) -> None:
    for stream in streams:
        try:
            stream.flush()
        except Exception:  # noqa: S112 (the program has closed or replaced it)
            continue


def leave(status: int) -> NoReturn:
    flush(sys.__stdout__)
    # Threads end with the process, so too many must stay until the meter has counted them.
    while count_threads() >= thread_limit:
        time.sleep(1)
    exit_now(status & 0xFF)
