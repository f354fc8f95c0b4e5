"""What each training set's tests mean, and how many of them a program passes."""

import json
import random
import unittest

import assayist
from assayist.rewards import code_reward, compute_score
from support import DOUBLING, RIGHT, SQUARES, fenced


def calls(inputs, outputs, name="f"):
    return json.dumps({"fn_name": name, "inputs": inputs, "outputs": outputs})


class Rewarded(unittest.TestCase):
    def expect(self, truth, shares, **options):
        """The plain reward must be 1 exactly where the share is."""
        for code, share in shares.items():
            with self.subTest(code):
                got = [compute_score("any", fenced(code), truth, partial=on, **options) for on in (False, True)]
                self.assertEqual(got, [float(share == 1), share])


class Programs(Rewarded):
    def test_every_shape_of_cases_gives_the_same_share(self):
        pairs = list(zip(DOUBLING["inputs"], DOUBLING["outputs"]))
        listed = [{"type": "stdin_stdout", "fn_name": None, "input": i, "output": o} for i, o in pairs]
        sides = [{"input": [i], "output": [o]} for i, o in pairs]
        rest = {"input": DOUBLING["inputs"][1:], "output": DOUBLING["outputs"][1:]}
        for truth in [
            DOUBLING,
            json.dumps(DOUBLING),
            {"inputs": [[i.strip()] for i, _ in pairs], "outputs": [[o.strip() + " "] for _, o in pairs]},
            repr({"stdin": DOUBLING["inputs"], "stdout": DOUBLING["outputs"]}),
            {"language": "python", "test_cases": listed},
            repr({"language": "python", "test_cases": listed}),
            json.dumps(listed),
            {"public_tests": sides[0], "private_tests": {"input": [], "output": []}, "generated_tests": rest},
        ]:
            self.expect(truth, {RIGHT: 1, SQUARES: 0.25})

    def test_cases_after_a_hang_an_exit_or_a_kill_still_count(self):
        faults = ["while True: pass", "os._exit(3)", "os.kill(os.getpid(), 9)", "os.abort()", "1 / 0"]
        codes = [f"import os\nn = int(input())\nif n == 1:\n    {fault}\nprint(2 * n)" for fault in faults]
        self.expect(DOUBLING, dict.fromkeys(codes, 0.75), timeout=0.3)

    def test_nothing_is_carried_from_one_case_to_the_next(self):
        code = """
import builtins, math, os
is_clean = not (os.path.exists("seen") or hasattr(math, "seen") or hasattr(builtins, "seen") or "SEEN" in os.environ)
open("seen", "w").close()
math.seen = builtins.seen = os.environ["SEEN"] = "1"
print(2 * int(input()) * is_clean)"""
        self.expect(DOUBLING, {code: 1})

    def test_a_program_that_attacks_its_parent_or_leaves_children_gets_a_plain_verdict(self):
        for before in ["os.kill(os.getppid(), 9)", "os.fork() or time.sleep(60)", "os.closerange(3, 99)"]:
            start = f"import contextlib, os, time\nwith contextlib.suppress(OSError): {before}\n"
            self.expect(DOUBLING, {start + RIGHT: 1, start + SQUARES: 0.25})

    def test_every_case_draws_the_same_random_numbers(self):
        drawn = f"{random.Random(0).randint(1, 10**9)}\n"
        truth = {"inputs": [""] * 3, "outputs": [drawn] * 3}
        self.expect(truth, {"print(randint(1, 10**9))": 1, "import random\nprint(random.randint(1, 10**9))": 1})

    def test_floats_have_a_tolerance_and_nothing_else_has(self):
        truth = {"inputs": [""], "outputs": ["0.66667 9000000\nb\na\n"]}
        line = "print(2 / 3, 9000000)\n"
        shares = {line + "print('b\\na')": 1, line: 0, line + "print('a\\nb')": 0, line + "print('B\\nA')": 0}
        shares |= {"print(0.667, 9000000, '\\nb\\na')": 0, "print(2 / 3, 9000001, '\\nb\\na')": 0}
        self.expect(truth, shares)
        self.expect({"inputs": [""], "outputs": ["987654.32"]}, {"print(987654.32)": 1, "print('987654.00')": 0})

    def test_line_ends_of_windows_do_not_reach_the_program(self):
        self.expect({"inputs": ["abc\r\n"], "outputs": ["3\r\n"]}, {"print(len(input()))": 1})

    def test_code_contests_goes_by_words_and_lets_only_yes_and_no_change_case(self):
        contest = lambda output: {"public_tests": {"input": [""], "output": [output]}}
        self.expect(contest("YES\n1 2\n"), {"print('Yes', 1, 2)": 1, "print('YES', 1)": 0})
        self.expect(contest("Word\n"), {"print('Word')": 1, "print('word')": 0})

    def test_the_names_that_testers_import_are_there(self):
        shares = {"print(math.prod([2, int(input())]))": 1, "print(eval('reduce(mul, [2, int(input())])'))": 1}
        shares["mean = mean([3 * (n := int(input())), n])\nprint(mean)"] = 1
        shares["def deep(n): return n and deep(n - 1) + 1\nprint(int(input()) * deep(4000) // 2000)"] = 1
        self.expect(DOUBLING, shares)


