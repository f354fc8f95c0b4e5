"""The warm grader."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from assayist._command import InputError
from assayist._json import Row, rows_in
from assayist._server import Client

Rows = Iterable[Mapping[str, Any]]
Compat = Literal["human-eval", "evalplus", "lcb"]


def checked_timeout(seconds: float | None) -> float | None:
    if seconds is not None and not 0.001 <= float(seconds) <= 86_400:
        raise InputError(f"the timeout must be from 0.001 to 86400 seconds, not {seconds}")
    return None if seconds is None else float(seconds)


class Grader:
    """Tests samples in a sandbox, and keeps its interpreters warm between calls.

    Any number of threads may share one. Nothing starts before the first call. A fork or an unpickled copy starts
    processes of its own, and all of them end with their owner.

    The options are those of `assayist grade`: `jobs` programs at once, `timeout` CPU seconds, `memory` such as "512M".
    """

    def __init__(
        self,
        *,
        jobs: int | None = None,
        timeout: float | None = None,
        memory: str | None = None,
        cache: bool = True,
        compat: Compat | None = None,
        unsafe_no_sandbox: bool = False,
    ) -> None:
        self._timeout = checked_timeout(timeout)
        values = {"jobs": jobs, "memory": memory, "compat": compat}
        switches = {"no-cache": not cache, "unsafe-no-sandbox": unsafe_no_sandbox}
        self._options = {**values, "timeout": timeout, "cache": cache, "unsafe_no_sandbox": unsafe_no_sandbox}
        flags = [f"--{name}={value}" for name, value in values.items() if value is not None]
        self._client = Client(flags + [f"--{name}" for name, is_on in switches.items() if is_on])

    def grade(self, tasks: Rows, samples: Rows, *, partial: bool = False, task_set: str = "tasks") -> list[Row]:
        """A result row for each sample, in order, as `assayist grade` writes them.

        `tasks` are rows in any format that `--tasks` reads. With `partial`, each result has `share_passed`. A sample
        that got no verdict has `passed` None.

        Raises `InputError` for a row that cannot be read, and `HarnessError` if no code can be run here.
        """
        request = {"tasks": rows_in(tasks), "samples": rows_in(samples), "task_set": task_set}
        results: list[Row] = self._client.ask({**request, "timeout": self._timeout, "partial": partial})
        return results

    async def grade_async(
        self, tasks: Rows, samples: Rows, *, partial: bool = False, task_set: str = "tasks"
    ) -> list[Row]:
        """`grade`, while the event loop goes on."""
        return await asyncio.to_thread(self.grade, tasks, samples, partial=partial, task_set=task_set)

    def close(self) -> None:
        """Ends its processes. A later call starts new ones."""
        self._client.close()

    def __enter__(self) -> Grader:  # noqa: PYI034 (`Self` came with Python 3.11)
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return unpickled, tuple(self._options.items())


@functools.cache
def unpickled(*options: tuple[str, Any]) -> Grader:
    """Pools pickle a function's arguments anew for each call, and the worker should still stay warm."""
    return Grader(**dict(options))
