"""Coverage: rewrites a program so that each statement and each way out of a branch reports itself.

Statements and branches are counted as coverage.py counts them.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import CodeType
from typing import Any

BRANCH = 0
JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)
DEFINITIONS = (ast.Module, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


def lines_with_code(code: CodeType) -> Iterator[int]:
    import dis

    yield from (line for _, line in dis.findlinestarts(code) if line)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from lines_with_code(constant)


class Instrumenter:
    def __init__(self, live_lines: set[int]) -> None:
        self.live_lines = live_lines
        # For each probe, its statement's line, or BRANCH.
        self.probes: list[int] = []

    def probe(self, line: int) -> ast.expr:
        self.probes.append(line)
        return ast.Call(ast.Name("_assayist_probe", ast.Load()), [ast.Constant(len(self.probes) - 1)], [])

    def is_live(self, node: ast.stmt) -> bool:
        """The compiler drops declarations and unreachable code."""
        return not self.live_lines.isdisjoint(range(node.lineno, (node.end_lineno or 0) + 1))

    def block(self, statements: list[ast.stmt], documented: bool = False) -> list[ast.stmt]:
        # A docstring and `__future__` imports must stay first.
        head = statements[:1] if documented else []
        body: list[ast.stmt] = []
        for node in statements[len(head) :]:
            if self.is_live(node):
                lines = [decorator.lineno for decorator in getattr(node, "decorator_list", [])] + [node.lineno]
                body += [ast.Expr(self.probe(line)) for line in lines]
                self.visit(node)
            is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
            (head if is_future else body).append(node)
        return head + body

    def visit(self, node: Any) -> None:
        branches = isinstance(node, (ast.If, ast.While, ast.For, ast.AsyncFor)) and has_two_exits(node)
        for field in ("body", "orelse", "finalbody"):
            if hasattr(node, field):
                documented = isinstance(node, DEFINITIONS) and ast.get_docstring(node) is not None
                setattr(node, field, self.block(getattr(node, field), documented))
        if branches:
            node.body.insert(0, ast.Expr(self.probe(BRANCH)))
            node.orelse.insert(0, ast.Expr(self.probe(BRANCH)))
        for handler in getattr(node, "handlers", []):
            self.visit_handler(handler)
        if hasattr(node, "cases"):
            node.cases = [instrumented for case in node.cases for instrumented in self.visit_case(case)]

    def visit_handler(self, handler: ast.ExceptHandler) -> None:
        self.visit(handler)
        if handler.type:
            handler.type = ast.BoolOp(ast.Or(), [self.probe(handler.lineno), handler.type])
        else:
            handler.body.insert(0, ast.Expr(self.probe(handler.lineno)))

    def visit_case(self, case: Any) -> list[Any]:
        """A probe returns None, so as the guard of a wildcard it reports that matching got this far."""

        def passing(line: int) -> Any:
            return type(case)(vars(ast)["MatchAs"](), self.probe(line), [ast.Pass()])

        self.visit(case)
        if type(case.pattern).__name__ == "MatchAs" and case.pattern.pattern is None and case.guard is None:
            return [passing(case.pattern.lineno), case]
        case.body.insert(0, ast.Expr(self.probe(BRANCH)))
        return [passing(case.pattern.lineno), case, passing(BRANCH)]


def has_two_exits(node: ast.If | ast.While | ast.For | ast.AsyncFor) -> bool:
    """Branches are between lines, so `if x: y()` has none, and neither has a constant test."""
    if isinstance(getattr(node, "test", None), ast.Constant):
        return False
    on_one_line = node.body[0].lineno == node.lineno
    return not on_one_line or isinstance(node.body[-1], JUMPS) or (isinstance(node, ast.If) and bool(node.orelse))


def instrument(source: str, plain: CodeType) -> tuple[CodeType, list[int]]:
    tree = ast.parse(source)
    instrumenter = Instrumenter(set(lines_with_code(plain)))
    instrumenter.visit(tree)
    return compile(ast.fix_missing_locations(tree), plain.co_filename, "exec", dont_inherit=True), instrumenter.probes


class AssertRemover(ast.NodeTransformer):
    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        return ast.copy_location(ast.Expr(node.test), node)


def without_asserts(source: str) -> ast.Module:
    """Tests that go on after a wrong answer, so that all of them count towards coverage."""
    tree: ast.Module = AssertRemover().visit(ast.parse(source))
    return tree
