"""Generates python.tsv from interpreters of each version, and from typeshed for what only other platforms have."""

from __future__ import annotations

import argparse
import ast
import json
from collections.abc import Iterator
from pathlib import Path

from table import Table, output_of, version_order

# Their constants are whatever the C library defined when the interpreter was built.
PLATFORM_CONSTANTS = "os posix nt socket errno signal fcntl termios tty resource select mmap locale time stat ssl curses syslog msvcrt winreg sqlite3 zlib subprocess"
# Programs add to these, or a distribution replaces them.
OPEN = "builtins __builtin__ __main__ distutils encodings sitecustomize usercustomize site xml"
# Set by debug builds, other implementations, freezers and the interactive prompt.
EXTRA_IN_SYS = """frozen real_prefix pypy_version_info pypy_translation_info gettotalrefcount getobjects getcounts
    getandroidapilevel setdefaultencoding exitfunc exc_value exc_traceback registry JYTHON_JAR graalpy_version_info"""


def statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements of every branch, whatever the version or platform."""
    for statement in body:
        if isinstance(statement, ast.If):
            yield from statements(statement.body + statement.orelse)
        else:
            yield statement


def declared(body: list[ast.stmt]) -> Iterator[str]:
    for statement in statements(body):
        if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            yield statement.name
        elif isinstance(statement, (ast.Import, ast.ImportFrom)):
            yield from (alias.asname for alias in statement.names if alias.asname)
        elif isinstance(statement, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names = [target.id for target in targets if isinstance(target, ast.Name)]
            yield from names
            if names == ["__all__"]:
                yield from (str(node.value) for node in ast.walk(statement) if isinstance(node, ast.Constant))


class Stubs:
    def __init__(self, folder: Path) -> None:
        self.modules: dict[str, set[str]] = {}
        self.classes: dict[str, set[str]] = {}
        self.stars: dict[str, list[str]] = {}
        for path in sorted(folder.rglob("*.pyi")):
            parts = path.relative_to(folder).with_suffix("").parts
            module = ".".join(part for part in parts if part != "__init__")
            body = ast.parse(path.read_text(encoding="utf-8")).body
            self.modules[module] = set(declared(body))
            for statement in statements(body):
                if isinstance(statement, ast.ClassDef):
                    self.classes.setdefault(f"{module}.{statement.name}", set()).update(declared(statement.body))
                elif isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*":
                    package = parts[: -statement.level] if statement.level else ()
                    origin = ".".join(filter(None, [*package, statement.module]))
                    self.stars.setdefault(module, []).append(origin)

    def names(self, module: str) -> set[str]:
        return self.modules.get(module, set()).union(*map(self.names, self.stars.get(module, [])))


def public(names: set[str]) -> list[str]:
    return [name for name in names if name.isidentifier() and not name.startswith("_")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--typeshed", type=Path, required=True, help="its stdlib folder, which mypy ships")
    parser.add_argument("interpreters", nargs="+")
    arguments = parser.parse_args()
    probe = Path(__file__).with_name("python_probe.py")
    probes = [json.loads(output_of(python, "-BEs", probe).splitlines()[-1]) for python in arguments.interpreters]
    table = Table(sorted((found["version"] for found in probes), key=version_order), old=2)
    stubs = Stubs(arguments.typeshed)
    listed = {module for module in stubs.modules if not module.split(".")[-1].startswith("_")}
    # Backports, which typeshed keeps beside the standard library.
    listed -= {"typing_extensions", "mypy_extensions"}
    listed = {module for module in listed if not module.startswith("_typeshed")}
    for module in listed:
        table.add_path(module)
        table.add(module, public(stubs.names(module)))
    for found in probes:
        version = [found["version"]]
        for module, members in found["modules"].items():
            if not all(part.isidentifier() for part in module.split(".")):
                continue
            table.add_path(module, version)
            table.add(module, public(set(members)), version)
            if members != ["*"]:
                listed.add(module)
        for name, facts in found["classes"].items():
            typed = set[str]().union(*(stubs.classes.get(base, ()) for base in [name, *facts["ancestors"][:-1]]))
            table.add(name, public(set(facts["members"])), version)
            table.add(name, public(typed))
            if facts["dynamic"] or "__getattr__" in typed or name in ("threading.local", "types.SimpleNamespace"):
                table.mark(name, "open")
    for module in {module for found in probes for module in found["modules"]} & set(table.scopes) - listed:
        table.mark(module, "open")
    for module in OPEN.split():
        table.mark(module, "open")
    for module in PLATFORM_CONSTANTS.split():
        table.mark(module, "constants")
    table.add("sys", EXTRA_IN_SYS.split())
    table.add("", ["__main__", "_typeshed", "sitecustomize", "usercustomize"])
    table.write("python", f"the standard library of Python {table.versions[0]} to {table.versions[-1]}")


if __name__ == "__main__":
    main()
