"""Decides whether tests can run apart from the program. They can if all that they do is known to be safe there.

Safe means that plain Python would give the same verdict, and that the tester is left as it was.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterator
from types import CodeType

import harmless
from task_code import TaskCode, bound_name, task_code

SAFE_SYNTAX = harmless.words(
    """AnnAssign Assert Assign Attribute AugAssign BinOp BoolOp Break Call ClassDef Compare Continue Delete Dict
    DictComp ExceptHandler Expr For FormattedValue FunctionDef GeneratorExp If IfExp Import ImportFrom JoinedStr
    Lambda List ListComp Module Name NamedExpr Nonlocal Pass Raise Return Set SetComp Slice Starred Subscript Try
    Tuple UnaryOp While With Yield alias arg arguments comprehension keyword withitem"""
)
NOT_DATA = (ast.GeneratorExp, ast.Lambda, ast.Call)
MUTABLE_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
# What the names in compiled code do not show: statements, identity, and what is done with a result at once.
NEEDS_A_CLOSER_LOOK = (
    r"(?m)^\s*(?:@|with|class|async|del)|lambda|type\(| is (?!(?:not )?(?:None|True|False))|\)(?:\.\w|\()"
)


def variable(node: ast.AST) -> str | None:
    """The name of a variable. An attribute of a test class is one, with a dot before it."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in ("self", "cls"):
        return f".{node.attr}"
    return node.id if isinstance(node, ast.Name) else None


def called_name(node: ast.AST) -> str:
    return getattr(node.func, "attr", getattr(node.func, "id", "")) if isinstance(node, ast.Call) else ""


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


