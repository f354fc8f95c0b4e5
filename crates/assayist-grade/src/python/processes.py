"""Lets `multiprocessing` work in the sandbox, which has no listening sockets, and may lack `/dev/shm` and signals.

Named pipes in the scratch folder stand in for all three. A spawned process runs this module too, so it imports none of ours.
"""

from __future__ import annotations

import _thread
import contextlib
import marshal
import os
import sys
import time
from importlib import import_module
from typing import Any

OWN_CODE = sys._getframe().f_code
RECURSIVE_MUTEX = 0
NAME_LENGTH = 16

folder = ""


def place(name: str) -> str:
    os.makedirs(folder, exist_ok=True)
    return os.path.join(folder, name.lstrip("/"))


def open_pipe(path: str, flags: int = os.O_RDWR) -> int:
    with contextlib.suppress(FileExistsError):
        os.mkfifo(path)
    return os.open(path, flags)


class Semaphore:
    """Stands in for `_multiprocessing.SemLock`. Its value is the number of bytes in a pipe."""

    SEM_VALUE_MAX = 1 << 15

    def __init__(self, kind: int, value: int, maxvalue: int, name: str, unlink: bool) -> None:
        self.kind, self.maxvalue, self.name = kind, maxvalue, None if unlink else name
        self.handle = open_pipe(place(name), os.O_RDWR | os.O_NONBLOCK)
        self.held = self.holder = 0
        os.write(self.handle, bytes(min(value, self.SEM_VALUE_MAX)))
        if unlink:
            os.unlink(place(name))

    @classmethod
    def _rebuild(cls, _: int, kind: int, maxvalue: int, name: str) -> Semaphore:
        return cls(kind, 0, maxvalue, name, False)

    def acquire(self, block: bool = True, timeout: float | None = None) -> bool:
        deadline = None if block and timeout is None else time.monotonic() + (timeout or 0) * block
        while not (self.kind == RECURSIVE_MUTEX and self._is_mine()):
            with contextlib.suppress(BlockingIOError):
                os.read(self.handle, 1)
                break
            left = None if deadline is None else deadline - time.monotonic()
            if left is not None and left <= 0:
                return False
            import_module("multiprocessing.connection").wait([self.handle], left)
        self.held, self.holder = self.held + 1, _thread.get_ident()
        return True

    def release(self, *_: object) -> None:
        if self.kind == RECURSIVE_MUTEX and not self._is_mine():
            raise AssertionError("attempt to release recursive lock not owned by thread")
        if self._get_value() >= self.maxvalue:
            raise ValueError("semaphore or lock released too many times")
        self.held -= 1
        if self.kind != RECURSIVE_MUTEX or not self.held:
            os.write(self.handle, b"\0")

    __enter__, __exit__ = acquire, release

    def __del__(self, close: Any = os.close) -> None:
        close(self.handle)

    def _get_value(self) -> int:
        count = import_module("fcntl").ioctl(self.handle, import_module("termios").FIONREAD, bytes(4))
        return int.from_bytes(count, sys.byteorder)

    def _is_zero(self) -> bool:
        return not self._get_value()

    def _count(self) -> int:
        return self.held

    def _is_mine(self) -> bool:
        return self.held > 0 and self.holder == _thread.get_ident()

    def _after_fork(self) -> None:
        self.held = 0


def connection(name: str, is_server: bool) -> Any:
    """One end of two pipes. Opening either waits for the other end."""
    module = import_module("multiprocessing.connection")
    modes = (os.O_RDONLY, os.O_WRONLY) if is_server else (os.O_WRONLY, os.O_RDONLY)
    ends = {mode: open_pipe(place(f"{name}-{index}"), mode) for index, mode in enumerate(modes)}
    if is_server:
        for index in range(2):
            os.unlink(place(f"{name}-{index}"))
    reader, writer = module.Connection(ends[os.O_RDONLY]), module.Connection(ends[os.O_WRONLY])
    reader._send_bytes, reader.close = writer._send_bytes, lambda: (writer.close(), module.Connection.close(reader))
    return reader


def pipe_for(address: object) -> str:
    return place(os.fsencode(str(address)).hex()[-200:])


class Listener:
    """Stands in for `SocketListener`. A client writes the name of its pipes."""

    def __init__(self, address: object, *_: object) -> None:
        self._address, self._last_accepted = address, None
        self.handle = open_pipe(pipe_for(address))

    def accept(self) -> Any:
        return connection(os.read(self.handle, NAME_LENGTH).decode(), is_server=True)

    def close(self) -> None:
        os.close(self.handle)


def connect(address: object) -> Any:
    name = os.urandom(NAME_LENGTH // 2).hex()
    try:
        listener = os.open(pipe_for(address), os.O_WRONLY | os.O_NONBLOCK)
    except OSError:
        raise ConnectionRefusedError(address) from None
    os.write(listener, name.encode())
    os.close(listener)
    return connection(name, is_server=False)


def replace_shared_memory() -> None:
    semaphores: Any = import_module("_multiprocessing")
    semaphores.SemLock, semaphores.sem_unlink = Semaphore, lambda name: os.unlink(place(name))
    memory: Any = import_module("_posixshmem")
    memory.shm_open = lambda name, flags, mode=0o600: os.open(place(name), flags, mode)
    memory.shm_unlink = semaphores.sem_unlink
    import_module("multiprocessing.heap").Arena._dir_candidates = []


def replace_signals() -> None:
    """Each process gets a thread that ends it when its parent asks."""
    process, popen = import_module("multiprocessing.process").BaseProcess, import_module("multiprocessing.popen_fork")
    bootstrap = process._bootstrap

    def await_end() -> None:
        os._exit(128 + os.read(open_pipe(place(f"end-{os.getpid()}")), 1)[0])

    def start(self: object, *arguments: object, **options: object) -> Any:
        _thread.start_new_thread(await_end, ())
        return bootstrap(self, *arguments, **options)

    def send_signal(self: Any, signal: int) -> None:
        if self.poll() is None:
            pipe = open_pipe(place(f"end-{self.pid}"))
            os.write(pipe, bytes([signal]))
            if self.wait() == 128 + signal:
                self.returncode = -signal
            os.close(pipe)

    process._bootstrap, popen.Popen._send_signal = start, send_signal


def adapt(parents_folder: str = "") -> None:
    global folder
    folder = parents_folder or os.path.abspath(".multiprocessing")
    try:
        import_module("_multiprocessing").SemLock(1, 1, 1, f"/{os.urandom(8).hex()}", True)
    except OSError:
        replace_shared_memory()
    try:
        os.kill(os.getpid(), 0)
    except PermissionError:
        replace_signals()
    connections: Any = import_module("multiprocessing.connection")
    connections.SocketListener, connections.SocketClient = Listener, connect
    # A fork server takes its orders on a socket. Spawning gives a process that is as fresh.
    contexts = import_module("multiprocessing.context")
    contexts.ForkServerProcess._Popen = staticmethod(contexts.SpawnProcess._Popen)
    spawn: Any = import_module("multiprocessing.spawn")
    command_line = spawn.get_command_line
    setup = f"import marshal; exec(marshal.loads({marshal.dumps(OWN_CODE)!r}), own := {{}}); own['adapt']({folder!r}); "

    def adapted_command_line(**options: object) -> list[str]:
        *start, code, last = command_line(**options)
        return [*start, setup + code, last]

    spawn.get_command_line = adapted_command_line
