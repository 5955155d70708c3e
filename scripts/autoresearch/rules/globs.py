"""The path patterns of `config.json`. Letter case never matters, as on a Mac's disk."""

from __future__ import annotations

import functools
import posixpath
import re
import unicodedata
from collections.abc import Iterable

_WILD = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def fold(path: str) -> str:
    return unicodedata.normalize("NFC", path).casefold()


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names the path or a folder above it. A wildcard with no slash applies at any depth."""
    folded = fold(path)
    return any(_compiled(pattern).match(folded) for pattern in patterns)


def plain(pattern: str) -> str:
    return fold(posixpath.normpath(pattern.strip().replace("\\", "/")).lstrip("/"))


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    glob = plain(pattern)
    if glob in ("", "."):
        return re.compile("")
    body = re.sub(r"\*\*/|\*\*|\[!?(?:\w|a-z|0-9)+\]|.", lambda part: _translate(part[0]), glob)
    anywhere = "(?:.*/)?" if "/" not in glob and body != re.escape(glob) else ""
    # The literal reading serves names with brackets, such as pages/[id].js.
    return re.compile(rf"(?:{anywhere}{body}|{re.escape(glob)})(?:/|\Z)", re.DOTALL)


def _translate(part: str) -> str:
    return _WILD.get(part) or (part.replace("!", "^") if len(part) > 1 else re.escape(part))
