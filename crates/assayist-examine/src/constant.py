"""Programs that ignore their input, for `suite verify`. A line that uses one of these is appended."""

import copy
import json
import sys
from typing import Any, Callable


def _always_return(json_text: str) -> Callable[..., Any]:
    return lambda *_arguments, **_keywords: json.loads(json_text)


def _always_print(text: str) -> None:
    sys.stdout.write(text)


def _repeat_first_answer(reference: Callable[..., Any]) -> Callable[..., Any]:
    answers: list[Any] = []

    def constant(*arguments: Any, **keywords: Any) -> Any:
        if not answers:
            answers.append(reference(*arguments, **keywords))
        return copy.deepcopy(answers[0])

    return constant
