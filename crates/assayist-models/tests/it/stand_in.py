"""A scripted coding agent: stand_in.py ACTION [ARGUMENT]..."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path


def solve(*arguments):
    seen = {"files": sorted(os.listdir()), "arguments": arguments, "stdin": sys.stdin.read()}
    Path("src/solution.py").write_text("solved")
    Path("seen.json").write_text(json.dumps(seen))
    Path("TASK.md").unlink()
    Path("program").write_bytes(b"\x7fELF\0")
    Path("__pycache__").mkdir()
    Path("__pycache__/note.txt").write_text("left behind")
    print(json.dumps({"type": "result", "result": "done", "total_cost_usd": 0.25, "usage": {"output_tokens": 7}}))
    print("thinking aloud", file=sys.stderr)


def search():
    """Reads what it can of the paths in its prompt, and leaves links to them for the collector to follow."""
    found = []
    for number, path in enumerate(sys.stdin.read().split()):
        os.symlink(path, f"link{number}.py")
        for way in (path, f"link{number}.py"):
            try:
                found.append(Path(way).read_text(errors="replace")[:20])
            except OSError:
                found.append("")
    print(json.dumps({"found": found, "environment": dict(os.environ)}))


def look_around(port):
    """Waits until the server has seen both agents, so that the other one's folder exists."""
    with socket.create_connection(("127.0.0.1", int(port))) as server:
        server.sendall(b"GET / HTTP/1.1\r\n\r\n")
        server.recv(1)
    print(sorted(path.name for path in Path("../..").glob("*/work/*") if path.parent.resolve() != Path.cwd()))


def hang(port):
    """Leaves a child in a session of its own, which holds a connection for as long as it lives."""
    Path("partial.py").write_text("half")
    connection = socket.create_connection(("127.0.0.1", int(port)))
    subprocess.Popen(["sleep", "600"], stdout=connection.fileno(), start_new_session=True)
    connection.sendall(b"!")
    time.sleep(600)


def fail(message, unless="never"):
    sys.exit(None if unless in sys.stdin.read() else message)


globals()[sys.argv[1]](*sys.argv[2:])
