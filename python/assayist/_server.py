"""The process that grades, and the sockets that lead to it.

Each call has a socket to itself, so threads never wait for each other here, and none of ours is needed. A server
belongs to the process that started it: a fork starts its own.
"""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from typing import Any

from assayist._command import HarnessError, InputError, command_line, environment, failure
from assayist._json import dumps, loads

# A server that died, as when memory ran out, is replaced once for a call.
ATTEMPTS = 2
CHUNK_BYTES = 1 << 16

clients: weakref.WeakSet[Client] = weakref.WeakSet()
# A fork during a start would hold the pipe on which `Popen` waits.
starting = threading.RLock()


class Server:
    """One `assayist serve`. It ends when `control` is shut, or this process dies."""

    def __init__(self, flags: Sequence[str]) -> None:
        line = command_line("serve", f"--client={os.getpid()}", *flags)
        self.control, theirs = socket.socketpair()
        self.control.settimeout(None)
        self.sockets: set[socket.socket] = set()
        self.idle: list[socket.socket] = []
        self.log, self.last_words = tempfile.TemporaryFile(buffering=0), ""  # noqa: SIM115 (`stop` closes it)
        with theirs:
            theirs.settimeout(None)
            try:
                # In a session of its own, it outlives a Ctrl-C that the caller catches.
                self.process = subprocess.Popen(
                    line,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=self.log,
                    env=environment(),
                    start_new_session=True,
                )
            except OSError as error:
                self.control.close()
                self.log.close()
                raise HarnessError(f"cannot start the grader: {error}") from error

    def exchange(self, request: bytes) -> bytearray:
        try:
            channel = self.idle.pop()
        except IndexError:
            channel = self.connect()
        try:
            channel.sendall(request, getattr(socket, "MSG_NOSIGNAL", 0))
            reply = bytearray()
            while not reply.endswith(b"\n"):
                chunk = channel.recv(CHUNK_BYTES)
                if not chunk:
                    raise ConnectionResetError("it ended")
                reply += chunk
        except BaseException:
            # The reply would reach the next call. Closing also tells the server to give the work up.
            self.sockets.discard(channel)
            channel.close()
            raise
        self.idle.append(channel)
        return reply

    def connect(self) -> socket.socket:
        ours, theirs = socket.socketpair()
        self.sockets.add(ours)
        with theirs:
            # A default timeout, which libraries set for their downloads, would apply to both ends.
            ours.settimeout(None)
            theirs.settimeout(None)
            socket.send_fds(self.control, [b"c"], [theirs.fileno()])
        return ours

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self.control.shutdown(socket.SHUT_RDWR)
        self.process.wait()
        with self.log:
            self.log.seek(0)
            self.last_words = self.log.read().decode(errors="replace")
        self.control.close()
        # A socket that is in use is closed by its call.
        with contextlib.suppress(IndexError):
            while True:
                self.idle.pop().close()

    def disown(self) -> None:
        """In a fork, where the process is no child and the sockets are the parent's."""
        self.process.returncode = 0
        self.log.close()
        for channel in (self.control, *self.sockets):
            channel.close()


class Client:
    """Starts a server when it is first needed, and again after `close`, a fork or the server's death."""

    def __init__(self, flags: Sequence[str]) -> None:
        self.flags, self.lock, self.closings = flags, threading.Lock(), 0
        # A list, so that the finaliser can hold it without holding us.
        self.running: list[Server] = []
        weakref.finalize(self, stop_all, self.running)
        clients.add(self)

    def ask(self, request: dict[str, Any]) -> Any:
        line, closings = (dumps(request) + "\n").encode(), self.closings
        for attempt in range(1, ATTEMPTS + 1):
            server = self.server()
            try:
                reply = loads(bytes(server.exchange(line)))
                break
            except BaseException as error:
                if not is_lost(error, server):
                    # The server gives up only between two samples, and after a Ctrl-C nobody wants to wait for one.
                    if len(server.idle) == len(server.sockets):
                        self.drop(server)
                    raise
                self.drop(server)
                if self.closings != closings:
                    raise HarnessError("the grader was closed during the call") from None
                if attempt == ATTEMPTS:
                    raise failure(server.process.returncode, server.last_words) from None
        if "harness_error" in reply:
            raise HarnessError(reply["harness_error"])
        if "input_error" in reply:
            raise InputError(reply["input_error"])
        return reply["done"]

    def server(self) -> Server:
        with self.lock:
            if not self.running:
                with starting:
                    self.running.append(Server(self.flags))
            return self.running[0]

    def drop(self, server: Server) -> None:
        with self.lock:
            if server in self.running:
                stop_all(self.running)

    def close(self) -> None:
        with self.lock:
            self.closings += 1
            stop_all(self.running)


def is_lost(error: BaseException, server: Server) -> bool:
    """As against an error of the caller's own, such as the `TimeoutError` that its alarm raises."""
    return isinstance(error, ConnectionError) or (isinstance(error, OSError) and server.control.fileno() < 0)


def stop_all(running: list[Server]) -> None:
    while running:
        running.pop().stop()


def after_fork() -> None:
    global starting
    starting = threading.RLock()
    for client in clients:
        # The thread that held the lock is not here to release it.
        client.lock = threading.Lock()
        while client.running:
            client.running.pop().disown()


os.register_at_fork(
    before=lambda: starting.acquire(), after_in_parent=lambda: starting.release(), after_in_child=after_fork
)
