"""Reading Python: its syntax tree, its tests, and whether each of them checks anything."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Sequence

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
_ASSERTING = re.compile(r"_?(assert\w*|raises|warns|deprecated_call|fail)")


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the project's bad escapes are not ours to print
            tree = ast.parse(text.encode(errors="replace"))
        ast.dump(tree)  # nesting too deep to compare fails here, not halfway through
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def tests(text: str) -> dict[str, tuple[str, bool]]:
    """Each test's code, with its name and whether it asserts something."""
    tree = parse(text) or ast.Module([], [])
    functions = [node for node in ast.walk(tree) if isinstance(node, FUNCTIONS)]
    helpers: dict[str, bool] = {}
    for _ in range(3):  # a helper may assert through another
        helpers = {node.name: asserts(node, helpers) for node in functions}
    loose = [node for node in tree.body if _runs_code(node)]
    return {ast.dump(node): (ast.unparse(node).splitlines()[0], asserts(node, helpers)) for node in loose} | {
        ast.dump(node): (node.name, asserts(node, helpers)) for node in functions if node.name.startswith("test")
    }


def _runs_code(node: ast.stmt) -> bool:
    """A call or loop outside any test covers lines just as a test does."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return not re.match(r"(sys|os|warnings|logging|pytest|unittest)\.", ast.unparse(node))
    return isinstance(node, (ast.For, ast.While))


def called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def asserts(node: ast.AST, helpers: dict[str, bool]) -> bool:
    """Whether running the node checks something that could be false."""
    if isinstance(node, ast.Assert):
        return not _is_vacuous(node.test)
    if isinstance(node, ast.Call) and called(node) in helpers:
        return helpers[called(node)]
    if isinstance(node, ast.Call) and _ASSERTING.fullmatch(called(node)):
        return not node.args or called(node) == "fail" or not _are_vacuous(node.args[:2])
    if isinstance(node, ast.Try):
        caught = " ".join(ast.unparse(handler.type) if handler.type else "Exception" for handler in node.handlers)
        if re.search(r"\b(AssertionError|(Base)?Exception)\b", caught):
            return any(asserts(part, helpers) for part in [*node.handlers, *node.orelse, *node.finalbody])
    return any(asserts(child, helpers) for child in ast.iter_child_nodes(node))


def _is_vacuous(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return any(map(_is_vacuous, test.values))
    return _are_vacuous([test.left, *test.comparators] if isinstance(test, ast.Compare) else [test])


def _are_vacuous(sides: Sequence[ast.expr]) -> bool:
    constant = not any(isinstance(part, ast.Name) for side in sides for part in ast.walk(side))
    return constant or (len(sides) == 2 and ast.dump(sides[0]) == ast.dump(sides[1]))
