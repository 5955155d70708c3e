"""A file's text as the rules read it: without a BOM or CRLF, so that no rule needs to know of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from autoresearch.records import FileChange

_BOM = "\ufeff"


def clean(text: str) -> str:
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def clean_change(file: FileChange) -> FileChange:
    return replace(
        file,
        old=file.old and clean(file.old),
        new=file.new and clean(file.new),
        added=_clean_lines(file.added),
        removed=_clean_lines(file.removed),
    )


def _clean_lines(lines: Sequence[tuple[int, str]]) -> tuple[tuple[int, str], ...]:
    return tuple((number, line.strip(f"{_BOM}\r")) for number, line in lines)
