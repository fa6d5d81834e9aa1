"""Puts counters of edges into a module's syntax tree or, for the twin, hooks on comparisons."""
from __future__ import annotations

import ast
import zlib
from typing import Any, Iterator

COUNT_EDGE, HOOKS = "__harrier_edge__", "__harrier_compares__"  # both are among the built-ins

FUNCTIONS = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda
# Libraries read annotations, and what looks like an expression in a pattern is none.
LEFT_ALONE = frozenset(["annotation", "returns", "pattern", "type_params"])
TESTING_METHODS = frozenset("""startswith endswith removeprefix removesuffix find rfind index rindex
    count split rsplit partition rpartition replace get pop match fullmatch search findall finditer
    sub""".split())


def nodes_in_functions(tree: ast.AST) -> Iterator[Any]:
    """What runs once, on import, guides nothing. A node may be changed once it has been given."""
    todo = [(tree, False)]
    while todo:
        node, inside = todo.pop()
        inside = inside or isinstance(node, FUNCTIONS)
        for name in node._fields:
            field = None if name in LEFT_ALONE else getattr(node, name, None)
            if isinstance(field, list):
                todo += [(each, inside) for each in field if isinstance(each, ast.AST)]
            elif isinstance(field, ast.AST):
                todo.append((field, inside))
        if inside:
            yield node


def placed(node: Any, at: ast.AST) -> Any:
    return ast.copy_location(node, at)


class Rewriter:
    """Has a method for each kind of node that it changes."""

    def __init__(self, module: str) -> None:
        self.latest = zlib.crc32(module.encode(errors="replace"))
        self.numbers = 0

    def next_number(self, at: ast.AST) -> ast.expr:
        """It does not depend on the order of imports, which differs between processes."""
        self.numbers += 1
        self.latest = (self.latest * 1664525 + 1013904223) % (1 << 32)
        number: ast.expr = placed(ast.Constant((self.latest >> 10) + 1), at)
        return number

    def rewrite(self, tree: ast.AST) -> None:
        for node in nodes_in_functions(tree):
            change = getattr(self, "change_" + type(node).__name__, None)
            if change:
                change(node)


class EdgeRewriter(Rewriter):
    def count(self, at: ast.AST) -> Any:
        """An expression that is always true."""
        name = placed(ast.Name(COUNT_EDGE, ast.Load()), at)
        return placed(ast.Call(name, [self.next_number(at)], []), at)

    def counted(self, value: ast.expr) -> Any:
        return placed(ast.BoolOp(ast.And(), [self.count(value), value]), value)

    def mark(self, block: list[ast.stmt], at: ast.AST, position: int = 0) -> None:
        at = block[0] if block else at
        block.insert(position, placed(ast.Expr(self.count(at)), at))

    def change_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.mark(node.body, node, ast.get_docstring(node, clean=False) is not None)

    def change_If(self, node: ast.If) -> None:
        self.mark(node.body, node)
        if not node.orelse or not isinstance(node.orelse[0], ast.If):
            self.mark(node.orelse, node.test)

    def change_While(self, node: ast.While) -> None:
        self.mark(node.body, node)
        self.mark(node.orelse, node.body[0])

    def change_Try(self, node: ast.Try) -> None:
        node.body.append(placed(ast.Expr(self.count(node.body[-1])), node.body[-1]))

    def change_ExceptHandler(self, node: ast.ExceptHandler) -> None:
        self.mark(node.body, node)

    def change_Lambda(self, node: ast.Lambda) -> None:
        node.body = self.counted(node.body)

    def change_IfExp(self, node: ast.IfExp) -> None:
        node.body, node.orelse = self.counted(node.body), self.counted(node.orelse)

    def change_BoolOp(self, node: ast.BoolOp) -> None:
        node.values[1:] = map(self.counted, node.values[1:])

    def change_comprehension(self, node: ast.comprehension) -> None:
        node.ifs.append(self.count(node.iter))

    change_AsyncFunctionDef = change_FunctionDef
    change_For = change_AsyncFor = change_While
    change_TryStar = change_Try
    change_match_case = change_ExceptHandler


class CompareRewriter(Rewriter):
    """Operands pass through the hooks of compares.py, and Python still does the comparing."""

    @staticmethod
    def through(name: str, site: ast.expr, value: ast.expr, *more: Any) -> Any:
        hooks = placed(ast.Name(HOOKS, ast.Load()), value)
        hook = placed(ast.Attribute(hooks, name, ast.Load()), value)
        constants = [placed(ast.Constant(each), value) for each in more]
        return placed(ast.Call(hook, [site, value, *constants], []), value)

    def change_Compare(self, node: ast.Compare) -> None:
        if isinstance(node.ops[0], (ast.Is, ast.IsNot)):
            return
        site = self.next_number(node)
        constant = [isinstance(each, ast.Constant) or getattr(each, "id", "").isupper()
                    for each in (node.left, *node.comparators)]
        node.left = self.through("first", site, node.left)
        node.comparators = [
            self.through("container", site, right) if isinstance(operator, (ast.In, ast.NotIn))
            else self.through("second", site, right, constant[i], constant[i + 1])
            for i, (operator, right) in enumerate(zip(node.ops, node.comparators))]

    def change_Subscript(self, node: ast.Subscript) -> None:
        if isinstance(node.ctx, ast.Load) and isinstance(
                node.slice, (ast.Name, ast.Attribute, ast.Subscript, ast.Call)):
            site = self.next_number(node)
            node.value = self.through("first", site, node.value)
            node.slice = self.through("key", site, node.slice)

    def change_Call(self, node: ast.Call) -> None:
        if node.args and getattr(node.func, "attr", "") in TESTING_METHODS:
            node.func = self.through("method", self.next_number(node), node.func)

    def change_Match(self, node: Any) -> None:
        cases = tuple(part.value for case in node.cases for part in ast.walk(case.pattern)
                      if isinstance(part, ast.Constant))
        node.subject = self.through("subject", self.next_number(node), node.subject, cases)
