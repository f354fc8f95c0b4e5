"""Generates flags.tsv from the tools' own lists of options. Give each tool in as many versions as there are at hand."""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from table import Table, output_of

FLAG = re.compile(r"(?<![\w+-])--?[A-Za-z][\w+-]*")
CARGO_COMMANDS = [
    "add",
    "bench",
    "build",
    "check",
    "clean",
    "doc",
    "fetch",
    "install",
    "new",
    "package",
    "publish",
    "run",
    "test",
    "tree",
    "update",
]
GO_COMMANDS = ["build", "get", "install", "run", "test"]
# Accepted, but in no tool's help, or only in the help on another platform.
UNLISTED = {
    "java": "-client -server -d64 -d32 -noverify -verify -Xverify -Xdebug -Xrunjdwp -Xnoagent -XstartOnFirstThread -Xdock"
    " -Xloggc -fullversion --full-version --illegal-access -Xbootclasspath -Xmn -Xrs -Xfuture -Xincgc",
    "javac": "-XDrawDiagnostics -XDignore -Xbootclasspath -fullversion --should-stop",
    "node": "--expose-internals --debug --debug-brk --harmony --experimental-modules --experimental-json-modules"
    " --experimental-specifier-resolution --es-module-specifier-resolution --experimental-worker",
    "python": "-3 -R -t -Q -U",
    "pip install": "--use-feature --use-deprecated --process-dependency-links --install-option --global-option --pypi-url"
    " --no-use-pep517 --default-timeout --editable --log-file --local-log",
    "rustc": "-Z --check-cfg",
    "gcc": "-pthreads -Wl -Wa -Wp",
    "clang": "-Weverything -Wl -Wa -Wp",
}


def flags_in(*command: str | Path) -> list[str]:
    return FLAG.findall(output_of(*command))


def add_compiler(table: Table, tool: str, listed: str) -> None:
    """Takes one option a line. The values of -std= and -fsanitize= become scopes of their own."""
    for option in (line.split()[0] for line in listed.splitlines() if line.startswith("-")):
        name, _, value = option.partition("=")
        # GCC also lists every -f, -m and -W option under long spellings such as --warn-all.
        if not re.match(r"--(warn|machine|param|no-)", name) and not name.startswith(("-Wno-", "-m")):
            table.add(tool, [name.replace("-fno-", "-f", 1).rstrip(",")])
        if value and name in ("-std", "-fsanitize"):
            table.add(f"cc {name}", [value])


def add_clang(table: Table, clang: str) -> None:
    for prefix in ("-", "-W"):
        add_compiler(table, "clang", output_of(clang, f"--autocomplete={prefix}"))
    add_compiler(table, "clang", "\n".join(flags_in(clang, "--help-hidden")))
    table.add("cc -std", output_of(clang, "--autocomplete=-std=").split())
    # Clang lists its sanitizers nowhere, and their groups are in no help either.
    sanitizers = "memory cfi dataflow safe-stack fuzzer fuzzer-no-link integer implicit-conversion nullability type"
    sanitizers += " unsigned-integer-overflow local-bounds function realtime memtag kcfi scudo numerical array-bounds"
    table.add("cc -fsanitize", sanitizers.split())


def add_rust(table: Table) -> None:
    table.add("rustc", flags_in("rustc", "--help", "-v"))
    table.add("rustc -C", re.findall(r"^ +-C +([\w-]+)", output_of("rustc", "-C", "help"), re.MULTILINE))
    for command in CARGO_COMMANDS:
        table.add(f"cargo {command}", flags_in("cargo", command, "--help"))


def add_go(table: Table, go: str) -> None:
    for command in GO_COMMANDS:
        topics = ["build", command] + (["testflag"] if command == "test" else [])
        for topic in topics:
            table.add(f"go {command}", [flag for flag in flags_in(go, "help", topic) if not flag.startswith("--")])
    table.add("go get", ["-d", "-insecure"])


def add_java(table: Table, jdk: Path) -> None:
    for tool in ("java", "javac"):
        for option in ("--help", "--help-extra"):
            table.add(tool, flags_in(jdk / "bin" / tool, option))
    unlock = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"]
    settings = output_of(jdk / "bin/java", *unlock, "-XX:+PrintFlagsFinal", "-version")
    table.add("java -XX", re.findall(r"^ *\w+ +(\w+) +:?=", settings, re.MULTILINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for tool in ("gcc", "clang", "go", "jdk", "node", "python"):
        parser.add_argument(f"--{tool}", nargs="+", required=True)
    arguments = parser.parse_args()
    table = Table([])
    for gcc in arguments.gcc:
        add_compiler(table, "gcc", output_of(gcc, "--completion=-"))
    for clang in arguments.clang:
        add_clang(table, clang)
    add_rust(table)
    for go in arguments.go:
        add_go(table, go)
    for jdk in arguments.jdk:
        add_java(table, Path(jdk))
    for node in arguments.node:
        allowed = output_of(node, "-p", "[...process.allowedNodeEnvironmentFlags].join(' ')").split()
        options = flags_in(node, "--help") + flags_in(node, "--v8-options") + allowed
        table.add("node", [option.replace("_", "-").replace("--no-", "--", 1) for option in options])
    for python in arguments.python:
        table.add("python", flags_in(python, "--help"))
        table.add("pip install", flags_in(python, "-m", "pip", "install", "--help"))
    for tool, flags in UNLISTED.items():
        table.add(tool, flags.split())
    table.write("flags", "the options of")


if __name__ == "__main__":
    main()
