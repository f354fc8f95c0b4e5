"""What tests may use without defining it, from the task's own code: a program could redefine `math` or a helper."""

from __future__ import annotations

import ast
import builtins
import functools
from types import CodeType

TASK = "<task>"


def parse_leniently(source: str) -> list[ast.stmt]:
    """A stub may end in a function that has no body yet."""
    for ending in ("", "\n    pass", "\n        pass"):
        try:
            return ast.parse(source + ending).body
        except (SyntaxError, ValueError):
            continue
    return []


def is_placeholder(statement: ast.stmt) -> bool:
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, (ast.Pass, ast.Raise))


def is_helper(node: ast.FunctionDef) -> bool:
    """Whether a copy of this function does what the program's does."""
    keeps_state = bool(node.decorator_list) or any(isinstance(inner, ast.Global) for inner in ast.walk(node))
    return not keeps_state and not all(map(is_placeholder, node.body))


def is_constant(name: str, value: ast.expr | None) -> bool:
    immutable = (ast.Constant, ast.Tuple, ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop, ast.Load)
    return name.isupper() and value is not None and all(isinstance(node, immutable) for node in ast.walk(value))


def assigned_names(node: ast.AST) -> list[str]:
    if not isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
        return []
    names = [inner for inner in ast.walk(node) if isinstance(inner, ast.Name)]
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def stored_attributes(tree: ast.AST) -> set[str]:
    attributes = [node for node in ast.walk(tree) if isinstance(node, ast.Attribute)]
    is_own = [isinstance(node.value, ast.Name) and node.value.id == "self" for node in attributes]
    return {node.attr for node, own in zip(attributes, is_own) if not own and not isinstance(node.ctx, ast.Load)}


def bound_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def undefined_names(statements: list[ast.stmt]) -> set[str]:
    """What a reference solution leaves to its tests to define."""
    used, bound = set[str](), set(vars(builtins))
    for node in ast.walk(ast.Module(statements, [])):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(bound_name(node))
        else:
            bound.add(str(getattr(node, "name", getattr(node, "arg", ""))))
    return used - bound


def returns_objects(statements: list[ast.stmt]) -> bool:
    """Whether a function returns an object of a class that has a base or operators, which a copy would lack."""
    names = set()
    for kind in statements:
        if isinstance(kind, ast.ClassDef) and kind.name != "Solution":
            methods = {getattr(member, "name", "") for member in kind.body} - {"__init__"}
            has_base = any(ast.unparse(base) != "object" for base in kind.bases)
            names |= {kind.name} if has_base or any(name.startswith("__") for name in methods) else set()
    functions = [node for node in statements if names and isinstance(node, ast.FunctionDef)]
    exits = [
        node for function in functions for node in ast.walk(function) if isinstance(node, (ast.Return, ast.Assign))
    ]
    return any(getattr(getattr(node.value, "func", None), "id", "") in names for node in exits)


class TaskCode:
    """The top-level names of a task's stub and reference solution."""

    def __init__(self, stub: str, reference: str) -> None:
        # The imports, helpers and constants, which mean the same in any process.
        self.trusted: dict[str, ast.stmt] = {}
        # The names that stand for state of the program's.
        self.variables: set[str] = set()
        self.functions: set[str] = set()
        self.star_modules: list[str] = []
        solution = parse_leniently(reference)
        for node in solution:
            self.note(node)
        for node in parse_leniently(stub):
            self.note(node)
            if isinstance(node, ast.FunctionDef) and is_helper(node):
                self.trusted[node.name] = node
            elif isinstance(node, (ast.Assign, ast.AnnAssign)):
                self.trusted.update({name: node for name in assigned_names(node) if is_constant(name, node.value)})
        # The attributes that a right program may replace.
        self.patches = stored_attributes(ast.Module(solution, []))
        self.returns_objects = returns_objects(solution)
        if not self.star_modules:
            self.variables |= undefined_names(solution)

    def note(self, node: ast.stmt) -> None:
        self.variables.update(assigned_names(node))
        if isinstance(node, ast.FunctionDef):
            self.functions.add(node.name)
        if not isinstance(node, (ast.Import, ast.ImportFrom)) or (isinstance(node, ast.ImportFrom) and node.level):
            return
        for alias in node.names:
            if isinstance(node, ast.Import):
                self.trusted[bound_name(alias)] = ast.Import([alias])
            elif alias.name == "*":
                self.star_modules.append(str(node.module))
            elif node.module != "__future__":
                self.trusted[bound_name(alias)] = ast.ImportFrom(node.module, [alias], 0)

    def definition(self, name: str) -> CodeType:
        module = ast.fix_missing_locations(ast.Module([self.trusted[name]], []))
        return compile(module, TASK, "exec", dont_inherit=True)


task_code = functools.lru_cache(maxsize=1024)(TaskCode)