class Tests:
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

    def may_change(self, node: ast.AST) -> bool:
        """Changing a copy of the program's value would not show who else refers to it."""
        values = self.values.get(variable(node) or "", [None])
        return all(isinstance(value, (*MUTABLE_DISPLAYS, ast.Constant)) for value in values) or not self.is_result(node)

    def library_name(self, node: ast.AST) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self.library_name(node.value)}.{node.attr}"
        return self.imports.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def is_instance(self, node: ast.AST | None) -> bool:
        """Whether this makes an object of one of the program's classes."""
        name = variable(node.func) if isinstance(node, ast.Call) else None
        return name in self.programs - self.task.functions and str(name)[:1].isupper()

    def is_only_handed_on(self, node: ast.AST) -> bool:
        """An object of the program's may be stored, linked to another and passed to the program."""
        parent = self.parents[node]
        if isinstance(parent, (ast.List, ast.Tuple, ast.keyword)):
            return self.is_only_handed_on(parent)
        if isinstance(parent, ast.Call):
            return parent.func is not node and variable(parent.func) in self.programs
        return isinstance(parent, (ast.Assign, ast.Attribute))

    def is_safe(self, node: ast.AST) -> bool:
        rule = getattr(self, f"safe_{type(node).__name__}", None)
        return type(node).__name__ in SAFE_SYNTAX and (rule is None or rule(node))

    def safe_Import(self, node: ast.Import) -> bool:
        return all(alias.name in harmless.MODULES for alias in node.names)

    def safe_ImportFrom(self, node: ast.ImportFrom) -> bool:
        return node.module in harmless.MODULES

    def safe_ClassDef(self, node: ast.ClassDef) -> bool:
        bases = set(map(self.library_name, node.bases))
        is_suite = bases == {"unittest.TestCase"} or (not bases and node.name.startswith("Test"))
        return is_suite and not node.decorator_list

    def safe_FunctionDef(self, node: ast.FunctionDef) -> bool:
        marks = [self.library_name(getattr(decorator, "func", decorator)) for decorator in node.decorator_list]
        if not set(marks) <= {"classmethod", "staticmethod", "pytest.mark.parametrize"}:
            return False
        if node.name in self.task.variables:
            return False
        # Any other parameter of a test is a fixture.
        given = " ".join(["self", *map(ast.unparse, node.decorator_list)])
        return not node.name.startswith("test") or all(parameter.arg in given for parameter in node.args.args)

    def safe_Lambda(self, _: ast.Lambda) -> bool:
        return "inspect" not in self.task.trusted

    def safe_withitem(self, node: ast.withitem) -> bool:
        return called_name(node.context_expr) in ("assertRaises", "assertRaisesRegex", "raises", "subTest")

    def safe_AugAssign(self, node: ast.AugAssign) -> bool:
        return variable(node.target) not in self.task.variables and self.may_change(node.target)

    def safe_Subscript(self, node: ast.Subscript) -> bool:
        return isinstance(node.ctx, ast.Load) or self.may_change(node.value)

    def safe_Name(self, node: ast.Name) -> bool:
        name, parent = node.id, self.parents[node]
        if not isinstance(node.ctx, ast.Load):
            is_global = isinstance(self.parents.get(parent), ast.Module)
            return not (is_global and name in self.task.variables)
        if name in self.programs:
            if isinstance(parent, ast.Call):
                return parent.func is node or called_name(parent) in ("check", "map", "assertRaises", "raises")
            return isinstance(parent, ast.ExceptHandler)
        if name in self.imports:
            module, _, member = self.imports[name].partition(".")
            return harmless.is_member(module, member) if member else isinstance(parent, ast.Attribute)
        if name not in self.values:
            return name in harmless.BUILTINS and (name not in harmless.ITERATORS or isinstance(parent, ast.Call))
        # The program could look inside a function that it is given.
        if name in self.functions:
            is_called = isinstance(parent, ast.Call) and (parent.func is node or called_name(parent) == "map")
            return is_called or getattr(parent, "arg", "") == "key"
        if any(map(self.is_instance, self.values[name])):
            return self.is_only_handed_on(node)
        # A list that is also inside another would arrive as two lists.
        if isinstance(parent, (ast.List, ast.Dict)) and any(isinstance(v, MUTABLE_DISPLAYS) for v in self.values[name]):
            is_compared = isinstance(self.parents[parent], ast.Compare)
            return is_compared or sum(variable(other) == name for other in self.nodes) <= 2
        return True

    def safe_Attribute(self, node: ast.Attribute) -> bool:
        if name := variable(node):
            return name in self.values or node.attr in harmless.ASSERTIONS
        owner = self.library_name(node.value)
        if variable(node.value) in self.imports and owner in harmless.MODULES:
            return isinstance(node.ctx, ast.Load) and harmless.is_member(owner, node.attr)
        outermost: ast.Attribute = node
        while isinstance(above := self.parents[outermost], ast.Attribute):
            outermost = above
        if not isinstance(outermost.ctx, ast.Load):
            # As in `root.left.right = Node(3)`.
            return self.is_result(node) and self.is_instance(getattr(self.parents[outermost], "value", None))
        if called_name(node.value) == "Solution":
            return isinstance(self.parents[node], ast.Call)
        if node.attr in harmless.MUTATORS:
            return self.may_change(node.value)
        return node.attr in harmless.READERS or (node.attr in harmless.DRAWS and not self.is_result(node))

    def safe_Compare(self, node: ast.Compare) -> bool:
        pairs = zip(node.ops, [node.left, *node.comparators], node.comparators)
        return all(self.keeps_identity(*sides) for op, *sides in pairs if isinstance(op, (ast.Is, ast.IsNot)))

    def keeps_identity(self, one: ast.expr, other: ast.expr) -> bool:
        """Of a result, only that it is a constant, of a plain type, or one of the arguments is known."""
        if any(isinstance(side, ast.Constant) or called_name(side) == "type" for side in (one, other)):
            return True
        arguments = map(variable, getattr(one, "args", []))
        return variable(other) in set(arguments) - {None} or not (self.is_result(one) or self.is_result(other))

    def safe_Call(self, node: ast.Call) -> bool:
        name, called = variable(node.func), called_name(node)
        if name in self.programs:
            passed = [name for name in map(variable, node.args) if name]
            twice = [value for name in passed if passed.count(name) > 1 for value in self.values.get(name, [])]
            if any(isinstance(value, MUTABLE_DISPLAYS) for value in twice):
                return False
            # An entry point with a capital letter is a function if its result is compared at once.
            is_compared = name == self.entry and isinstance(self.parents[node], (ast.Compare, ast.Assert))
            return is_compared or not self.is_instance(node) or self.is_only_handed_on(node)
        if called == "type":
            return all(self.is_result(value) or not isinstance(value, NOT_DATA) for value in node.args)
        if called in ("isinstance", "assertIsInstance", "assertNotIsInstance"):
            kinds = [kind for argument in node.args[1:2] for kind in getattr(argument, "elts", [argument])]
            return all(self.library_name(kind) in harmless.VALUE_TYPES or called_name(kind) == "type" for kind in kinds)
        if called in ("assertIs", "assertIsNot"):
            return len(node.args) > 1 and self.keeps_identity(*node.args[:2])
        # A function that the program returned may have kept its arguments.
        return isinstance(node.func, ast.Attribute) or name in self.functions or not self.is_result(node.func)


def is_only_calls(code: CodeType, known: set[str]) -> bool:
    """Whether there is no variable, and no name but those known. Most tests are so, and need not be parsed again."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    is_plain = len(code.co_varnames) <= 1 and all(name in known or name in harmless.BUILTINS for name in code.co_names)
    return is_plain and all(is_only_calls(constant, known) for constant in inner)


def can_run_apart(source: str, code: CodeType, entry: str, stub: str = "", reference: str = "") -> bool:
    if entry != "Solution" and any(f"class {entry}{end}" in stub + reference for end in ":("):
        return False
    may_be_class = entry[:1].isupper() and f"def {entry}" not in stub + reference
    is_simple = is_only_calls(code, {"check", "METADATA", entry}) and not re.search(NEEDS_A_CLOSER_LOOK, source)
    if is_simple and not may_be_class:
        return True
    tests = Tests(ast.parse(source), task_code(stub, reference), entry)
    return all(map(tests.is_safe, tests.nodes))
