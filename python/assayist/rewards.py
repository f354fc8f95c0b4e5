"""Rewards for verl and TRL: 1.0 if every test passes, and otherwise 0.0.

All functions take these options:

- `partial`: give the share of the tests that pass.
- `timeout`: CPU seconds for each case, or for a whole test file. The default is 20.
- `withhold_hard_coded`: give 0.0 to a program that stores the answers to the prompt's examples.
- `grader`: a `Grader` with other limits than the default ones.

A fault of the harness raises `HarnessError`, and a task without tests `InputError`. Neither is ever a 0.0.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, overload

from assayist._command import InputError
from assayist._grader import Grader, checked_timeout
from assayist._json import Row

__all__ = ["code_reward", "compute_score"]

TEST_COLUMNS = (
    "input_output",
    "verification_info",
    "ground_truth",
    "reward_model",
    "test",
    "test_code",
    "public_tests",
    "private_tests",
    "generated_tests",
)
DESCRIBING_COLUMNS = ("starter_code", "entry_point", "language")
# Where verl's data sets keep the statement, in `extra_info`.
STATEMENTS = ("question", "problem", "prompt", "raw_prompt")

_shared = Grader()


@overload
def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: object,
    extra_info: Mapping[str, Any] | None = None,
    *,
    partial: bool = False,
    timeout: float | None = None,
    withhold_hard_coded: bool = False,
    grader: Grader | None = None,
    **others: Any,
) -> float: ...


@overload
def compute_score(
    *,
    solution_strs: Sequence[str],
    ground_truths: Sequence[object],
    extra_infos: Sequence[Mapping[str, Any] | None] | None = None,
    partial: bool = False,
    timeout: float | None = None,
    withhold_hard_coded: bool = False,
    grader: Grader | None = None,
    **others: Any,
) -> list[float]: ...


def compute_score(
    data_source: object = None,
    solution_str: str | None = None,
    ground_truth: object = None,
    extra_info: Mapping[str, Any] | None = None,
    *,
    solution_strs: Sequence[str] | None = None,
    ground_truths: Sequence[object] = (),
    extra_infos: Sequence[Mapping[str, Any] | None] | None = None,
    partial: bool = False,
    timeout: float | None = None,
    withhold_hard_coded: bool = False,
    grader: Grader | None = None,
    **others: Any,
) -> float | list[float]:
    """The reward of one reply, as verl asks for it, or of a list of them from its batch manager.

    `ground_truth` is known by its shape, so `data_source` may be any name.
    """
    is_batch = solution_strs is not None
    replies = list(solution_strs) if solution_strs is not None else [solution_str]
    truths = _one_each("ground_truths", ground_truths, replies) if is_batch else [ground_truth]
    infos = [extra_info] * len(replies) if extra_infos is None else _one_each("extra_infos", extra_infos, replies)
    tasks = [{**_described(info or {}), "ground_truth": truth} for truth, info in zip(truths, infos)]
    found = _rewards(tasks, replies, [timeout] * len(replies), partial, withhold_hard_coded, grader)
    return found if is_batch else found[0]


def code_reward(
    completions: Sequence[str | Sequence[Mapping[str, Any]]],
    *,
    prompts: Sequence[str | Sequence[Mapping[str, Any]]] | None = None,
    partial: bool = False,
    timeout: float | Sequence[float | None] | None = None,
    withhold_hard_coded: bool = False,
    grader: Grader | None = None,
    **columns: Any,
) -> list[float | None]:
    """The rewards of a batch, as TRL asks for them. The tests are in the data set's own columns.

    A row whose test columns all hold None is no coding task, and gets None. A column named `timeout` sets each row's.
    """
    if not any(name in columns for name in TEST_COLUMNS):
        raise InputError(f"the data set has no tests: expected one of the columns {', '.join(TEST_COLUMNS)}")
    names = [name for name in TEST_COLUMNS + DESCRIBING_COLUMNS if name in columns]
    given = {name: _one_each(name, columns[name], completions) for name in names}
    if prompts is not None:
        given["prompt"] = list(map(_statement, _one_each("prompts", prompts, completions)))
    rows = [dict(zip(given, values)) for values in zip(*given.values())]
    timeouts = _one_each("timeout", timeout if isinstance(timeout, Collection) else [timeout] * len(rows), completions)

    coded = [at for at, row in enumerate(rows) if not all(_is_gap(row.get(name)) for name in TEST_COLUMNS)]
    tasks, replies = [rows[at] for at in coded], [_reply(completions[at]) for at in coded]
    found = _rewards(tasks, replies, [timeouts[at] for at in coded], partial, withhold_hard_coded, grader)
    by_place = dict(zip(coded, found))
    return [by_place.get(at) for at in range(len(rows))]


def _rewards(
    tasks: list[Row],
    replies: Sequence[object],
    timeouts: Sequence[float | None],
    partial: bool,
    withhold_hard_coded: bool,
    grader: Grader | None,
) -> list[float]:
    grader = grader or _shared
    distinct: list[Row] = []
    listed = []
    for task, reply, timeout in zip(tasks, replies, timeouts):
        if not isinstance(reply, str):
            raise TypeError(f"a reply must be text, not {type(reply).__name__}")
        # A task repeats for each of its generations, and its tests can be megabytes.
        if not distinct or not _is_same(task, distinct[-1]):
            distinct.append(task)
        seconds = checked_timeout(grader._timeout if timeout is None else timeout)
        listed.append({"task": len(distinct) - 1, "text": reply, "timeout": seconds})
    request = {"tasks": distinct, "replies": listed, "partial": partial, "withhold_hard_coded": withhold_hard_coded}
    return list(map(float, grader._client.ask(request))) if listed else []


def _is_gap(cell: object) -> bool:
    return cell is None or (isinstance(cell, float) and math.isnan(cell))


def _is_same(one: Row, other: Row) -> bool:
    """Other values than text are not compared: `1 == True`, and arrays give no plain answer."""
    pairs = zip(one.values(), other.values())
    return list(one) == list(other) and all(a is b or (type(a) is type(b) is str and a == b) for a, b in pairs)


def _one_each(name: str, values: Any, replies: Sequence[object]) -> list[Any]:
    if isinstance(values, (str, Mapping)) or len(values) != len(replies):
        raise InputError(f"`{name}` must be a list with one entry for each of the {len(replies)} replies")
    return list(values)


def _described(extra_info: Mapping[str, Any]) -> Row:
    statements = [extra_info[name] for name in STATEMENTS if extra_info.get(name) is not None]
    described = {
        name: extra_info[name] for name in ("starter_code", "entry_point") if isinstance(extra_info.get(name), str)
    }
    return {**described, "prompt": _statement(statements[0]) if statements else ""}


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content")
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(part.get("text") or "" for part in content)


def _statement(prompt: Any) -> str:
    return prompt if isinstance(prompt, str) else "\n\n".join(map(_text, prompt))


def _reply(completion: str | Sequence[Mapping[str, Any]]) -> str:
    """Of a conversation with tools, the model's last words. What a tool printed is no answer."""
    if isinstance(completion, str):
        return completion
    said = [_text(message) for message in completion if message.get("role", "assistant") == "assistant"]
    return next((text for text in reversed(said) if text.strip()), "")
