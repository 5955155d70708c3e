"""The coverage goal: only added tests that assert something earn a keep."""

from __future__ import annotations

from collections.abc import Sequence

from autoresearch.records import FileChange
from autoresearch.rules import paths
from autoresearch.rules.frozen import judge, python_checks
from autoresearch.rules.frozen.dialects import RUST

_TESTS = {"python": python_checks.tests, **{language: dialect.tests for language, dialect in judge.BRACES.items()}}


def unearned(files: Sequence[FileChange]) -> str:
    """Why a rise in coverage would not be this change's to claim, or ""."""
    added = []
    for file in files:
        if _edits_source(file):
            return f"{file.path} is source code, and only added tests earn coverage; add tests alone"
        if read := _TESTS.get(paths.language(file.path)):
            before = read(file.old or "")
            added += [(file.path, *test) for code, test in read(file.new or "").items() if code not in before]
    for path, name, asserts in added:
        if not asserts:
            return f"`{name}` in {path} asserts nothing, so it earns no coverage"
    return "" if added else "no test was added, and only added tests earn coverage"


def _edits_source(file: FileChange) -> bool:
    """Deleting or excluding untested code raises the percentage too, and no report can tell that from testing it."""
    language = paths.language(file.path)
    if paths.is_test_path(file.path) or language in ("", "prose"):
        return False
    return language != "rust" or RUST.source(file.old or "") != RUST.source(file.new or "")
