import json
import time
from pathlib import Path

DOUBLING = {"inputs": ["1\n", "2\n", "3\n", "4\n"], "outputs": ["2\n", "4\n", "6\n", "8\n"]}
TASK = {"task_id": "double", "question": "Print twice the number.", "input_output": json.dumps(DOUBLING)}
RIGHT = "print(2 * int(input()))"
SQUARES = "print(int(input()) ** 2)"


def fenced(code):
    return f"Here it is.\n\n```python\n{code}\n```"


def living():
    """The parent of each process, by its id."""
    parents = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, parent = file.read_text().rpartition(")")[2].split()[:2]
        except OSError:
            continue
        if state != "Z":
            parents[int(file.parent.name)] = int(parent)
    return parents


def descendants(pid):
    parents, found = living(), [pid]
    for known in found:
        found += [child for child, parent in parents.items() if parent == known]
    return set(found[1:])


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