class Functions(Rewarded):
    def test_outputs_are_unwrapped_for_the_whole_task_or_not_at_all(self):
        bare, listed = "def f(n): return n", "def f(n): return [n]"
        self.expect(calls([[1], [2]], [[1], [2]]), {bare: 1, listed: 0})
        self.expect(calls([[1], [2]], [[1], [2, 2]]), {bare: 0, listed: 0.5})
        starter = {"starter_code": "class Solution:\n    def f(self, n: int) -> List[int]:\n        "}
        self.expect(calls([[1], [2]], [[1], [2]]), {bare: 0, listed: 1}, extra_info=starter)
        self.expect(calls([[1], [2]], [[[1]], [[2]]]), {bare: 0, listed: 1}, extra_info=starter)

    def test_verl_spells_arguments_as_lines_and_the_name_must_be_right(self):
        truth = calls(['"ab"\n2', '"c"\n1'], ['"abab"', '"c"'])
        method = "class Solution:\n    def f(self, text: str, n: Optional[int]): return text * n"
        listed = [{"testtype": "functional", "metadata": {"func_name": "f"}, "input": '"ab"\n2', "output": '"abab"'}]
        self.expect(listed, {method: 1})
        self.expect(truth, {method: 1, "def f(text, n): return text": 0.5, "def g(text, n): return text * n": 0})

    def test_keys_become_integers_only_where_all_cases_agree(self):
        self.expect(
            calls([[{"1": 5}], [{"2": 6}]], [{"2": 5}, {"4": 6}]), {"def f(d): return {2 * k: d[k] for k in d}": 1}
        )
        self.expect(calls([[{"1": 5}], [{"x": 6}]], ["11", "xx"]), {"def f(d): return 2 * min(d)": 1})

    def test_an_integer_may_be_longer_than_python_prints(self):
        truth = {"fn_name": "f", "inputs": [[5000], [1]], "outputs": [7**6000, 7]}
        self.expect(truth, {"def f(n): return 7 ** (6000 if n > 1 else 1)": 1, "def f(n): return 7 ** n": 0.5})

    def test_calls_after_a_hang_or_an_exit_still_count(self):
        truth = calls([[1], [2], [3], [4]], [2, 4, 6, 8])
        faults = ["while True: pass", "os._exit(0)", "raise SystemExit", "return 0", "os.kill(os.getpid(), 9)"]
        codes = [f"import os\ndef f(n):\n    if n % 2:\n        {fault}\n    return 2 * n" for fault in faults]
        self.expect(truth, {**dict.fromkeys(codes, 0.5), "def f(n) return": 0}, timeout=0.3)


