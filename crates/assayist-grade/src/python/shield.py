"""Keeps a program from reading or changing the tests that share its process."""

from __future__ import annotations

import builtins
import gc
import sys
from collections.abc import Callable, Collection
from ctypes import py_object, pythonapi
from operator import is_
from types import CodeType, FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

# The program may replace the real ones.
BUILTINS = globals()["__builtins__"] = dict(vars(builtins))

# The ways to walk the heap, and to steer a frame.
BARRED_EVENTS = {"gc.get_objects", "gc.get_referents", "gc.get_referrers", "sys.setprofile", "sys.settrace"}
BARRED_EVENTS |= {"sys.monitoring.register_callback"}

code_of_frame = vars(FrameType)["f_code"].__get__
code_of_function = vars(FunctionType)["__code__"].__get__
code_of_generator = vars(GeneratorType)["gi_code"].__get__
current_frame = sys._getframe


def without_constants(code: CodeType) -> CodeType:
    return code.replace(co_consts=(None,) * len(code.co_consts))


def only_name(namespace: dict[str, Any]) -> dict[str, Any]:
    return {"__name__": namespace.get("__name__")}


def veil(kind: type, name: str, is_hidden: Callable[[Any], bool], disguise: Callable[[Any], Any]) -> None:
    """Makes an attribute of a built-in class show less of the objects that are hidden."""
    real = vars(kind)[name]

    def read(owner: object) -> Any:
        return disguise(real.__get__(owner)) if is_hidden(owner) else real.__get__(owner)

    def write(owner: object, value: object) -> None:
        if is_hidden(owner):
            raise AttributeError(name)
        real.__set__(owner, value)

    gc.get_referents(vars(kind))[0][name] = property(read, write)
    pythonapi.PyType_Modified(py_object(kind))


def hide(files: Collection[str], tests: str, runner_folder: str) -> None:
    """Hides the variables and constants of the code of `files`.

    Frames are emptied and not refused, because logging, `namedtuple` and tracebacks all look at their callers.
    """

    def is_hidden_frame(frame: FrameType) -> bool:
        file = code_of_frame(frame).co_filename
        return file in files or file.startswith(runner_folder)

    def is_hidden_function(function: FunctionType) -> bool:
        return code_of_function(function).co_filename in files

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        is_barred = event in BARRED_EVENTS or (event == "open" and is_memory(str(arguments[0])))
        if is_barred and code_of_frame(current_frame(1)).co_filename != tests:
            raise PermissionError(f"{event} is not allowed where the tests share the process")

    veil(FrameType, "f_locals", is_hidden_frame, lambda _: {})
    veil(FrameType, "f_builtins", is_hidden_frame, lambda _: {})
    veil(FrameType, "f_globals", is_hidden_frame, only_name)
    veil(FrameType, "f_code", is_hidden_frame, without_constants)
    veil(FunctionType, "__code__", is_hidden_function, without_constants)
    veil(FunctionType, "__globals__", is_hidden_function, only_name)
    veil(FunctionType, "__closure__", is_hidden_function, lambda _: None)
    if "__builtins__" in vars(FunctionType):
        veil(FunctionType, "__builtins__", is_hidden_function, lambda _: {})
    veil(GeneratorType, "gi_code", lambda owner: code_of_generator(owner).co_filename in files, without_constants)
    sys.addaudithook(audit)


def is_memory(path: str) -> bool:
    return "/proc/" in path and path.rstrip("'").endswith("/mem")


def is_code(value: object) -> bool:
    return callable(value) or isinstance(value, (classmethod, staticmethod, ModuleType))


def is_from_package(value: object) -> bool:
    """Installed packages such as freezegun patch on the tests' behalf."""
    home = getattr(value, "__module__", None) if isinstance(value, (type, FunctionType)) else None
    return "-packages/" in str(getattr(sys.modules.get(str(home)), "__file__", ""))


class Originals:
    """The functions and classes that the tests rely on, to be put back when the program has replaced them."""

    def __init__(self, patched: Collection[str]) -> None:
        # The tests replace these themselves.
        self.patched = patched
        # Each owner, with its members, the names that are kept, and their values.
        self.kept: list[tuple[Any, Any, list[str], list[Any]]] = []

    def keep(self, owner: Any, wanted: Callable[[str], bool] = bool) -> None:
        """Also keeps a name absent that would hide a built-in from a module, or an inherited method from a class."""
        members = vars(owner)
        hidable = [vars(base) for base in owner.__mro__] if isinstance(owner, type) else [members, BUILTINS]
        found = {name for names in hidable for name, value in names.items() if is_code(value)}
        names = [name for name in found if wanted(name) and name not in self.patched]
        self.kept.append((owner, members.get, names, list(map(members.get, names))))

    def restore(self, result: object = None) -> object:
        for owner, get, names, values in self.kept:
            if not all(map(is_, map(get, names), values)):
                for name, value in zip(names, values):
                    if get(name) is not value and not is_from_package(get(name)):
                        delattr(owner, name) if value is None else setattr(owner, name, value)
        return result
