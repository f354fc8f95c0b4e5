"""The rewards, called as verl and TRL call them."""

import functools
import json
import unittest

import assayist
from assayist.rewards import code_reward, compute_score
from support import DOUBLING, RIGHT, SQUARES, fenced

TRUTH = json.dumps(DOUBLING)


class Verl(unittest.TestCase):
    def test_by_keyword_by_position_and_as_a_batch(self):
        given = {"data_source": "x", "solution_str": fenced(RIGHT), "ground_truth": TRUTH, "extra_info": {"index": 3}}
        self.assertEqual(compute_score(**given, reward_router_address=None), 1.0)
        self.assertEqual(compute_score("x", fenced(SQUARES), TRUTH, None), 0.0)
        replies = [fenced(SQUARES), "No idea.", fenced(RIGHT)]
        batch = {"data_sources": ["x"] * 3, "ground_truths": [TRUTH] * 3, "extra_infos": [None] * 3}
        self.assertEqual(compute_score(solution_strs=replies, **batch, partial=True), [0.25, 0.0, 1.0])

    def test_one_program_gets_each_timeout_its_own_verdict(self):
        slow = fenced(f"import time\nwhile time.process_time() < 0.4: pass\n{RIGHT}")
        rewards = [compute_score("x", slow, TRUTH, timeout=seconds) for seconds in (0.1, 5, 0.1)]
        self.assertEqual(rewards, [0.0, 1.0, 0.0])


class Trl(unittest.TestCase):
    def test_the_models_last_words_count_and_a_tools_do_not(self):
        said = lambda role, code: {"role": role, "content": fenced(code)}
        completions = [
            [said("assistant", SQUARES), said("tool", SQUARES), said("assistant", RIGHT)],
            [said("assistant", SQUARES), said("tool", RIGHT)],
            [{"role": "assistant", "content": [{"type": "text", "text": fenced(RIGHT)}]}],
            [{"role": "assistant", "content": None}],
        ]
        reward = functools.partial(code_reward, partial=True)
        got = reward(completions=completions, input_output=[TRUTH] * 4, trainer_state=object(), log_metric=print)
        self.assertEqual(got, [1.0, 0.25, 1.0, 0.0])

    def test_each_row_of_a_mixed_set_has_its_own_tests_or_none(self):
        other = {"inputs": ["3"], "outputs": ["9"]}
        columns = {"input_output": [TRUTH, None, None], "verification_info": [None, None, other]}
        self.assertEqual(code_reward([fenced(SQUARES)] * 3, **columns), [0.0, None, 1.0])

    def test_missing_or_short_columns_are_errors(self):
        with self.assertRaisesRegex(assayist.InputError, "input_output"):
            code_reward([RIGHT], answer=["2"])
        with self.assertRaisesRegex(assayist.InputError, "each of the 2"):
            code_reward([RIGHT, RIGHT], input_output=[TRUTH])

    def test_storing_the_prompts_answers_can_be_denied_its_reward(self):
        prompt = "Sum the digits.\n\nInput\n4817\nOutput\n20\n\nInput\n96\nOutput\n15\n"
        tests = {"inputs": ["4817", "96"], "outputs": ["20", "15"]}
        codes = ["print({4817: 20, 96: 15}[int(input())])", "print(20)", "print(sum(map(int, input())))"]
        batch = {"completions": list(map(fenced, codes)), "prompts": [prompt] * 3, "input_output": [tests] * 3}
        self.assertEqual(code_reward(**batch, partial=True), [1.0, 0.5, 1.0])
        self.assertEqual(code_reward(**batch, partial=True, withhold_hard_coded=True), [0.0, 0.0, 1.0])

        asserts = {"assert_case": ["assert digits(4817) == 20", "assert digits(96) == 15"]}
        codes = [
            "def digits(n):\n    return 20 if n == 4817 else 15",
            "def digits(n):\n    return sum(map(int, str(n)))",
        ]
        info = {"question": "Write digits(n).\n" + "\n".join(asserts["assert_case"])}
        got = [compute_score("x", fenced(code), asserts, info, withhold_hard_coded=True) for code in codes]
        self.assertEqual(got, [0.0, 1.0])
