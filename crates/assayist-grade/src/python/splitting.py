"""Makes a source for each test of a file, in which that test alone runs."""

from __future__ import annotations

import ast

from rewriting import expected_tests
from suites import ONLY


def is_test(statement: ast.stmt) -> bool:
    is_definition = isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
    return not is_definition and any(isinstance(node, ast.Assert) for node in ast.walk(statement))


def split_tests(source: str, form: str) -> list[str]:
    """An assert, or a block that holds some, comes after the earlier statements that are no tests."""
    if form == "suite":
        return [f"{source}\n{ONLY} = {name!r}\n" for name in sorted(expected_tests(source))]
    tree = ast.parse(source)
    checks = [node for node in tree.body if isinstance(node, ast.FunctionDef) and node.name == "check"]
    owner = checks[-1] if form == "check" and checks else tree
    statements, singles = owner.body, []
    for at, statement in enumerate(statements):
        if is_test(statement):
            owner.body = [earlier for earlier in statements[:at] if not is_test(earlier)] + [statement]
            singles.append(ast.unparse(tree))
    return singles
