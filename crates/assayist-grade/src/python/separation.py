"""Decides whether tests can run apart from the program. They can if all that they do is known to be safe there.

Safe means that plain Python would give the same verdict, and that the tester is left as it was.
"""

from __future__ import annotations

import ast
import re
from types import CodeType

import harmless
from survey import Survey, called_name, passed_to, position, variable, variables_in
from task_code import task_code

SAFE_SYNTAX = harmless.words(
    """AnnAssign Assert Assign Attribute AugAssign BinOp BoolOp Break Call ClassDef Compare Continue Delete Dict
    DictComp ExceptHandler Expr For FormattedValue FunctionDef GeneratorExp If IfExp Import ImportFrom JoinedStr
    Lambda List ListComp Module Name NamedExpr Nonlocal Pass Raise Return Set SetComp Slice Starred Subscript Try
    Tuple UnaryOp While With Yield alias arg arguments comprehension keyword withitem"""
)
# Where a task has no reference solution, only its statement tells that a result may be no plain value.
SPEAKS_OF_OBJECTS = r"\b(?:[Cc]lass(?! Solution)|[Ii]nstance|[Oo]bject|[Dd]efine [A-Z]\w+|__\w+__)\b"
NOT_DATA = (ast.GeneratorExp, ast.Lambda, ast.Call)
MUTABLE_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)
# What the names in compiled code do not show: statements, identity, and what is done with a result at once.
NEEDS_A_CLOSER_LOOK = r"(?m)^\s*(?:@|with|class|async|del)|lambda|\b(?:type|iter|map|zip|filter|enumerate|reversed)\(| for |\]\] ?\*| is (?!(?:not )?(?:None|True|False))|\)(?:\.\w|\()"


class Tests(Survey):
    """A method `safe_X` has the conditions on which a node of the class `X` is safe."""

    def may_change(self, node: ast.AST) -> bool:
        """Changing a copy of the program's value would not show who else refers to it."""
        values = self.values.get(variable(node) or "", [None])
        is_own = all(isinstance(value, (*MUTABLE_DISPLAYS, ast.Constant)) for value in values)
        # An earlier result may be, or may still read, what the program was given.
        earlier = [call for call in self.program_calls if call.lineno < getattr(node, "lineno", 0)]
        given = {name for call in earlier if isinstance(self.parents[call], ast.Assign) for name in passed_to(call)}
        return (is_own or not self.is_result(node)) and given.isdisjoint(variables_in(node))

    def is_data(self, node: ast.AST | None, depth: int = 3) -> bool:
        """Whether an argument arrives as it was sent."""
        if isinstance(node, ast.Call):
            maker = self.library_name(node.func)
            return not (maker in harmless.ITERATORS or maker == "iter" or maker.startswith(harmless.OBJECT_MAKERS))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
            rows = [row for side in (node.left, node.right) for row in getattr(side, "elts", [])]
            return not any(isinstance(row, (*MUTABLE_DISPLAYS, ast.BinOp)) for row in rows)
        values = self.values.get(variable(node) or "", []) if node and depth else []
        return not isinstance(node, ast.GeneratorExp) and all(self.is_data(value, depth - 1) for value in values)

    def is_nested(self, node: ast.AST) -> bool:
        """Whether this value is put inside another, other than to be compared."""
        parent = self.parents[node]
        if isinstance(parent, (ast.List, ast.Dict)):
            return not isinstance(self.parents[parent], ast.Compare)
        if isinstance(parent, ast.Assign):
            return any(isinstance(target, ast.Subscript) for target in parent.targets)
        if isinstance(parent, ast.keyword):
            return called_name(self.parents[parent]) == "dict"
        return called_name(parent) in ("append", "insert") or (isinstance(parent, ast.Tuple) and self.is_nested(parent))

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

    def needs_operator(self, node: ast.AST) -> bool:
        """Whether this would use a special method of a result's class."""
        if isinstance(node, ast.Compare):
            pairs = zip(node.ops, node.comparators)
            return any(isinstance(op, (ast.In, ast.NotIn)) and self.is_result(operand) for op, operand in pairs)
        is_operator = isinstance(node, (ast.BinOp, ast.UnaryOp)) and not isinstance(node.op, ast.Not)
        return (is_operator or called_name(node) in ("format", "repr", "reversed", "str")) and self.is_result(node)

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
        if any(isinstance(value, MUTABLE_DISPLAYS) for value in self.values[name]) and self.is_nested(node):
            later = [other for other in self.nodes if variable(other) == name and position(other) > position(node)]
            return not later
        return True

    def safe_Assign(self, node: ast.Assign) -> bool:
        """A part of an argument would not follow what the program does to the whole."""
        later = [call for call in self.program_calls if call.lineno >= node.lineno]
        whole = variable(node.value.value) if isinstance(node.value, ast.Subscript) else None
        is_slice = isinstance(getattr(node.value, "slice", None), ast.Slice)
        return is_slice or not any(whole in passed_to(call) for call in later)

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
            if not all(map(self.is_data, [*node.args, *(keyword.value for keyword in node.keywords)])):
                return False
            passed = passed_to(node)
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
    if "class " in reference and task_code(stub, reference).returns_objects:
        return False
    # The program may seed the generator that the tests draw from.
    if "random" in source and ".seed(" in reference:
        return False
    may_be_class = entry[:1].isupper() and f"def {entry}" not in stub + reference
    is_simple = is_only_calls(code, {"check", "METADATA", entry}) and not re.search(NEEDS_A_CLOSER_LOOK, source)
    may_return_objects = re.search(SPEAKS_OF_OBJECTS, stub)
    if is_simple and not may_be_class and not may_return_objects:
        return True
    tests = Tests(ast.parse(source), task_code(stub, reference), entry)
    if may_return_objects and any(map(tests.needs_operator, tests.nodes)):
        return False
    return all(map(tests.is_safe, tests.nodes))
