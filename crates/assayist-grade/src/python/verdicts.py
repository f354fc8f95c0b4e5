"""Verdicts in the form that the Rust side reads."""

from __future__ import annotations

import reprlib
from typing import Any

Verdict = dict[str, Any]
LONGEST_TEXT = 1000


class Ended(BaseException):
    """The verdict is settled. Tests that catch `Exception` do not catch this."""

    def __init__(self, outcome: str, message: str) -> None:
        self.outcome, self.message = outcome, message


class Brief(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxfrozenset = self.maxdict = self.maxdeque = 30
        self.maxstring = self.maxlong = self.maxother = 300
        self.maxlevel = 4

    def repr_Remote(self, value: Any, _: int) -> str:
        return f"<{value._kind} object>"

    def repr_int(self, value: int, level: int) -> str:
        return super().repr_int(value, level) if value.bit_length() < 10_000 else f"<{value.bit_length()}-bit integer>"


show = Brief().repr


def clip(text: str) -> str:
    text = text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "..."
    return text.encode(errors="backslashreplace").decode()


def verdict(outcome: str, message: str = "", **failure: str | None) -> Verdict:
    """`failure` may hold `test`, `expected` and `actual`."""
    details = {key: clip(text) for key, text in failure.items() if text is not None}
    return {"outcome": outcome, "message": clip(" ".join(message.splitlines())), "failure": details or None}
