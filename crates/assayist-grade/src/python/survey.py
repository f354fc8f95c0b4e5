"""Takes stock of test code: what its names stand for, and which of them may hold something of the program's."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

import harmless
from task_code import TaskCode, bound_name


def variable(node: ast.AST) -> str | None:
    """The name of a variable. An attribute of a test class is one, with a dot before it."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
        return f".{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def called_name(node: ast.AST) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


def passed_to(call: ast.Call) -> list[str]:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    return [name for name in map(variable, arguments) if name]


def position(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def children(node: ast.AST) -> Iterator[ast.AST]:
    """Leaves out what does nothing: constants, operators and annotations."""
    idle = (ast.Constant, ast.expr_context, ast.operator, ast.unaryop, ast.boolop, ast.cmpop)
    for field, value in ast.iter_fields(node):
        if field not in ("annotation", "returns"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and not isinstance(child, idle):
                    yield child


def walk(node: ast.AST) -> list[ast.AST]:
    nodes = [node]
    for known in nodes:
        nodes.extend(children(known))
    return nodes


def variables_in(node: ast.AST) -> set[str]:
    return {name for name in map(variable, walk(node)) if name and name not in ("self", "cls")}


class Survey:
    """Test code with the task's helpers that it uses. Variables of one name count as one, whatever their scope."""

    def __init__(self, tree: ast.Module, task: TaskCode, entry: str) -> None:
        self.nodes: list[ast.AST] = []
        self.parents: dict[ast.AST, ast.AST] = {}
        self.imports: dict[str, str] = {}
        self.star_modules = list(task.star_modules)
        self.functions: dict[str, ast.FunctionDef] = {}
        # For each variable, what is assigned to it. `None` is a value that is not written out.
        self.values: dict[str, list[ast.AST | None]] = {}
        # The program's functions and classes, and the parameter by which `check` gets one.
        self.programs = {entry}
        self.entry = entry
        self.task = task
        self.add(tree)
        for node in self.nodes:
            if isinstance(node, ast.Name) and node.id not in {*self.values, *self.imports, *self.programs}:
                self.resolve(node.id)
        if "check" in self.functions:
            self.programs.update(parameter.arg for parameter in self.functions["check"].args.args[:1])
        calls = [node for node in self.nodes if isinstance(node, ast.Call)]
        self.program_calls = [call for call in calls if variable(call.func) in self.programs]
        self.results = self.follow_results()

    def add(self, tree: ast.AST) -> None:
        nodes = walk(tree)
        self.nodes += nodes
        self.parents.update({child: node for node in nodes for child in children(node)})
        for node in nodes:
            parent, name = self.parents.get(node), variable(node)
            if isinstance(node, ast.alias) and isinstance(parent, ast.ImportFrom):
                if node.name == "*":
                    self.star_modules.append(str(parent.module))
                self.imports[bound_name(node)] = f"{parent.module}.{node.name}"
            elif isinstance(node, ast.alias):
                self.imports[bound_name(node)] = node.name if node.asname else bound_name(node)
            elif isinstance(node, (ast.FunctionDef, ast.ClassDef, ast.ExceptHandler)) and node.name:
                name = f".{node.name}" if isinstance(parent, ast.ClassDef) else node.name
                self.values.setdefault(name, []).append(None)
                if isinstance(node, ast.FunctionDef):
                    self.functions[name] = node
            elif isinstance(node, ast.arg):
                self.values.setdefault(node.arg, []).append(None)
            elif name and isinstance(getattr(node, "ctx", None), ast.Store) and not isinstance(parent, ast.AugAssign):
                value = parent.value if isinstance(parent, (ast.Assign, ast.AnnAssign)) else None
                in_class = isinstance(self.parents.get(parent or node), ast.ClassDef)
                self.values.setdefault(f".{name}" if in_class else name, []).append(value)

    def resolve(self, name: str) -> None:
        if module := harmless.star_source(self.star_modules, name):
            self.imports[name] = f"{module}.{name}"
        elif name in vars(builtins):
            return
        elif name in self.task.trusted:
            self.add(self.task.trusted[name])
        else:
            self.programs.add(name)

    def flows(self) -> Iterator[tuple[set[str], set[str]]]:
        """The variables that get a value, and those that it is made from."""
        for node in self.nodes:
            if isinstance(node, ast.Assign):
                yield set().union(*map(variables_in, node.targets)), variables_in(node.value)
            elif isinstance(node, (ast.AnnAssign, ast.AugAssign, ast.NamedExpr)) and node.value:
                yield variables_in(node.target), variables_in(node.value)
            elif isinstance(node, (ast.For, ast.comprehension)):
                yield variables_in(node.target), variables_in(node.iter)
            elif isinstance(node, ast.Lambda):
                yield {parameter.arg for parameter in node.args.args}, variables_in(self.parents[node])
            elif isinstance(node, ast.Call) and (function := self.functions.get(variable(node.func) or "")):
                parameters = {inner.arg for inner in walk(function.args) if isinstance(inner, ast.arg)}
                yield parameters, set().union(*map(variables_in, [*node.args, *node.keywords]))
            elif isinstance(node, ast.Call) and called_name(node) in harmless.MUTATORS:
                yield variables_in(node.func), variables_in(node)
        for name, function in self.functions.items():
            exits = [node for node in walk(function) if isinstance(node, (ast.Return, ast.Yield))]
            yield {name}, set().union(*map(variables_in, exits))

    def follow_results(self) -> set[str]:
        """The variables that may hold something that the program made."""
        results, flows = set(self.programs), list(self.flows())
        while found := {name for names, sources in flows if sources & results for name in names} - results:
            results |= found
        return results

    def is_result(self, node: ast.AST) -> bool:
        return not self.results.isdisjoint(variables_in(node))
