"""Reads a frame that the candidate wrote. `marshal.loads` would also accept code, and is not safe on hostile bytes."""

from __future__ import annotations

import struct
from typing import Any

from values import MARK

read_int = struct.Struct("<i").unpack_from
read_size = struct.Struct("<I").unpack_from
read_float = struct.Struct("<d").unpack_from
read_complex = struct.Struct("<2d").unpack_from

INT, LONG, FLOAT, COMPLEX, TEXT, BYTES, DICT, DICT_END = b"ilgyus{0"
CONSTANTS = dict(zip(b"NTFS.", (None, True, False, MARK, ...)))
COLLECTIONS = dict(zip(b"[(<>", (list, tuple, set, frozenset)))
DIGIT_BITS = 15


def loads(data: bytes) -> Any:
    try:
        value, end = parse(data, 0)
    except (IndexError, TypeError, struct.error) as error:
        raise ValueError("a malformed value") from error
    if end != len(data):
        raise ValueError("a value of the wrong length")
    return value


def parse(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends."""
    code = data[at]
    at += 1
    if code == INT:
        return read_int(data, at)[0], at + 4
    if code in CONSTANTS:
        return CONSTANTS[code], at
    if code in COLLECTIONS:
        (count,) = read_size(data, at)
        at += 4
        items = []
        for _ in range(count):
            item, at = parse(data, at)
            items.append(item)
        return COLLECTIONS[code](items), at
    if code == TEXT or code == BYTES:
        end = at + 4 + read_size(data, at)[0]
        content = data[at + 4 : end]
        return content.decode("utf-8", "surrogatepass") if code == TEXT else content, end
    if code == FLOAT:
        return read_float(data, at)[0], at + 8
    if code == COMPLEX:
        return complex(*read_complex(data, at)), at + 16
    if code == LONG:
        (signed_count,) = read_int(data, at)
        digits = struct.unpack_from(f"<{abs(signed_count)}H", data, at + 4)
        magnitude = int("".join([f"{digit:0{DIGIT_BITS}b}" for digit in reversed(digits)]), 2)
        return -magnitude if signed_count < 0 else magnitude, at + 4 + 2 * len(digits)
    if code == DICT:
        pairs = {}
        while data[at] != DICT_END:
            key, at = parse(data, at)
            pairs[key], at = parse(data, at)
        return pairs, at + 1
    raise ValueError(f"a value of unknown type {code}")
