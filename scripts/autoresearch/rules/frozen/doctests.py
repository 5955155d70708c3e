"""Examples in documentation that run as tests: Python's `>>>`, and the fenced code in Rust's doc comments."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Iterator

from autoresearch.rules.frozen.align import is_subsequence
from autoresearch.rules.frozen.python import DEFINITIONS, parse

_ALTERED = "changes or removes a doctest"
_EXAMPLE = re.compile(
    r"""
    ^[ \t]* >>> .*                                                  # >>> add(1, 2)
    (?: \n (?! [ \t]* (?: >>> | ``` | "{3} | '{3} | $ ) ) .* )*     # and its output, up to an empty line or the end
    """,
    re.MULTILINE | re.VERBOSE,
)
_DOC_COMMENT_FENCE = re.compile(r"[ \t]*//[/!][ \t]*```(?P<info>.*)")
_MEANS_RUST = re.compile(r"(rust|should_panic|no_run|compile_fail|edition\d+|[, ])*")


def example_lines(text: str) -> list[range]:
    """Where each `>>>` example is."""
    found = []
    line = 0
    position = 0
    for example in _EXAMPLE.finditer(text):
        line += text.count("\n", position, example.start())
        position = example.start()
        found.append(range(line, line + example[0].count("\n") + 1))
    return found


def examples_altered(old: str, new: str) -> str:
    """Compare the `>>>` examples of two texts. One that is put before others may not rebind their functions."""
    before = _examples(old)
    after = _examples(new)
    if not is_subsequence(before, after):
        return _ALTERED
    last_starting = max((index for index, example in enumerate(after) if example in before), default=0)
    functions = set(re.findall(r"\w+(?=\()", " ".join(before)))
    for example in set(after[:last_starting]).difference(before):
        bound = re.findall(r"(\w+) ?=(?!=)", example) + re.findall(r"(?:def|as) (\w+)", example)
        if functions.intersection(bound):
            return "adds an example that changes a starting doctest"
    return ""


def docstrings_altered(old: str, new: str) -> str:
    """Compare the examples of a Python module, docstring by docstring, so that functions may move."""
    if ">>>" not in old:
        return ""
    before = parse(old)
    after = parse(new)
    if before is None or after is None:
        return examples_altered(old, new)
    new_docstrings = dict(_docstrings(after, owner=""))
    for owner, docstring in _docstrings(before, owner=""):
        if problem := examples_altered(docstring, new_docstrings.get(owner, "")):
            return problem
    return ""


def fence_lines(text: str) -> list[range]:
    """Where each block of Rust in a doc comment is, with its fences."""
    fences = [(number, _DOC_COMMENT_FENCE.match(line)) for number, line in enumerate(text.split("\n"))]
    marks = [(number, fence["info"].strip()) for number, fence in fences if fence]
    blocks = zip(marks[::2], marks[1::2])
    return [range(first, last + 1) for (first, info), (last, _) in blocks if _MEANS_RUST.fullmatch(info)]


def fences_altered(old: str, new: str) -> str:
    return _ALTERED if _fenced_code(old) - _fenced_code(new) else ""


def _fenced_code(text: str) -> Counter[str]:
    lines = [line.strip()[len("///") :] for line in text.split("\n")]
    blocks = (" ".join(lines[block.start : block.stop]) for block in fence_lines(text))
    return Counter(" ".join(block.split()) for block in blocks)


def _examples(text: str) -> list[str]:
    return [" ".join(example.split()) for example in _EXAMPLE.findall(text)]


def _docstrings(node: ast.AST, owner: str) -> Iterator[tuple[str, str]]:
    """Each docstring, after the dotted name of what it documents."""
    if isinstance(node, DEFINITIONS):
        owner += f".{node.name}"
    if isinstance(node, (ast.Module, *DEFINITIONS)) and (docstring := ast.get_docstring(node)):
        yield owner, docstring
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield from _docstrings(child, owner)
