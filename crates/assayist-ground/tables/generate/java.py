"""Generates java.tsv from a JDK's ct.sym, which holds the API of every release from 8 on as class files."""

from __future__ import annotations

import argparse
import io
import zipfile
from pathlib import Path

from table import Table

# The size in bytes of each kind of entry in a constant pool, but for text.
ENTRY_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
# No library adds to these packages. Others, such as javax.annotation, are split between the JDK and libraries.
CLOSED = ("java.", "javax.swing.", "javax.crypto.", "javax.net.", "javax.sound.", "javax.imageio.", "javax.sql.")


def read_class(data: bytes) -> tuple[list[str], list[str]]:
    """The supertypes and the members of a class file."""
    stream = io.BytesIO(data[8:])

    def number(size: int = 2) -> int:
        return int.from_bytes(stream.read(size), "big")

    pool = [b""]
    count = number()
    while len(pool) < count:
        tag = number(1)
        pool.append(stream.read(number() if tag == 1 else ENTRY_SIZES[tag]))
        if tag in (5, 6):
            pool.append(b"")
    stream.read(4)
    indices = [number()] + [number() for _ in range(number())]
    bases = [pool[int.from_bytes(pool[index], "big")].decode() for index in indices if index]
    members = []
    for _fields_then_methods in range(2):
        for _member in range(number()):
            _access, name, _descriptor = number(), number(), number()
            members.append(pool[name].decode())
            for _attribute in range(number()):
                number()
                stream.read(number(4))
    return bases, [member for member in members if member.isidentifier()]


def dotted(name: str) -> str:
    return name.replace("/", ".").replace("$", ".")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jdk", type=Path)
    with zipfile.ZipFile(parser.parse_args().jdk / "lib/ct.sym") as archive:
        # RELEASES/MODULE/PACKAGE/CLASS.sig, with each release as a digit of base 36.
        entries = [(path, *path.split("/", 2)) for path in archive.namelist() if path.endswith(".sig")]
        digits = sorted({digit for _, releases, _, _ in entries for digit in releases})
        table = Table([str(int(digit, 36)) for digit in digits])
        current = {file for _, releases, _, file in entries if digits[-1] in releases}
        classes = set()
        for path, releases, _module, file in entries:
            name = dotted(file.removesuffix(".sig"))
            # What left the JDK, such as JAXB, lives on in libraries that have changed it since.
            if "-" in name or (file not in current and not name.startswith("java.")):
                continue
            versions = [str(int(digit, 36)) for digit in releases]
            bases, members = read_class(archive.read(path))
            classes.add(name)
            table.add_path(name, versions)
            table.add(name, members, versions)
            table.mark(name, *(f":{dotted(base)}" for base in bases))
    for package in set(table.scopes) - classes:
        if not f"{package}.".startswith(CLOSED):
            table.mark(package, "open")
    table.write("java", f"the class library of Java {table.versions[0]} to {table.versions[-1]}")


if __name__ == "__main__":
    main()
