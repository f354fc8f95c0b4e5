"""Compiles tests. Those that share the program's process get calls of the guards that `together.py` defines."""

from __future__ import annotations

import ast
import builtins
import functools
from types import CodeType
from typing import Any

from peer import TESTS, explain
from probes import without_asserts
from task_code import TaskCode, assigned_names, stored_attributes, task_code
from verdicts import Ended

# What `lies.py` looks for in the operands of an operator, or in the arguments of an assertion with this in its name.
LIES_BY_OPERATOR = {"Eq": "=", "NotEq": "=", "In": "=i", "NotIn": "=i", "Lt": "<", "LtE": "<", "Gt": "<", "GtE": "<"}
LIES_BY_ASSERTION = {"Almost": "=-<", "close": "=-<", "approx": "=", "Less": "<", "Greater": "<", "In": "=i"}


def is_runner_call(node: ast.stmt) -> bool:
    """Whether this is `unittest.main()` or the like, in whose place we run the tests."""
    calls = [inner.func for inner in ast.walk(node) if isinstance(inner, ast.Call)]
    return isinstance(node, ast.Expr) and any(ast.unparse(call) in ("unittest.main", "pytest.main") for call in calls)


def parse(source: str, lenient: bool) -> ast.Module:
    tree = without_asserts(source) if lenient else ast.parse(source)
    tree.body = [node for node in tree.body if not is_runner_call(node)]
    return tree


@functools.lru_cache(maxsize=2048)
def compile_tests(source: str, lenient: bool) -> CodeType:
    try:
        tests = parse(source, lenient) if lenient or "test.main" in source else source
        return compile(tests, TESTS, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise Ended("harness_error", f"the task's tests do not compile: {explain(error)}") from None


def is_test(node: ast.stmt) -> bool:
    if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) or not node.name.startswith("test"):
        return False
    return not any("fixture" in ast.unparse(decorator) for decorator in node.decorator_list)


@functools.lru_cache(maxsize=256)
def expected_tests(source: str) -> set[str]:
    """The tests that a file defines at its top level. A run must come to each."""
    names: set[str] = set()
    for node in ast.parse(source).body:
        members, prefix = [node], ""
        if isinstance(node, ast.ClassDef):
            is_suite = node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases)
            members, prefix = node.body if is_suite else [], f"{node.name}."
            # A second class of one name replaces the first.
            names = {name for name in names if not name.startswith(prefix)}
        names.update(prefix + member.name for member in members if is_test(member))  # type: ignore[attr-defined]
    return names


@functools.lru_cache(maxsize=256)
def imports_of(source: str) -> dict[str, CodeType]:
    """The imports at the top of a test file, by the name that each gives."""
    file = TaskCode("", source)
    return {name: file.definition(name) for name in file.trusted}


def guard(name: str, node: ast.expr, *settings: str) -> ast.expr:
    if isinstance(node, ast.Starred):
        return ast.Starred(guard(name, node.value, *settings), ast.Load())
    call = ast.Call(ast.Name(name, ast.Load()), [node, *map(ast.Constant, settings)], [])
    return ast.copy_location(call, node)


