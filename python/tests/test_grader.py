"""The grader's rows and tables, and its life among threads, forks and deaths."""

import asyncio
import functools
import multiprocessing
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
import unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import assayist
from support import RIGHT, SQUARES, TASK, descendants, eventually, living


def passes(grader, number):
    """Even numbers are right. Each is another program, so that no cache answers."""
    code = f"_ = {number}\n{SQUARES if number % 2 else RIGHT}"
    [result] = grader.grade([TASK], [{"task_id": "double", "solution": code}])
    return result["passed"]


class Rows(unittest.TestCase):
    def test_results_keep_their_fields_and_become_a_report(self):
        codes = [RIGHT, SQUARES, "print(2)"]
        samples = [{"task_id": "double", "solution": code, "model": "m", "mine": 10**5000} for code in codes]
        with assayist.Grader() as grader:
            results = grader.grade([TASK], samples, partial=True, task_set="tiny")
        self.assertEqual(
            [(row["passed"], row["share_passed"]) for row in results], [(True, 1), (False, 0.25), (False, 0.25)]
        )
        self.assertTrue(results[0]["mine"] == 10**5000)
        self.assertEqual((results[1]["failure"]["expected"], results[1]["failure"]["actual"]), ("2\n", "1\n"))
        classes = [row["evidence"]["provenance"]["class"] for row in results]
        self.assertEqual(classes, ["computed", "computed", "constant"])

        [score] = assayist.report(results)["scores"]
        self.assertEqual((score["task_set"], score["model"], score["graded"]), ("tiny", "m", 3))
        self.assertAlmostEqual(score["pass_at_1"], 1 / 3)
        self.assertLess(score["pass_at_1_low"], score["pass_at_1_high"])

    def test_a_bundled_suites_references_pass(self):
        tasks = assayist.tasks("starter")[:3]
        with assayist.Grader() as grader:
            results = grader.grade(
                tasks, [{"task_id": task["task_id"], "solution": task["reference"]} for task in tasks]
            )
        self.assertEqual([row["passed"] for row in results], [True] * 3)

    def test_bad_input_is_named_and_the_grader_goes_on(self):
        with assayist.Grader() as grader:
            with self.assertRaisesRegex(assayist.InputError, "samples, item 1.*no task `other`"):
                grader.grade([TASK], [{"task_id": name, "solution": RIGHT} for name in ("double", "other")])
            with self.assertRaisesRegex(assayist.InputError, "tasks, item 0"):
                grader.grade([{"task_id": "empty"}], [])
            self.assertEqual(grader.grade([TASK], []), [])
            self.assertTrue(passes(grader, 0))
        for options in ({"timeout": 0}, {"memory": 4096}, {"memory": "1M"}, {"jobs": 0}, {"compat": "other"}):
            with self.subTest(options), self.assertRaises(assayist.InputError):
                passes(assayist.Grader(**options), 0)
        with self.assertRaisesRegex(assayist.InputError, "nowhere"):
            assayist.report("nowhere.jsonl")

    def test_check_gives_its_findings(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "code.py").write_text("import itertools\n\nprint(itertools.flatten_deep([]))\n")
            [finding] = assayist.check(folder)["findings"]
        self.assertEqual((finding["name"], finding["line"]), ("itertools.flatten_deep", 3))


class Life(unittest.TestCase):
    def setUp(self):
        self.grader = assayist.Grader(jobs=2)
        self.addCleanup(self.grader.close)
        self.before = descendants(os.getpid())

    def started(self):
        return descendants(os.getpid()) - self.before

    def test_it_starts_at_the_first_call_and_close_ends_everything(self):
        copy = pickle.loads(pickle.dumps(self.grader))
        self.assertEqual(self.started(), set())
        self.assertTrue(passes(copy, 0))
        started = self.started()
        self.assertGreater(len(started), 2)
        copy.close()
        eventually(lambda: started.isdisjoint(living()))

    def test_threads_and_coroutines_get_their_own_answers(self):
        socket.setdefaulttimeout(0.001)
        self.addCleanup(socket.setdefaulttimeout, None)
        with ThreadPoolExecutor(8) as pool:
            self.assertEqual(list(pool.map(functools.partial(passes, self.grader), range(40))), [True, False] * 20)

        async def both():
            calls = [
                self.grader.grade_async([TASK], [{"task_id": "double", "solution": code}]) for code in (SQUARES, RIGHT)
            ]
            return [rows[0]["passed"] for rows in await asyncio.gather(*calls)]

        self.assertEqual(asyncio.run(both()), [False, True])

    def test_forked_and_spawned_workers_leave_the_parent_its_grader(self):
        self.assertTrue(passes(self.grader, 0))
        for method in ("fork", "spawn"):
            with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
                self.assertEqual(list(pool.map(functools.partial(passes, self.grader), range(8))), [True, False] * 4)
        self.assertTrue(passes(self.grader, 2))

    def test_a_killed_server_is_replaced(self):
        self.assertTrue(passes(self.grader, 0))
        [server] = [pid for pid in self.started() if living().get(pid) == os.getpid()]
        os.kill(server, signal.SIGKILL)
        self.assertTrue(passes(self.grader, 2))

    def test_an_interrupted_call_leaves_no_work_and_no_reply_for_the_next(self):
        def interrupt(*_):
            raise TimeoutError

        self.assertTrue(passes(self.grader, 0))
        self.addCleanup(signal.signal, signal.SIGALRM, signal.signal(signal.SIGALRM, interrupt))
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        with self.assertRaises(TimeoutError):
            self.grader.grade([TASK], [{"task_id": "double", "solution": f"import time\ntime.sleep(5)\n{RIGHT}"}])
        self.assertEqual(self.started(), set())
        self.assertFalse(passes(self.grader, 1))

    def test_nothing_outlives_a_killed_owner(self):
        script = f"""
import assayist
grader = assayist.Grader()
for code in ["pass", "while True: pass"]:
    grader.grade([{TASK!r}], [{{"task_id": "double", "solution": code}}])
    print(flush=True)
"""
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as owner:
            owner.stdout.readline()
            started = descendants(owner.pid)
            owner.kill()
        self.assertGreater(len(started), 2)
        eventually(lambda: started.isdisjoint(living()))
