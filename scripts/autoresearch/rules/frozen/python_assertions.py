"""Whether a piece of Python checks anything that could be false."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence

_ASSERTING_CALL = re.compile(r"_?(assert\w*|raises|warns|deprecated_call|fail)")
_SWALLOWS_FAILURES = re.compile(r"\b(AssertionError|(Base)?Exception)\b")


def called(call: ast.Call) -> str:
    """The last name of what is called: "raises" for `pytest.raises(...)`."""
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    return call.func.id if isinstance(call.func, ast.Name) else ""


def asserts(node: ast.AST, helpers: Mapping[str, bool]) -> bool:
    """`helpers` says, for each function of the file, whether it asserts something."""
    if isinstance(node, ast.Assert):
        return not _is_vacuous(node.test)
    if isinstance(node, ast.Call):
        name = called(node)
        if name in helpers:
            return helpers[name]
        if _ASSERTING_CALL.fullmatch(name):
            return name == "fail" or not node.args or not _are_vacuous(node.args[:2])
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Try) and any(map(_swallows_failures, node.handlers)):
        children = [*node.handlers, *node.orelse, *node.finalbody]
    return any(asserts(child, helpers) for child in children)


def _swallows_failures(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or bool(_SWALLOWS_FAILURES.search(ast.unparse(handler.type)))


def _is_vacuous(test: ast.expr) -> bool:
    if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.Or):
        return any(map(_is_vacuous, test.values))
    if isinstance(test, ast.Compare):
        return _are_vacuous([test.left, *test.comparators])
    return _are_vacuous([test])


def _are_vacuous(sides: Sequence[ast.expr]) -> bool:
    """Whether the sides of a comparison are all constants, or are the same expression twice."""
    are_constant = not any(isinstance(node, ast.Name) for side in sides for node in ast.walk(side))
    return are_constant or (len(sides) == 2 and ast.dump(sides[0]) == ast.dump(sides[1]))
