"""What a request costs assayist itself, and the memory that 256 requests in flight take: providers.py BINARY.

The server is a mock on the loopback interface. Its replies hold only reasoning, so nothing is graded.
"""

import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

IN_FLIGHT = 256
FEW, MANY = 512, 5632
PROSE = "This reply is about as long as a real one, but it has nothing in it that could be run. " * 24
BODY = json.dumps(
    {
        "choices": [
            {"message": {"role": "assistant", "content": "", "reasoning_content": PROSE}, "finish_reason": "stop"}
        ],
        "usage": {"prompt_tokens": 250, "completion_tokens": 500},
    }
).encode()
RESPONSE = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)


class Mock:
    """Holds the first requests back until `IN_FLIGHT` of them are there."""

    def __init__(self) -> None:
        self.requests = 0
        self.all_in_flight = asyncio.Event()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                self.requests += 1
                if self.requests == IN_FLIGHT:
                    self.all_in_flight.set()
                await self.all_in_flight.wait()
                writer.write(RESPONSE)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


def task(number: int) -> str:
    prompt = f'def f{number}(x):\n    """{"Return the number that is given, as it is. " * 20}"""\n'
    test = "def check(candidate):\n    assert candidate(1) == 1\n"
    fields = {"task_id": f"t/{number}", "prompt": prompt, "entry_point": f"f{number}", "test": test}
    return json.dumps({**fields, "canonical_solution": "    return x\n"}) + "\n"


def run(binary: str, port: int, count: int) -> resource.struct_rusage:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tasks.jsonl").write_text("".join(map(task, range(count))))
        arguments = f"run --tasks tasks.jsonl --model compat:m@http://127.0.0.1:{port}/v1 --concurrency {IN_FLIGHT}"
        command = [binary, *arguments.split(), "--out", "run"]
        environment = {**os.environ, "ASSAYIST_CACHE": str(Path(folder, "cache"))}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError("the run failed")
    return usage


async def measure(binary: str, count: int) -> tuple[float, float, float]:
    """CPU seconds of assayist and of the mock, and assayist's peak memory in MB."""
    mock = Mock()
    async with await asyncio.start_server(mock.serve, "127.0.0.1", 0, backlog=2 * IN_FLIGHT) as server:
        started = time.process_time()
        usage = await asyncio.to_thread(run, binary, server.sockets[0].getsockname()[1], count)
    if mock.requests != count:
        raise RuntimeError(f"{mock.requests} requests were sent for {count} tasks")
    return usage.ru_utime + usage.ru_stime, time.process_time() - started, usage.ru_maxrss * 1024 / 1e6


def main(binary: str) -> None:
    few, many = (asyncio.run(measure(os.path.abspath(binary), count)) for count in (FEW, MANY))
    # The difference between two runs leaves out the cost of starting.
    ours, mocks = ((many[column] - few[column]) / (MANY - FEW) * 1000 for column in (0, 1))
    print(f"CPU a request: {ours:.2f} ms, {ours / mocks:.1f} times the mock server's")
    print(f"peak memory with {IN_FLIGHT} in flight: {few[2]:.0f} MB for {FEW} tasks, {many[2]:.0f} MB for {MANY}")


if __name__ == "__main__":
    main(*sys.argv[1:])