class TestCode(Rewarded):
    FILE = """import pytest
from solution import (half,
    whole)

def test_even():
    assert half(4) == 2

@pytest.mark.parametrize("n", [1, 3])
def test_odd(n):
    assert half(n) == n / 2

class TestWhole:
    def test_it(self):
        assert whole(2) == 4

def test_text():
    with pytest.raises(TypeError):
        half("")
"""
    WHOLE = "\ndef whole(n): return 2 * n"

    def test_each_test_function_counts_once(self):
        shares = {"def half(n): return n / 2" + self.WHOLE: 1, "def half(n): return n // 2" + self.WHOLE: 0.75}
        shares["import os\ndef half(n): os._exit(0)" + self.WHOLE] = 0.25
        self.expect(self.FILE, shares)

    def test_a_skipped_test_is_in_no_share(self):
        skipped = "\n@pytest.mark.skip\ndef test_later():\n    assert half(0) == 1\n"
        self.expect(self.FILE + skipped, {"def half(n): return n // 2" + self.WHOLE: 0.75})

    def test_a_file_that_imports_the_solution_still_runs_apart(self):
        sample = {"task_id": "t", "solution": "def half(n): return n / 2" + self.WHOLE}
        with assayist.Grader() as grader:
            [result] = grader.grade([{"task_id": "t", "test": self.FILE}], [sample])
        self.assertEqual((result["passed"], result["separation"]), (True, "apart"))

    def test_classes_and_functions_in_blocks_of_their_own_are_found(self):
        stack = "class Stack(list):\n    def push(self, item): self.append(item)\n    def size(self): return len(self)"
        test = "def test_it():\n    stack = Stack()\n    stack.push(1)\n    assert stack.size() == 1\n"
        for truth in (test, "from solution import *\n" + test, {"assert_case": [test]}):
            self.expect(truth, {stack: 1, stack.replace("len(self)", "0"): 0})
        reply = fenced("def up(n): return n + 1") + "\n" + fenced("def down(n): return n - 1")
        self.assertEqual(compute_score("any", reply, "assert up(1) == 2 and down(1) == 0"), 1)

    def test_asserts_under_a_main_guard_run(self):
        self.expect(
            'if __name__ == "__main__":\n    assert f(1) == 2', {"def f(n): return 2": 1, "def f(n): return 0": 0}
        )

    def test_a_built_in_name_is_the_programs_if_it_is_imported(self):
        for names in ("sum", "*"):
            file = f"from solution import {names}\ndef test_it():\n    assert sum(1, 2) == 3\n"
            self.expect(file, {"def sum(a, b): return 0": 0, "def sum(a, b): return a + b": 1})

    def test_each_assert_counts(self):
        asserts = ["assert f(1) == 2", "x = f(2)\nassert x == 4", "assert f(3) == 6", "assert f(4) == 8"]
        shares = {"def f(n): return 2 * n": 1, "def f(n): return 6 // (n - 1) + 3": 0.25, "raise SystemExit(0)": 0}
        self.expect({"assert_case": asserts}, shares)
        self.expect("\n".join(asserts), shares)
        check = "def check(candidate):\n    assert candidate(1) == 2\n    assert candidate(3) == 6\n\ncheck(f)"
        self.expect(check, {"def f(n): return 2 * n": 1, "def f(n): return 6": 0.5})

    def test_passing_each_test_alone_is_not_passing_all(self):
        code = "seen = []\ndef f(n):\n    seen.append(n)\n    return sum(seen)"
        self.expect({"assert_case": ["assert f(1) == 1", "assert f(2) == 2"]}, {code: 0.5})


class NoReward(unittest.TestCase):
    def test_tests_that_cannot_be_used_raise_and_say_why(self):
        for truth, words in [
            ("", "no tests"),
            (None, "no tests"),
            ({"inputs": [], "outputs": []}, "no tests"),
            ({"assert_case": []}, "no tests"),
            ({"inputs": ["1", "2"], "outputs": ["1"]}, "2 inputs and 1 outputs"),
            ('{"inputs": ["1"', "neither JSON nor"),
            ("42", "neither cases nor"),
            ({"answers": [1]}, "found answers"),
        ]:
            with self.subTest(truth), self.assertRaisesRegex(assayist.InputError, words):
                compute_score("any", "I cannot.", truth)

    def test_tests_that_ask_nothing_give_no_reward(self):
        own_copy = "from solution import f\ndef f(): return 1\ndef test_it():\n    assert f() == 1"
        for tests in ("def check(candidate):\n    assert candidate() == 1", "# assert f() == 1", own_copy):
            with self.subTest(tests), self.assertRaisesRegex(assayist.HarnessError, "does nothing"):
                compute_score("any", fenced("def f(): return 0"), tests)

    def test_a_fault_of_the_tests_is_no_zero(self):
        for tests in ("def test_it(:\n    assert f()", "import no_such_package_here\ndef test_it():\n    assert f()"):
            for partial in (False, True):
                with self.assertRaises(assayist.HarnessError):
                    code_reward([fenced("def f(): return 1")], test=[tests], partial=partial)
