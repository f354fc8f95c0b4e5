"""The format that every generator writes, and that `src/tables.rs` reads.

The first line is `DESCRIPTION<tab>NEWEST VERSION<tab>DATE`. Each further line is one scope, and they are sorted by bytes:
`NAME<tab>ATTRIBUTES<tab>MEMBERS`. Attributes are `open` (it may have more members), `constants` (it may have more in
capitals) and `:BASE` (it has the members of that scope too). A member is `NAME` or `NAME@FIRST-LAST`, with the versions
that have it; an end is left out where it is the oldest or the newest version.
"""

from __future__ import annotations

import datetime
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

TABLES = Path(__file__).resolve().parent.parent


@dataclass
class Scope:
    attributes: set[str] = field(default_factory=set)
    members: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))


class Table:
    def __init__(self, versions: Sequence[str], old: int = 1) -> None:
        """A name that came with one of the `old` first versions needs no note."""
        self.versions = list(versions)
        self.old = self.versions[:old]
        self.scopes: dict[str, Scope] = defaultdict(Scope)

    def add(self, scope: str, members: Iterable[str], versions: Iterable[str] = ()) -> None:
        known = self.scopes[scope].members
        for member in members:
            known[member].update(versions)

    def add_path(self, path: str, versions: Iterable[str] = ()) -> None:
        """Makes each part of a dotted path a member of the part before it."""
        parts = path.split(".")
        for depth, part in enumerate(parts):
            self.add(".".join(parts[:depth]), [part], versions)

    def mark(self, scope: str, *attributes: str) -> None:
        self.scopes[scope].attributes.update(attributes)

    def token(self, member: str, versions: set[str]) -> str:
        held = [version for version in self.versions if version in versions]
        first = held[0] if held and held[0] not in self.old else ""
        last = held[-1] if held and held[-1] != self.versions[-1] else ""
        return f"{member}@{first}-{last}" if first or last else member

    def write(self, name: str, description: str) -> None:
        lines = []
        first_with: dict[tuple[str, str], str] = {}
        parents = {scope.rpartition(".")[0] for scope in self.scopes}
        for scope, content in sorted(self.scopes.items(), key=lambda item: item[0].encode()):
            attributes = " ".join(sorted(content.attributes))
            members = " ".join(self.token(*member) for member in sorted(content.members.items()))
            twin = first_with.setdefault((attributes, members), scope) if scope not in parents else scope
            is_copy = twin != scope and " " not in twin and len(members) > 2 * len(twin)
            lines.append(f"{scope}\t:{twin}\t" if is_copy else f"{scope}\t{attributes}\t{members}")
        heading = f"{description}\t{self.versions[-1] if self.versions else ''}\t{datetime.date.today()}"
        (TABLES / f"{name}.tsv").write_text("\n".join([heading, *lines, ""]), encoding="utf-8")


def output_of(*command: str | Path, given: str = "") -> str:
    """What a command prints on either stream. Many tools end their help with a failure, so that is no error."""
    done = subprocess.run(command, input=given, capture_output=True, text=True, errors="replace", check=False)
    return done.stdout or done.stderr


def version_order(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
