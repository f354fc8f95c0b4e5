"""Describes this interpreter, and compiles the modules that the sandboxed ones will run.

Standard input holds names and sources, parted by NUL. The answer is a list of parts, each after its length.
"""

import marshal
import os
import site
import sys


def library_folders() -> "list[str]":
    """The folders of LD_LIBRARY_PATH, where a cluster's module system keeps the interpreter's own libraries."""
    folders = [folder for folder in os.environ.get("LD_LIBRARY_PATH", "").split(":") if os.path.isabs(folder)]
    return [folder for folder in folders if os.path.isdir(folder) and any(".so" in name for name in os.listdir(folder))]


def import_folders() -> "list[str]":
    """The standard library and installed packages. A project that is installed in place may hold the tests."""
    homes = [os.path.join(prefix, "lib") for prefix in (sys.base_prefix, sys.base_exec_prefix)]
    homes += [*site.getsitepackages(), site.getusersitepackages()]
    return [folder for folder in sys.path if folder.startswith(tuple(homes)) and os.path.exists(folder)]


def main() -> None:
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit(f"it is version {sys.version.split()[0]}")
    try:
        # The working folder is first on the path, and may hold anything.
        sys.path[:] = import_folders()
        import _ctypes  # noqa: F401
    except ImportError:
        sys.exit("it was built without ctypes")
    texts = sys.stdin.buffer.read().decode().split("\0")
    modules = [compile(source, f"<{name}>", "exec", optimize=2) for name, source in zip(texts[::2], texts[1::2])]
    support = [os.path.join(prefix, "lib") for prefix in (sys.base_prefix, sys.base_exec_prefix, sys.prefix)]
    support.append(os.path.join(sys.prefix, "pyvenv.cfg"))
    facts = [[sys.version.split()[0]], [sys.executable], import_folders(), library_folders(), support]
    for part in [*(os.fsencode("\0".join(fact)) for fact in facts), *map(marshal.dumps, modules)]:
        sys.stdout.buffer.write(len(part).to_bytes(4, "little") + part)


main()
