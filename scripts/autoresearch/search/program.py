"""The user's hypothesis list in program.md."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HEADING = re.compile(r" {0,3}(#{1,6})(?!#)(.*)")
_TITLE = re.compile(r"[\W\d_]*hypothes[ie]s(?:\s+list\b.*|[\W_]*)", re.IGNORECASE)
_ITEM = re.compile(r"(\s*)(?:[-*+\u2022\u2013]\s+|\d+[.)](?!\d)\s*)(.*)")
_BOX = re.compile(r"\[([ xX])\](?:\s+|$)")
_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*")
_FENCE = re.compile(r"\s*(```|~~~)")


@lru_cache(maxsize=1)
def hypotheses(program: str) -> tuple[str, ...]:
    """The open items, in order. Wrapped lines and sub-items belong to their item."""
    items: list[str] = []
    indent, after_blank, inside = 0, False, False
    for text in _section(program):
        item = None if _RULE.fullmatch(text) else _ITEM.fullmatch(text)
        depth = len(text) - len(text.lstrip())
        if item and not (inside and depth > indent + 1):
            items.append(item[2])
            indent, inside = depth, True
        elif _RULE.fullmatch(text) or _HEADING.match(text) or (text.strip() and after_blank and depth <= indent):
            inside = False
        elif inside:
            items[-1] += " " + text
        after_blank = not text.strip()
    return tuple(dict.fromkeys(filter(None, map(_open_text, items))))


def _section(program: str) -> Iterator[str]:
    level, fenced = 0, False
    lines = _COMMENT.sub("", program.lstrip("\ufeff")).expandtabs(4).splitlines()
    for text, below in zip(lines, [*lines[1:], ""]):
        if _UNDERLINE.fullmatch(below) and text[:1].isalpha():
            text = ("# " if "=" in below else "## ") + text
        fenced ^= bool(_FENCE.match(text))
        heading = _HEADING.fullmatch(text)
        if fenced or _FENCE.match(text):
            continue
        if heading and _TITLE.fullmatch(heading[2]):
            level = len(heading[1])
        elif heading and len(heading[1]) <= level:
            level = 0
        if level:
            yield text


def _open_text(item: str) -> str:
    text = " ".join(item.split())
    box = _BOX.match(text)
    text = text[box.end() :] if box else text
    return "" if (box and box[1] != " ") or text.lstrip("*_").startswith(("~~", "<del>", "<s>")) else text
