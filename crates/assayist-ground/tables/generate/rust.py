"""Generates rust.tsv from the documentation of std, core and alloc (rustup's rust-docs component)."""

from __future__ import annotations

import re
from pathlib import Path

from table import Table, output_of

TYPES = {"struct", "enum", "union", "trait", "primitive"}
MEMBER = re.compile(r'id="(?:method|tymethod|associatedconstant|associatedtype|variant|structfield)\.(\w+)')
ITEM = re.compile(r'<dt[^>]*><a class="(\w+)" href="[^"]*"[^>]*>(.*?)</a>')
# The documentation shows some platforms only, and hides these modules' contents or spreads them.
OPEN = {"arch", "os", "intrinsics", "prelude", "simd", "rt", "pat", "panicking"}
# Real, but hidden from the documentation.
HIDDEN = {"fmt": ["rt"], "": ["rt", "panicking", "unicode", "prelude", "cfg_select", "assert_matches"]}


def read_module(table: Table, folder: Path, scope: str, traits: set[str]) -> None:
    if folder.name in OPEN:
        table.mark(scope, "open")
        return
    index = (folder / "index.html").read_text(encoding="utf-8")
    table.add(scope, re.findall(r'id="reexport\.(\w+)', index))
    if "::*;</code></dt>" in index:
        table.mark(scope, "open")
    for kind, shown in ITEM.findall(index):
        name = shown.replace("<wbr>", "")
        if kind in ("keyword", "attribute"):
            continue
        table.add(scope, [name])
        if kind == "mod":
            read_module(table, folder / name, f"{scope}.{name}", traits)
        elif kind in TYPES:
            page = (folder / f"{kind}.{name}.html").read_text(encoding="utf-8")
            members = MEMBER.findall(page.split('id="implementors"')[0])
            # `std::u8::MAX` and `std::str::from_utf8` go through the modules that share the primitives' names.
            owner = name if kind == "primitive" else f"{scope}.{name}"
            table.add_path(owner)
            table.add(owner, members)
            table.mark(owner, ":traits")
            if kind == "trait":
                traits.update(members)


def main() -> None:
    docs = Path(output_of("rustc", "--print", "sysroot").strip()) / "share/doc/rust/html"
    version = ".".join(output_of("rustc", "--version").split()[1].split(".")[:2])
    table = Table([version])
    traits: set[str] = set()
    for crate in ("std", "core", "alloc"):
        table.add_path(crate)
        read_module(table, docs / crate, crate, traits)
        for module, names in HIDDEN.items():
            table.add(f"{crate}.{module}".rstrip("."), names)
    # Any type may get a trait's methods through a blanket implementation, so they are listed once for all.
    for content in table.scopes.values():
        if ":traits" in content.attributes:
            content.members = {name: versions for name, versions in content.members.items() if name not in traits}
    table.add("traits", traits)
    table.write("rust", f"the standard library of Rust {version}")


if __name__ == "__main__":
    main()
