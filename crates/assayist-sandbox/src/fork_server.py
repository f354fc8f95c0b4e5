"""Forks once for each sample. The server never holds a sample or a test: each fork fetches its own."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import gc
import os
import struct
import sys
from collections.abc import Callable
from resource import RUSAGE_CHILDREN, getrusage
from typing import NoReturn

PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER = 4, 36
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
LANDLOCK_PATH_RULE, LANDLOCK_ACCESS_REFER, LANDLOCK_SCOPE_SIGNAL = 1, 1 << 13, 2
MOST_FILES = 8
FD_SIZE = 4
REPORT = struct.Struct("<3Q")
CASE_FILES = struct.Struct("4i")

libc = ctypes.CDLL(None, use_errno=True)


def checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), "cannot protect the fork server")
    return result


def prctl(option: int, value: int) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def signal_fence() -> int:
    """A Landlock ruleset under which a process can signal only its own descendants."""
    handled = struct.pack("3Q", LANDLOCK_ACCESS_REFER, 0, LANDLOCK_SCOPE_SIGNAL)
    fence = checked(libc.syscall(LANDLOCK_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
    # Every ruleset forbids moving a file to another folder, unless it allows that by name.
    scratch = os.open(".", os.O_RDONLY)
    rule = struct.pack("=Qi", LANDLOCK_ACCESS_REFER, scratch)
    checked(libc.syscall(LANDLOCK_ADD_RULE, fence, LANDLOCK_PATH_RULE, rule, 0))
    os.close(scratch)
    return fence


def has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def take_files(channel: _socket.socket, space: int) -> list[int]:
    """Installs the standard streams of the next sample, and returns its other files."""
    _, control, _, _ = channel.recvmsg(1, space)
    channel.close()
    if not control:
        os._exit(0)
    files = memoryview(control[0][2]).cast("i").tolist()
    for standard in (0, 1, 2):
        os.dup2(files[standard], standard)
        os.close(files[standard])
    return files[3:]


def serve(channel_fd: int, run: Callable[[list[int]], NoReturn]) -> NoReturn:
    channel = _socket.socket(fileno=channel_fd)
    space = _socket.CMSG_SPACE(MOST_FILES * FD_SIZE)
    fence = signal_fence() if os.environ.pop("FENCE_FORKS") else None
    if sys.platform == "linux":
        prctl(PR_SET_DUMPABLE, 0)
        prctl(PR_SET_CHILD_SUBREAPER, 1)
    # The first process of a namespace receives only the signals that it handles.
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    # A collection in a fork would copy every page that holds an object of ours.
    gc.freeze()
    while True:
        fork = os.fork()
        if fork == 0:
            if fence is not None:
                checked(libc.syscall(LANDLOCK_RESTRICT_SELF, fence, 0))
                os.close(fence)
            run(take_files(channel, space))
        report(fork, channel_fd)


def repeat(channel_fd: int, run: Callable[[int], NoReturn]) -> NoReturn:
    """Makes a sample's fork, which has run none of its program, fork again for each case.

    Most of a small case's time goes into copying the pages that it touches, so all that can be is done here.
    `run` gets the one file that comes after the standard streams.
    """
    receive = _socket.socket(fileno=channel_fd).recvmsg
    space = _socket.CMSG_SPACE(CASE_FILES.size)
    if sys.platform == "linux":
        prctl(PR_SET_CHILD_SUBREAPER, 1)
    gc.freeze()
    while control := receive(1, space)[1]:
        stdin, stdout, stderr, other = CASE_FILES.unpack(control[0][2])
        for standard, file in enumerate((stdin, stdout, stderr)):
            os.dup2(file, standard)
            os.close(file)
        fork = os.fork()
        if fork == 0:
            os.close(channel_fd)
            run(other)
        report(fork, channel_fd)
        os.close(other)
    os._exit(0)


def microseconds_of_children() -> int:
    usage = getrusage(RUSAGE_CHILDREN)
    return int((usage[0] + usage[1]) * 1e6)


def report(fork: int, channel_fd: int) -> None:
    # `wait4` would give the time too, but it goes through the import system, whose pages must then be copied.
    before = microseconds_of_children()
    status = os.waitpid(fork, 0)[1]
    spent, stragglers = microseconds_of_children() - before, has_children()
    os.write(channel_fd, REPORT.pack(status, spent, stragglers))
    while stragglers:
        _signal.pause()
