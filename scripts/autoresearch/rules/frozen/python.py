"""Python tests, compared as syntax trees."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence

from autoresearch.rules.frozen.align import TABLE
from autoresearch.rules.frozen.embedded import python_doctests
from autoresearch.rules.frozen.python_checks import DEFINITIONS, FUNCTIONS, asserts, called, parse

_IMPORTS = (ast.Import, ast.ImportFrom)
# Names that a runner looks up by itself, so that defining one changes the tests beside it.
_HOOK = re.compile(
    r"(async)?(set_?up|tear_?down)(_?(module|class|function|method))?|pytest(mark|_\w+)|load_tests|collect_ignore\w*"
    r"|__(test|getattr|unittest_skip\w*)__|\*",
    re.IGNORECASE,
)
_CASE_METHOD = re.compile(r"run|runTest|id|debug|subTest|skipTest|fail\w*|_call\w+|_outcome|__\w+__")


def altered(old: str, new: str) -> str:
    """How the change does more to a starting test file than add tests, or ""."""
    before, after = parse(old), parse(new)
    if before is None or after is None:
        return _appended(old, new)
    return _compare(before.body, after.body, before) or python_doctests(old, new)


def inline(old: str, new: str) -> str:
    """How the change alters the tests or doctests inside a source file, or ""."""
    if problem := python_doctests(old, new):
        return problem
    before = parse(old) if "test" in old else None
    tests = [node for node in before.body if _is_embedded_test(node)] if before else []
    after = parse(new) if tests else None
    if before is None or after is None:
        return ""
    names = {name for node in tests for name in _binds(node)}
    return _compare(tests, [node for node in after.body if names.intersection(_binds(node))], before)


def intrusions(text: str) -> set[str]:
    """What a test file does, just by being imported, to the code around it."""
    tree = parse(text) or ast.Module([], [])
    imported = {name for node in ast.walk(tree) if isinstance(node, _IMPORTS) for name in _binds(node)}
    found = set()
    for node in _at_import(tree):
        if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
            target = ast.unparse(node)
            if re.split(r"\W", target)[0] in imported and not re.match(r"os\.environ|sys\.(path|dont_write)", target):
                found.add(f"replaces {target}")
        elif isinstance(node, ast.Call):
            function = ast.unparse(node.func)
            if re.fullmatch(r"setattr|os\._exit|pytest\.exit|atexit\.register|.*patch.*\.start", function):
                found.add(f"calls {function}")
        elif isinstance(node, ast.Name) and node.id == "pytest_plugins":
            found.add("loads pytest plugins")
    return found


def _appended(old: str, new: str) -> str:
    """For syntax newer than this interpreter: only whole new tests, at the end."""
    tail = new[len(old.rstrip()) :]
    heads = re.findall(r"^[^\s#)\]].*", tail, re.MULTILINE)
    names = [re.match(r"@|(?:async )?(?:def|class) ([Tt]est\w+)", head) for head in heads]
    fresh = all(name and not (name[1] and re.search(rf"\b{name[1]}\b", old)) for name in names)
    if (
        new.startswith(old.rstrip())
        and fresh
        and not re.match(r"[\r\n]*[^\r\n]", tail.split(heads[0])[0] if heads else tail)
    ):
        return ""
    return "cannot be parsed here, and does more than append whole tests"


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """One import per name, and no docstrings."""
    for node in body:
        if isinstance(node, ast.Import):
            yield from (ast.Import([alias]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (ast.ImportFrom(node.module, [alias], node.level) for alias in node.names)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield node


def _compare(old: Sequence[ast.stmt], new: Sequence[ast.stmt], file: ast.Module, owner: ast.stmt | None = None) -> str:
    imports = {ast.dump(node): node for node in _statements(old) if isinstance(node, _IMPORTS)}
    waiting = [node for node in _statements(old) if not isinstance(node, _IMPORTS)][::-1]
    seen, added = set(), []
    for node in _statements(new):
        if isinstance(node, _IMPORTS) and ast.dump(node) in imports:
            seen.add(ast.dump(node))
        elif waiting and _same(waiting[-1], node):
            waiting.pop()
        elif waiting and _head(node) and _head(node) == _head(waiting[-1]):
            was = waiting.pop()
            if problem := _compare(vars(was)["body"], vars(node)["body"], file, was):
                return problem
        else:
            added.append(node)
    for lost in [*waiting[-1:], *(node for key, node in imports.items() if key not in seen)]:
        return f"changes or removes {_label(lost)}"
    taken = _taken(file, owner) if added else set()
    return next(filter(None, (_unwelcome(node, taken, file, owner) for node in added)), "")


def _head(node: ast.stmt) -> str:
    """All but the body of a statement that holds tests, or "" for any other."""
    if isinstance(node, ast.ClassDef):
        return " ".join([node.name, *map(ast.dump, [*node.bases, *node.keywords, *node.decorator_list])])
    is_main = isinstance(node, ast.If) and not node.orelse and ast.unparse(node.test) == "__name__ == '__main__'"
    return "main" if is_main else ""


def _same(old: ast.stmt, new: ast.stmt) -> bool:
    """Equal, but for cases appended to a table of them."""
    if type(old) is not type(new) or _binds(old) != _binds(new):
        return False
    for was, now in zip(_tables(old), _tables(new)):
        del now.elts[len(was.elts) :]
    return ast.dump(old) == ast.dump(new)


def _tables(node: ast.stmt) -> list[ast.List]:
    values = [node.value] if isinstance(node, ast.Assign) and TABLE.fullmatch("".join(_binds(node))) else []
    for mark in getattr(node, "decorator_list", []):
        if isinstance(mark, ast.Call) and called(mark) == "parametrize":
            values += mark.args[1:2]
    return [value for value in values if isinstance(value, ast.List)]


def _binds(node: ast.stmt) -> list[str]:
    if isinstance(node, DEFINITIONS):
        return [node.name]
    if isinstance(node, _IMPORTS):
        return [alias.asname or alias.name for alias in node.names]
    return [part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)]


def _taken(file: ast.Module, owner: ast.stmt | None) -> set[str]:
    """The names whose meaning the starting tests rely on."""
    if isinstance(owner, ast.ClassDef):
        family = [owner.name, *map(ast.unparse, owner.bases)]
        bodies = [node.body for node in ast.walk(file) if isinstance(node, ast.ClassDef) and node.name in family]
        used = {
            node.attr
            for node in ast.walk(file)
            if isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self"
        }
        return used.union(*(_binds(node) for body in [owner.body, *bodies] for node in body))
    taken: set[str] = set()
    for node in file.body:
        names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
        local = {part.id for part in names if isinstance(part.ctx, ast.Store)}
        local.update(part.arg for part in ast.walk(node) if isinstance(part, ast.arg))
        taken.update(_binds(node), {part.id for part in names} - local)
    return taken


def _unwelcome(node: ast.stmt, taken: set[str], file: ast.Module, owner: ast.stmt | None) -> str:
    marks = " ".join(map(ast.unparse, getattr(node, "decorator_list", [])))
    names = _binds(node)
    if "fixture" in marks:
        names += re.findall(r"\bname='(\w+)'", marks)
        tests_and_fixtures = [part for part in ast.walk(file) if isinstance(part, FUNCTIONS)]
        taken = taken.union(
            arg.arg for part in tests_and_fixtures if part.name.startswith("test") for arg in part.args.args
        )
    for name in names:
        # `import a.b` beside `import a` binds the same `a` again.
        if name in taken and not (isinstance(node, ast.Import) and not node.names[0].asname):
            return f"adds a second `{name}`, which shadows the one that starting tests use"
        if _HOOK.fullmatch(name) or (isinstance(owner, ast.ClassDef) and _CASE_METHOD.fullmatch(name)):
            return f"adds `{name}`, which applies to starting tests"
    calls = [part for part in _at_import(node) if isinstance(part, ast.Call)]
    if "autouse=True" in marks or any(
        re.fullmatch(r"_?exit|quit|exec|globals|xfail|importorskip", called(call)) for call in calls
    ):
        return f"adds {_label(node)}, which applies to starting tests"
    return "" if _is_inert(node) else f"adds {_label(node)}, which runs beside the starting tests"


def _is_inert(node: ast.stmt) -> bool:
    """A definition, or a check in a test that is a plain script."""
    if isinstance(node, (ast.Assign, ast.AnnAssign)):
        return not any(
            isinstance(getattr(part, "ctx", None), ast.Store)
            for part in ast.walk(node)
            if isinstance(part, (ast.Attribute, ast.Subscript))
        )
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return bool(
            re.match(r"_?(test|check|assert|expect)|(unittest|pytest)\.main$|sys\.path\.", ast.unparse(node.value.func))
        )
    if isinstance(node, (ast.If, ast.For, ast.With)):
        return all(map(_is_inert, [*node.body, *getattr(node, "orelse", [])]))
    return isinstance(node, (*DEFINITIONS, *_IMPORTS, ast.Assert, ast.Pass))


def _at_import(node: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run when the module is imported."""
    if not isinstance(node, (*FUNCTIONS, ast.Lambda)):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from _at_import(child)


def _label(node: ast.stmt) -> str:
    return f"`{node.name if isinstance(node, DEFINITIONS) else ast.unparse(node).splitlines()[0][:60]}`"


def _is_embedded_test(node: ast.stmt) -> bool:
    """`def test_connection(host)` in a source file is no test."""
    if isinstance(node, ast.ClassDef):
        is_case = node.name.startswith("Test") or any(ast.unparse(base).endswith("TestCase") for base in node.bases)
        return is_case and any(
            isinstance(part, FUNCTIONS) and part.name.startswith("test") and asserts(part, {}) for part in node.body
        )
    return isinstance(node, FUNCTIONS) and node.name.startswith("test") and not node.args.args and asserts(node, {})
