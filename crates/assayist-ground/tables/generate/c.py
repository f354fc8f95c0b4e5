"""Generates headers.tsv, c.tsv and cpp.tsv.

Zig ships the headers of glibc, musl, Linux, macOS, Windows, the BSDs, WASI, Clang and libc++. GCC adds libstdc++.
"""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from table import Table, output_of

# Of systems that Zig does not cover (Solaris, AIX, Android, newlib, QNX), and of libraries that install beside the system's.
MORE_HEADERS = """sys/acl.h sys/apparmor.h sys/asoundlib.h sys/byteorder.h sys/capability.h sys/cygwin.h sys/devpoll.h
    sys/feature_tests.h sys/int_types.h sys/isa_defs.h sys/ldr.h sys/loadavg.h sys/lock.h sys/mkdev.h sys/mnttab.h
    sys/neutrino.h sys/port.h sys/processor.h sys/procset.h sys/psx_syscall.h sys/pstat.h sys/reent.h sys/sdt.h
    sys/stream.h sys/stropts.h sys/syspage.h sys/system_properties.h sys/systemcfg.h sys/systeminfo.h sys/sysctl.h
    netinet/sctp.h linux/version.h linux/config.h linux/autoconf.h stdafx.h stdbit.h stdckdint.h stdcountof.h
    stdfix.h stdmchar.h stdexcpt.h stddefer.h hash_map hash_set bits/stdc++.h bits/extc++.h"""
C_HEADERS = """assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg stdatomic
    stdbool stddef stdint stdio stdlib stdnoreturn string tgmath threads time uchar wchar wctype strings unistd fcntl dirent
    pthread semaphore getopt poll termios glob regex netdb sys/types sys/stat sys/time sys/wait sys/mman sys/socket arpa/inet
    netinet/in"""
# Of ISO C and its Annex K, of Windows and of the BSDs, which the C library that is read may lack.
MORE_FUNCTIONS = """gets itoa ltoa ultoa strrev strlwr strupr stricmp strcmpi strnicmp strlcpy strlcat strnstr strtonum
    arc4random arc4random_buf arc4random_uniform getprogname setprogname fgetln mergesort heapsort reallocf min max
    memset_explicit free_sized free_aligned_sized memalignment unreachable ckd_add ckd_sub ckd_mul typeof asm defined"""
# Classes whose members are judged, with the classes that they inherit public members from.
CLASSES = {
    **dict.fromkeys(
        ["array", "basic_string", "basic_string_view", "deque", "list", "map", "multimap", "multiset", "set", "vector"],
        (),
    ),
    **dict.fromkeys(["priority_queue", "queue", "stack", "unordered_map", "unordered_set"], ()),
    "string": ("basic_string",),
    "wstring": ("basic_string",),
    "string_view": ("basic_string_view",),
}
NAMESPACES = ["chrono", "filesystem", "numbers", "ranges", "ranges.views", "this_thread"]
# Removed from the libraries that are read, or in Microsoft's alone.
MORE_STD = "tr1 tr2 experimental gets identity hash_map hash_set rel_ops linalg hive rcu_domain hazard_pointer"
# Declared only for some compilers or C libraries.
MORE_STD += " bfloat16_t errno_t float128_t float16_t float32_t float64_t rsize_t"


def headers_table(roots: Iterable[Path]) -> Table:
    table = Table([])
    paths = {path.relative_to(root).as_posix() for root in roots for path in root.rglob("*") if path.is_file()}
    for path in paths | set(MORE_HEADERS.split()):
        folder, _, file = path.rpartition("/")
        if re.fullmatch(r"[\w+-]+(\.h)?", file) and " " not in folder and not folder.startswith("__"):
            table.add(folder, [file])
    return table


def declarations(clang: Path, source: str, *flags: str) -> set[str]:
    listed = output_of(
        clang, *flags, "-fsyntax-only", "-ferror-limit=0", "-w", "-Xclang", "-ast-list", "-", given=source
    )
    return {name for name in listed.splitlines() if re.fullmatch(r"[A-Za-z]\w*(::[A-Za-z]\w*)*", name)}


def c_table(clang: Path) -> Table:
    headers = [f"{name}.h" for name in C_HEADERS.split()]
    source = "".join(f"#include <{header}>\n" for header in headers)
    flags = ["-xc", "-std=gnu23", "-D_GNU_SOURCE"]
    macros = re.findall(r"#define ([A-Za-z]\w*)", output_of(clang, *flags, "-E", "-dM", "-", given=source))
    names = [*declarations(clang, source, *flags), *macros, *MORE_FUNCTIONS.split()]
    table = Table([])
    table.add("", [name for name in names if "::" not in name])
    table.add("headers", headers)
    return table


def cpp_table(clang: Path, libraries: dict[Path, list[str]]) -> Table:
    table = Table(["11", "14", "17", "20", "23", "26"])
    for folder, flags in libraries.items():
        headers = sorted(
            path.name for path in folder.iterdir() if path.is_file() and re.fullmatch(r"[a-z]\w*", path.name)
        )
        source = "".join(f"#include <{header}>\n" for header in headers)
        for standard in table.versions:
            for name in declarations(clang, source, "-xc++", f"-std=gnu++{standard}", *flags):
                scope, _, member = name.replace("::", ".").rpartition(".")
                inner = scope.removeprefix("std.")
                if scope == "std" or (scope != inner and (inner in CLASSES or inner in NAMESPACES)):
                    table.add(scope, [member], [standard])
    table.add_path("std")
    table.add("std", MORE_STD.split())
    table.mark("std.views", ":std.ranges.views")
    for name, bases in CLASSES.items():
        table.mark(f"std.{name}", *(f":std.{base}" for base in bases))
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang", type=Path, required=True)
    parser.add_argument("--zig", type=Path, required=True, help="Zig's lib folder")
    parser.add_argument("--libstdcxx", type=Path, required=True, help="the include folder that Clang finds by itself")
    parser.add_argument("--kernel", type=Path, required=True, help="the include folder for Linux kernel modules")
    arguments = parser.parse_args()
    libcxx = arguments.zig / "libcxx/include"
    roots = [*(arguments.zig / "libc/include").iterdir(), arguments.zig / "include", libcxx, arguments.libstdcxx]
    headers = headers_table([*roots, arguments.kernel])
    headers.write("headers", "the standard and system headers of Linux, macOS, Windows and the BSDs")
    c_table(arguments.clang).write("c", "the C and POSIX libraries")
    # Zig passes these itself in place of a __config_site file.
    settings = "ABI_VERSION=1 ABI_NAMESPACE=__1 HAS_THREADS=1 HAS_MONOTONIC_CLOCK=1 HAS_FILESYSTEM=1 HAS_LOCALIZATION=1"
    settings += " HAS_UNICODE=1 HAS_WIDE_CHARACTERS=1 HAS_RANDOM_DEVICE=1 HAS_TIME_ZONE_DATABASE=1 ENABLE_EXPERIMENTAL"
    settings += " HARDENING_MODE=2 PSTL_BACKEND_SERIAL ASSERTION_SEMANTIC_DEFAULT=2"
    with_libcxx = ["-nostdinc++", f"-isystem{libcxx}", *(f"-D_LIBCPP_{setting}" for setting in settings.split())]
    cpp = cpp_table(arguments.clang, {arguments.libstdcxx: [], libcxx: with_libcxx})
    cpp.write("cpp", "the standard library of C++11 to C++26 (libstdc++ and libc++)")


if __name__ == "__main__":
    main()
