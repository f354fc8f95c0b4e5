"""Generates go.tsv from the API files of a Go installation, which cover every platform and release."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from table import Table, version_order

ENTRY = re.compile(r"pkg ([\w/]+)(?: \([\w-]+\))?, (?:method \(\*?(\w+)(?:\[.*?\])?\) (\w+)|(\w+) (\w+)(.*))")
FIELD = re.compile(r"(?:\[.*?\])? (?:struct|interface), (\w+)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goroot", type=Path)
    goroot = parser.parse_args().goroot
    files = {path.stem[2:]: path for path in (goroot / "api").glob("go1*.txt")}
    table = Table(sorted(files, key=version_order))
    for index, version in enumerate(table.versions):
        since = table.versions[index:]
        for package, receiver, method, keyword, name, rest in ENTRY.findall(files[version].read_text(encoding="utf-8")):
            table.add_path(f"{package}.{receiver}.{method}" if receiver else f"{package}.{name}", since)
            if keyword != "type":
                continue
            member = FIELD.match(rest)
            if " = " in rest or (member and member[1] in ("embedded", "unexported")):
                table.mark(f"{package}.{name}", "open")
            elif member:
                table.add(f"{package}.{name}", [member[1]], since)
    # Experiments and packages for one platform have no API file.
    for source in (goroot / "src").rglob("*.go"):
        parts = source.parent.relative_to(goroot / "src").parts
        is_private = {"internal", "vendor", "testdata", "cmd"} & set(parts) or any(part[0] == "_" for part in parts)
        if parts and not is_private and "/".join(parts) not in table.scopes:
            table.add_path("/".join(parts))
            table.mark("/".join(parts), "open")
    # The API files leave out the rarer platforms' system calls.
    table.mark("syscall", "open")
    for scope in [scope for scope in table.scopes if scope.startswith("syscall.")]:
        del table.scopes[scope]
    table.write("go", f"the standard library of Go {table.versions[-1]}")


if __name__ == "__main__":
    main()
