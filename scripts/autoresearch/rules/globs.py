"""The path patterns of `config.json`. Letter case never matters, as on a Mac's disk."""

from __future__ import annotations

import functools
import posixpath
import re
import unicodedata
from collections.abc import Iterable

_ANY_FOLDERS = "(?:.*/)?"
_WILDCARDS = {"**/": _ANY_FOLDERS, "**": ".*", "*": "[^/]*", "?": "[^/]"}
_PIECE = re.compile(
    r"""
    \*\*/ | \*\*
  | \[ !? (?:\w|a-z|0-9)+ \]    # a set of characters, such as [ch] or [!0-9]
  | .
    """,
    re.VERBOSE,
)


def fold(path: str) -> str:
    """One spelling for all the paths that a Mac takes for the same file."""
    return unicodedata.normalize("NFC", path).casefold()


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the path or a folder above it. A wildcard with no slash applies at any depth."""
    folded = fold(path)
    return any(_compiled(pattern).match(folded) for pattern in patterns)


def plain(pattern: str) -> str:
    """The pattern with forward slashes, none of them at either end, and no `./`."""
    with_slashes = pattern.strip().replace("\\", "/")
    return fold(posixpath.normpath(with_slashes).lstrip("/"))


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    glob = plain(pattern)
    if glob in ("", "."):
        return re.compile("")
    literal = re.escape(glob)  # this reading serves names with brackets, such as pages/[id].js
    wild = _PIECE.sub(lambda piece: _translate(piece[0]), glob)
    if wild != literal and "/" not in glob:
        wild = _ANY_FOLDERS + wild
    return re.compile(rf"(?:{wild}|{literal})(?:/|\Z)", re.DOTALL)


def _translate(piece: str) -> str:
    if piece in _WILDCARDS:
        return _WILDCARDS[piece]
    is_set = len(piece) > 1
    return piece.replace("!", "^") if is_set else re.escape(piece)
