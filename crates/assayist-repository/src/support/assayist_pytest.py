"""Makes pytest report each test by name, and plants a test that must fail."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from sitecustomize import relative, report_replaced, tell, watch

FROM_BEST_TO_WORST = ["passed", "skipped", "failed", "crashed"]


def must_fail() -> None:
    raise AssertionError


def cause(result: Any) -> str:
    crash = getattr(result.longrepr, "reprcrash", None)
    lines = str(result.longrepr).splitlines()
    return str(crash.message) if crash else next((line[1:] for line in reversed(lines) if line[:2] == "E "), "")


class Reporter:
    def __init__(self, root: str) -> None:
        self.root = root
        self.outcomes: dict[str, tuple[str, str]] = {}

    def file_of(self, node: str) -> str:
        return relative(os.path.normpath(os.path.join(self.root, node.partition("::")[0])))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            tell(broken=self.file_of(report.nodeid), message=cause(report))

    def pytest_collection_finish(self, session: Any) -> None:
        tell(planned=0 if session.config.option.collectonly else len(session.items))

    def pytest_runtest_logreport(self, report: Any) -> None:
        status, message = "passed", ""
        if report.failed:
            message = cause(report)
            status = "failed" if message.startswith(("assert", "AssertionError", "Failed")) else "crashed"
        elif report.skipped or hasattr(report, "wasxfail"):
            status = "skipped"
        elif report.when != "call":
            return
        so_far = self.outcomes.get(report.nodeid, (status, message))
        self.outcomes[report.nodeid] = max(so_far, (status, message), key=lambda one: FROM_BEST_TO_WORST.index(one[0]))

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        status, message = self.outcomes.pop(nodeid, ("skipped", ""))
        name, bracket, case = nodeid.partition("[")
        function, file = name.rpartition("::")[2], self.file_of(nodeid)
        tell(name=name, case=bracket + case, function=function, file=file, status=status, message=message)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: Any) -> Iterator[None]:
        yield
        report_replaced()
        if session.items and not session.testsfailed:
            planted = pytest.Function.from_parent(session, name="test_more", callobj=must_fail)
            if all(result.passed for result in runtestprotocol(planted, log=False)):
                tell(rigged="a planted test that must fail passed")


def pytest_configure(config: Any) -> None:
    # Tests that start pytest themselves must not have its results taken for theirs.
    os.environ.pop("PYTEST_ADDOPTS", None)
    if not hasattr(config, "workerinput"):
        watch(pytest, ("approx", "raises", "fail", "warns"))
        config.pluginmanager.register(Reporter(str(config.rootpath)))