class Guarder(ast.NodeTransformer):
    def __init__(self, shared: set[str]) -> None:
        # The program's variables, and those of them that an assignment means at this point.
        self.shared = self.assignable = shared

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        lies = "".join(LIES_BY_OPERATOR.get(type(operator).__name__, "") for operator in node.ops)
        node.left = guard("__actual__", guard("__vet__", node.left, lies))
        node.comparators = [guard("__vet__", operand, lies) for operand in node.comparators]
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.op, ast.Sub):
            node.left, node.right = guard("__vet__", node.left, "-"), guard("__vet__", node.right, "-")
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        self.generic_visit(node)
        if name.startswith(("assert", "isclose", "allclose", "array_equal")) and "Is" not in name:
            lies = next((lies for part, lies in LIES_BY_ASSERTION.items() if part in name), "=")
            node.args = [guard("__vet__", argument, lies) for argument in node.args]
            for keyword in node.keywords:
                keyword.value = guard("__vet__", keyword.value, lies)
            if name.startswith("assert_") and isinstance(node.func, ast.Attribute):
                node.func.value = guard("__vet__", node.func.value, "=m")
        elif name in ("map", "filter") and isinstance(node.func, ast.Name) and node.args:
            node.args[0] = guard("__unstoppable__", node.args[0])
        return guard("__restore__", node)

    def visit_scope(self, node: Any) -> Any:
        declared = {name for inner in ast.walk(node) if isinstance(inner, ast.Global) for name in inner.names}
        outer, self.assignable = self.assignable, set() if isinstance(node, ast.ClassDef) else self.shared & declared
        self.generic_visit(node)
        self.assignable = outer
        return node

    def visit_assignment(self, node: ast.stmt) -> list[ast.stmt]:
        names = [name for name in assigned_names(node) if name in self.assignable]
        self.generic_visit(node)
        return [node, *(ast.parse(f"__share__({name!r})").body[0] for name in names)]

    visit_FunctionDef = visit_AsyncFunctionDef = visit_ClassDef = visit_scope
    visit_Assign = visit_AnnAssign = visit_AugAssign = visit_assignment


def imported_modules(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom) and node.module:
        return [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def with_loan(node: ast.stmt, functions: set[str]) -> list[ast.stmt]:
    """In one file with the tests, the program would see their classes, such as a list's node, and these functions."""
    if isinstance(node, ast.ClassDef):
        is_lent = not any(map(is_test, node.body))
    elif isinstance(node, ast.FunctionDef):
        is_lent = node.name in functions and not is_test(node)
    else:
        return [node]
    return [node, *ast.parse(f"__lend__({node.name!r})").body] if is_lent else [node]


def imports_any(node: ast.ImportFrom, names: set[str | None]) -> bool:
    return any(alias.name in names for alias in node.names) and not node.level


@functools.lru_cache(maxsize=256)
def plan_together(source: str, lenient: bool, entry: str | None, stub: str, reference: str) -> dict[str, Any]:
    """All that the program's process gets of the tests. Their source is not part of it."""
    tree, task = parse(source, lenient), task_code(stub, reference)
    nodes = list(ast.walk(tree))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    # What the tests may replace themselves, by `patch` or by assignment.
    patched = {text.rpartition(".")[2] for text in texts if "patch" in source or "setattr" in source}
    patched |= {str(node.arg) for node in nodes if isinstance(node, ast.keyword) and "patch.multiple" in source}
    patched |= stored_attributes(tree) | task.patches
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    shared = task.variables | declared - {name for node in tree.body for name in assigned_names(node)}
    trusted = sorted(used.intersection(task.trusted) - patched - task.variables)
    nodes += [task.trusted[name] for name in trusted]
    used |= {node.attr for node in attributes} | {node.name for node in nodes if isinstance(node, ast.alias)}
    own_names = {entry, *task.functions}
    lent = task.variables | task.functions - {entry}
    if any(word in source + stub for word in ("pickle", "multiprocessing", "concurrent")):
        lent |= {node.name for node in tree.body if isinstance(node, ast.FunctionDef) and node.name != "check"}
    tree.body = [statement for node in tree.body for statement in with_loan(node, lent)]
    guarded = ast.fix_missing_locations(Guarder(shared).visit(tree))
    return {
        "tests": compile(guarded, TESTS, "exec", dont_inherit=True),
        "trusted": {name: task.definition(name) for name in trusted},
        "modules": [module for node in nodes for module in imported_modules(node)],
        # The names under which the tests import the program.
        "homes": [node.module for node in nodes if isinstance(node, ast.ImportFrom) and imports_any(node, own_names)],
        # Only names travel: other texts may be expected values.
        "patched": {name for name in patched if name in used or hasattr(builtins, name)},
        "used": used,
        "defines_equality": "__eq__" in source + stub + reference,
    }
