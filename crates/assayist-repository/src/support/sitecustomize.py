"""Makes unittest report each test by name. Python loads this at its start; unittest is only touched once imported."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

REPORT = os.path.join(os.environ.get("ASSAYIST_REPORTS", ""), "python.jsonl")
ROOT = os.environ.get("ASSAYIST_ROOT", "")
# Tests may have replaced these by the time that they are reported.
open_file, write_file, close_file = os.open, os.write, os.close
watched: list[tuple[Any, str, Any]] = []


def tell(**event: object) -> None:
    import json

    descriptor = open_file(REPORT, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    write_file(descriptor, (json.JSONEncoder().encode(event) + "\n").encode())
    close_file(descriptor)


def watch(owner: object, prefixes: tuple[str, ...]) -> None:
    watched.extend((owner, name, value) for name, value in vars(owner).items() if name.startswith(prefixes))


def report_replaced() -> None:
    for owner, name, value in watched:
        if vars(owner).get(name) is not value:
            tell(rigged=f"{owner.__name__}.{name} was replaced")


def relative(path: str) -> str:
    return path.removeprefix(ROOT + "/")


def report_test(test: Any, status: str, message: str) -> None:
    whole = getattr(test, "test_case", test)
    name = whole.id()
    module = name.removeprefix("unittest.loader._FailedTest.")
    if module != name:
        tell(broken=module.replace(".", "/") + ".py", message=message)
        return
    file = relative(os.path.abspath(getattr(sys.modules.get(type(whole).__module__), "__file__", None) or ""))
    tell(name=name, function=name.rpartition(".")[2], file=file, status=status, message=message)


def listen(runner: ModuleType) -> None:
    case = sys.modules["unittest.case"].TestCase
    watch(case, ("assert", "fail", "_baseAssertEqual", "run", "_callTestMethod"))
    results = runner.TextTestResult

    def after(method: str, status: str) -> None:
        original = getattr(results, method)

        def wrapper(self: Any, test: Any, *details: Any) -> None:
            original(self, test, *details)
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if error is None and method == "addSubTest":
                return
            crashed = status == "failed" and error is not None and not isinstance(error[1], AssertionError)
            report_test(test, "crashed" if crashed else status, f"{error[0].__name__}: {error[1]}" if error else "")

        setattr(results, method, wrapper)

    after("addSuccess", "passed")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        after(method, "failed")
    for method in ("addSkip", "addExpectedFailure"):
        after(method, "skipped")
    stop = results.stopTestRun

    def stop_test_run(self: Any) -> None:
        stop(self)
        report_replaced()

    results.stopTestRun = stop_test_run


class RunnerFinder:
    """Calls `listen` when unittest's runner has been loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != "unittest.runner":
            return None
        from importlib.machinery import PathFinder

        spec = PathFinder.find_spec(name, path)
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_listen(module: ModuleType) -> None:
                execute(module)
                listen(module)

            loader.exec_module = execute_and_listen
        return spec


sys.meta_path.insert(0, RunnerFinder())
