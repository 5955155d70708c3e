"""Tests that live in a source file's comments or conditional blocks."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator

from autoresearch.rules.frozen.align import is_subsequence
from autoresearch.rules.frozen.python_checks import DEFINITIONS, parse

_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n(?![ \t]*(?:>>>|```|\"\"\"|'''|\r?$)).*)*", re.MULTILINE)
_RUST_FENCE = re.compile(r"(rust|should_panic|no_run|compile_fail|edition\d+|[, ])*")


def python_doctests(old: str, new: str) -> str:
    if ">>>" not in old:
        return ""
    before, after = parse(old), parse(new)
    if before is None or after is None:
        return examples_altered(old, new)
    now = dict(_docstrings(after, ""))
    problems = (examples_altered(text, now.get(owner, "")) for owner, text in _docstrings(before, ""))
    return next(filter(None, problems), "")


def examples_altered(old: str, new: str) -> str:
    """Compare the `>>>` examples of two texts. One that is put before others may not rebind their names."""
    before, after = ([" ".join(example.split()) for example in _EXAMPLE.findall(text)] for text in (old, new))
    if not is_subsequence(before, after):
        return "changes or removes a doctest"
    end = max((index for index, example in enumerate(after) if example in before), default=0)
    used = set(re.findall(r"\w+(?=\()", " ".join(before)))
    for example in set(after[:end]).difference(before):
        if used.intersection(re.findall(r"(\w+) ?=(?!=)", example) + re.findall(r"(?:def|as) (\w+)", example)):
            return "adds an example that changes a starting doctest"
    return ""


def rust_doctests(old: str, new: str) -> str:
    return "changes or removes a doctest" if _fenced(old) - _fenced(new) else ""


def c_test_blocks(old: str, new: str) -> str:
    """What stands under `#ifdef TEST` may only gain checks."""
    before, after = _conditional(old), _conditional(new)
    added = "\n".join(Counter(after) - Counter(before))
    if before and (not is_subsequence(before, after) or re.search(r"\b(return|exit|goto)\b|/\*|^#|^if\b", added, re.M)):
        return "changes the tests under an #ifdef"
    return ""


def _docstrings(node: ast.AST, owner: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, (ast.Module, *DEFINITIONS)):
        owner += "." + getattr(node, "name", "")
        if text := ast.get_docstring(node):
            yield owner, text
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield from _docstrings(child, owner)


def _fenced(text: str) -> Counter[str]:
    docs = "\n".join(line.strip() for line in re.findall(r"^[ \t]*//[/!](.*)", text, re.MULTILINE))
    blocks = re.split(r"^```", docs, flags=re.MULTILINE)[1::2]
    return Counter(" ".join(block.split()) for block in blocks if _RUST_FENCE.fullmatch(block.partition("\n")[0]))


def _conditional(text: str) -> list[str]:
    lines, depth = [], 0
    for line in (" ".join(line.split()) for line in text.splitlines()):
        if depth or re.match(r"# ?if(def | defined ?\(? ?)(\w+_)?(UNIT|SELF)?TESTS?(_MAIN)?\b", line):
            lines += [line] if line else []
            depth += bool(re.match(r"# ?if", line)) - bool(re.match(r"# ?endif", line))
    return lines
