"""Generates node.tsv from Node of each version, and from @types/node for types and experimental modules."""

from __future__ import annotations

import argparse
import json
import re
from pathlib import Path

from table import Table, output_of, version_order

# Bundlers, Electron and programs add to these.
OPEN = ["process", "console", "constants", "module"]
DECLARATION = re.compile(
    r"^ {4}(?: {4})?(?:export )?(?:abstract )?(?:interface|type|class|namespace|function|const|var|let|enum) (\w+)",
    re.MULTILINE,
)
# Removed before the oldest Node that the table is generated from, and still in old packages.
REMOVED = {"util": "print puts error pump exec p", "os": "tmpDir getNetworkInterfaces", "path": "exists existsSync"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--types", type=Path, required=True, help="the folder of @types/node")
    parser.add_argument("nodes", nargs="+")
    arguments = parser.parse_args()
    probe = Path(__file__).with_name("node_probe.js")
    probes = [json.loads(output_of(node, probe)) for node in arguments.nodes]
    table = Table(sorted((found["version"] for found in probes), key=version_order))
    for found in probes:
        for scope, members in found["scopes"].items():
            table.add_path(scope, [found["version"]])
            table.add(scope, members, [found["version"]])
    for path in arguments.types.rglob("*.d.ts"):
        text = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)
        for name, body in re.findall(
            r"""^declare module ["']node:([\w/]+)["'] \{(.*?)^\}""", text, re.MULTILINE | re.DOTALL
        ):
            module = name if name in table.scopes else f"node:{name}"
            if module not in table.scopes:
                table.mark(module, "open")
            table.add_path(module)
            table.add(module, DECLARATION.findall(body))
    for module, members in REMOVED.items():
        table.add(module, members.split())
    for module in OPEN:
        table.mark(module, "open")
    table.write("node", f"the built-ins of Node {table.versions[0]} to {table.versions[-1]}")


if __name__ == "__main__":
    main()
