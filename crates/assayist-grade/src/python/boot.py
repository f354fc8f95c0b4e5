"""Starts a sandboxed interpreter: loads compiled modules from standard input, and calls `main` of the last."""

import marshal
import os
import site
import sys


def read(size: int) -> bytes:
    data = b""
    while len(data) < size:
        data += os.read(channel, size - len(data)) or sys.exit()
    return data


channel = os.dup(0)
nothing = os.open(os.devnull, os.O_RDWR)
os.dup2(nothing, 0)
os.dup2(nothing, 1)
os.close(nothing)
# The old streams remember that they were a socket.
sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", errors="surrogateescape", newline="\n", closefd=False)  # type: ignore[misc]
sys.stdout = sys.__stdout__ = open(1, "w", encoding="utf-8", errors="surrogateescape", closefd=False)  # type: ignore[misc]
site.setquit()
site.sethelper()

settings, sys.path[:] = sys.argv[1].split(), sys.argv[2:]
sys.argv[:] = ["solution.py"]
names = []
while size := int.from_bytes(read(4), "little"):
    code = marshal.loads(read(size))
    names.append(code.co_filename.strip("<>"))
    module = sys.modules[names[-1]] = type(sys)(names[-1])
    exec(code, vars(module))
loaded = [sys.modules.pop(name) for name in names]
module.main(channel, *settings)
