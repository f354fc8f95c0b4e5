"""Makes a submission a module, with its other files beside it.

The program's imports prefer its own files to a library of the same name; the tests' imports never do. A single file
is put on disk only if it names `__file__` or starts processes, but `inspect.getsource` always finds it.
"""

from __future__ import annotations

import os
import sys
from types import CodeType, ModuleType
from typing import Any

import processes

# The names that a program finds defined.
prelude: dict[str, Any] = {}
# These are loaded before a program's folder is searched, in plain Python too.
UNSHADOWED = {*sys.builtin_module_names, "abc", "codecs", "encodings", "io", "os", "site", "stat"}


class Program:
    def __init__(
        self,
        code: CodeType,
        source: str,
        files: dict[str, str],
        inherited: list[CodeType],
        names: set[str] | None,
        starts_processes: bool,
    ) -> None:
        """`files` holds the main file too. It is empty where nothing needs the program on disk, as is usual.

        `names` are all that the program can look up, if that is known. Handing it the whole prelude would copy
        hundreds of pages.
        """
        self.given = prelude if names is None else {name: prelude[name] for name in names if name in prelude}
        self.code, self.source, self.files = code, source, files
        self.name = code.co_filename.removesuffix(".py").replace("/", ".")
        self.namespace: dict[str, Any] = {}
        self.folders: list[str] = []
        self.shadowed: dict[str, ModuleType] = {}
        if starts_processes:
            processes.adapt()
        self.inherited = inherited

    def get_source(self, _: str) -> str:
        """As the module's loader, it lets `inspect` and tracebacks find the source."""
        return self.source

    def load(self, name: str) -> None:
        module, file = ModuleType(name), self.code.co_filename
        for statement in self.inherited:
            try:
                exec(statement, vars(module))
            except Exception:  # noqa: S112 (the tests will meet the same error)
                continue
        if self.files:
            self.write_files()
            file = os.path.abspath(file)
            module.__package__ = self.name.rpartition(".")[0]
            if name != "__main__" and "solution.py" not in self.files:
                sys.modules["solution"] = module
        sys.modules[name] = module
        self.namespace = vars(module)
        self.namespace.update(self.given, __file__=file, __loader__=self)
        exec(self.code, self.namespace)

    def write_files(self) -> None:
        for path, text in self.files.items():
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
            with open(path, "w", encoding="utf-8", errors="surrogatepass", newline="") as file:
                file.write(text)
        beside = os.path.dirname(self.code.co_filename)
        self.folders = list(dict.fromkeys([os.path.abspath(beside), os.getcwd()]))
        sys.path[:0] = self.folders
        modules = [
            name for name in os.listdir(beside or ".") if name.endswith(".py") or f"{name}/__init__.py" in self.files
        ]
        own = {name.removesuffix(".py") for name in modules} - UNSHADOWED
        self.shadowed = {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in own}

    def give_way(self) -> None:
        """From now on a library comes before a file of the program's that has its name."""
        sys.modules["__main__"] = sys.modules.get(self.name, sys.modules["__main__"])
        sys.modules.update(self.shadowed)
        sys.path[:] = [folder for folder in sys.path if folder not in self.folders] + self.folders

    def find(self, name: str) -> Any:
        """What the program calls `name`: a method of a new `Solution`, or else a global."""
        owner, _, member = name.rpartition(".")
        kind = self.namespace.get(owner or "Solution")
        if isinstance(kind, type) and hasattr(kind, member):
            return getattr(kind(), member)
        if name in self.namespace and (name not in prelude or self.namespace[name] is not prelude[name]):
            return self.namespace[name]
        raise NameError(f"name {name!r} is not defined")
