"""Prints the public names of the running interpreter's standard library as JSON. It has to run on Python 2.7 too."""

import importlib
import inspect
import json
import os
import pkgutil
import sys
import warnings

warnings.simplefilter("ignore")
# These act when imported, or are no API.
UNLISTED = {
    "antigravity",
    "this",
    "idlelib",
    "turtledemo",
    "test",
    "tests",
    "__main__",
    "__phello__",
    "__hello__",
    "user",
}

library = os.path.dirname(os.__file__)
folders = [folder for folder in sys.path if folder.startswith(library) and "-packages" not in folder]
waiting = [found[1] for found in pkgutil.iter_modules(folders)] + list(sys.builtin_module_names) + ["os.path"]
waiting += getattr(sys, "stdlib_module_names", [])
modules = {}
classes = {}
for name in waiting:
    if name in modules:
        continue
    modules[name] = ["*"]
    if name.split(".")[-1] in UNLISTED or name.split(".")[-1].startswith("_") and name != "__future__":
        continue
    try:
        module = importlib.import_module(name)
    except Exception:  # noqa: BLE001, S112 - another platform's module fails in any way, and stays open
        continue
    waiting += [name + "." + found[1] for found in pkgutil.iter_modules(getattr(module, "__path__", []))]
    modules[name] = [member for member in dir(module) if not member.startswith("_")]
    for member in modules[name]:
        value = getattr(module, member, None)
        if inspect.isclass(value):
            classes[name + "." + member] = {
                "members": [own for own in dir(value) + dir(type(value)) if not own.startswith("_")],
                "ancestors": [str(base.__module__) + "." + base.__name__ for base in inspect.getmro(value)],
                "dynamic": ["yes"] if hasattr(value, "__getattr__") else [],
            }
version = ".".join(str(part) for part in sys.version_info[:2])
sys.stdout.write("\n" + json.dumps({"version": version, "modules": modules, "classes": classes}))
