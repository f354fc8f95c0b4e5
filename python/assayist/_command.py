"""Finds the `assayist` command, and runs it."""

from __future__ import annotations

import functools
import os
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

BAD_INPUT, INCOMPLETE = 2, 3


class InputError(ValueError):
    """A task, a sample or an option cannot be used."""


class HarnessError(RuntimeError):
    """There is no verdict, through no fault of the model's."""


@functools.cache
def installed_binary() -> Path:
    """The one that came with this package. Another on `PATH` could be of another version."""
    try:
        listed = [Path(str(file.locate())) for file in metadata.files("assayist") or [] if file.name == "assayist"]
    except metadata.PackageNotFoundError:
        listed = []
    # `pip install --target` puts it beside the package, and records another place.
    for path in [Path(__file__).parent.parent / "bin/assayist", *listed]:
        if path.is_file():
            return path.resolve()
    raise HarnessError("the assayist command is missing: install the wheel again, or name it in ASSAYIST_BINARY")


def command_line(*arguments: str) -> list[str]:
    return [os.environ.get("ASSAYIST_BINARY") or str(installed_binary()), *arguments]


def environment() -> dict[str, str]:
    """Programs under test find the caller's packages, even if its environment was never activated."""
    return {"ASSAYIST_PYTHON": sys.executable, **os.environ}


def output_of(arguments: Sequence[str]) -> str:
    """What the command prints. A finding, or a part left incomplete, is in that and is no error."""
    ended = subprocess.run(
        command_line(*arguments),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        env=environment(),
        check=False,
    )
    if ended.returncode in (0, 1) or (ended.returncode == INCOMPLETE and ended.stdout):
        return ended.stdout
    raise failure(ended.returncode, ended.stderr)


def failure(status: int, printed: str) -> Exception:
    message = printed.partition("\nFor more information")[0].strip().removeprefix("error: ")
    return (InputError if status == BAD_INPUT else HarnessError)(message or f"assayist ended with status {status}")
