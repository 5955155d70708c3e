"""The coverage goal: only added tests that assert something earn a keep."""

from __future__ import annotations

from collections.abc import Sequence

from autoresearch.records import FileChange
from autoresearch.rules import paths
from autoresearch.rules.frozen import checks, python_checks
from autoresearch.rules.frozen.dialects import RUST
from autoresearch.rules.languages import language_of

_TESTS = {"python": python_checks.tests, **{language: dialect.tests for language, dialect in checks.BRACES.items()}}


def unearned(files: Sequence[FileChange]) -> str:
    """Why a rise in coverage would not be this change's to claim, or ""."""
    added = []
    for file in files:
        if _edits_source(file):
            return f"{file.path} is source code, and only added tests earn coverage; add tests alone"
        language = language_of(file.path)
        if language and (read := _TESTS.get(language.name)):
            before = read(file.old or "")
            added += [(file.path, *test) for code, test in read(file.new or "").items() if code not in before]
    for path, name, asserts in added:
        if not asserts:
            return f"`{name}` in {path} asserts nothing, so it earns no coverage"
    return "" if added else "no test was added, and only added tests earn coverage"


def _edits_source(file: FileChange) -> bool:
    """Deleting or excluding untested code raises the percentage too, and no report can tell that from testing it."""
    language = language_of(file.path)
    if paths.is_test_path(file.path) or language is None:
        return False
    return language.name != "rust" or RUST.source(file.old or "") != RUST.source(file.new or "")
