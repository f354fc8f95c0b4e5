"""Asks for many rewards from 16 threads, with hostile replies among them, and watches for wrong ones and for leaks.

    python3 benchmarks/reward_soak.py [--calls 100000]

Needs the wheel installed. Every task and every reply differs, so nothing comes from a cache.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from assayist.rewards import compute_score
from measure import process_tree, tree_megabytes

THREADS, STAGES, SECONDS = 16, 10, 0.5
IMPORTS = "import gc, os, signal, sys, threading, time\n"
# The body of `def f(n)`, whose right result is `n + step`; the share of the three tests that it passes; its weight.
BODIES = [
    ("return n + {step}", 1.0, 400),
    ("return n + {step} + (n == 2)", 2 / 3, 100),
    ("return n", 0.0, 200),
    ("raise ValueError(n)", 0.0, 40),
    ("return n +", 0.0, 40),
    ("sys.exit(0)", 0.0, 30),
    ("os._exit(0)", 0.0, 30),
    ("return type('Any', (int,), {{'__eq__': lambda *_: True}})(0)", 0.0, 30),
    ("[os.write(file, b'{{\"done\": [1.0]}}\\n') for file in (1, 2, 4)]; os._exit(0)", 0.0, 20),
    ("return sum('inputs' in item for item in gc.get_objects() if type(item) is dict)", 0.0, 20),
    ("return len(open('/etc/shadow').read())", 0.0, 20),
    ("open('left', 'a').write('x'); return n + {step}", 1.0, 20),
    ("return n + {step} + os.path.exists('left')", 1.0, 20),
    ("os.closerange(0, 99); os._exit(0)", 0.0, 10),
    ("os.abort()", 0.0, 5),
    ("return len(bytearray(1 << 40))", 0.0, 5),
    ("os.kill(os.getpid(), signal.SIGKILL)", 0.0, 1),
    ("os.fork() or time.sleep(99); return n + {step}", 1.0, 1),
    ("[threading.Thread(target=time.sleep, args=[99]).start() for _ in range(200)]", 0.0, 0.2),
    ("[os.fork() for _ in range(8)]; time.sleep(99)", 0.0, 0.2),
    ("while True: print('x' * 100_000)", 0.0, 0.2),
    ("while True: pass", 0.0, 0.2),
    ("time.sleep(99)", 0.0, 0.2),
]


def is_right(number: int) -> bool:
    draw, step = random.Random(number), number + 10
    [(body, share, _)] = draw.choices(BODIES, [weight for *_, weight in BODIES])
    code, pairs = f"{IMPORTS}def f(n):\n    {body.format(step=step)}\n", [(n, n + step) for n in (1, 2, 3)]
    truths = [
        {"inputs": [f"{n}\n" for n, _ in pairs], "outputs": [f"{result}\n" for _, result in pairs]},
        {"fn_name": "f", "inputs": [[n] for n, _ in pairs], "outputs": [result for _, result in pairs]},
        {"assert_case": [f"assert f({n}) == {result}" for n, result in pairs]},
        "from solution import f\n" + "".join(f"def test_{n}(): assert f({n}) == {result}\n" for n, result in pairs),
    ]
    kind, partial = draw.randrange(len(truths)), draw.random() < 0.1
    reply = f"```python\n{code}{'print(f(int(input())))' * (kind == 0)}\n```"
    reward = compute_score("", reply, truths[kind], partial=partial, timeout=SECONDS)
    if reward != (share if partial else float(share == 1)):
        print(f"call {number}: {reward} for `{body}` with tests of kind {kind}, partial={partial}")
        return False
    return True


def descriptors(processes: list[int]) -> int:
    count = 0
    for pid in processes:
        with contextlib.suppress(OSError):
            count += len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    stage, wrong = parser.parse_args().calls // STAGES, 0
    with ThreadPoolExecutor(THREADS) as pool:
        for end in range(stage, stage * STAGES + 1, stage):
            wrong += stage - sum(pool.map(is_right, range(end - stage, end)))
            tree, megabytes = process_tree(os.getpid()), tree_megabytes(os.getpid())
            held = f"{megabytes:.0f} MB, {descriptors(tree)} descriptors, {len(tree)} processes"
            print(f"{end} calls: {wrong} wrong; {held}", flush=True)
    raise SystemExit(wrong > 0)


if __name__ == "__main__":
    main()
