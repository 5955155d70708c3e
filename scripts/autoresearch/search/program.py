"""Reads the user's list of ideas from program.md."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_HEADING = re.compile(r" {0,3}(?P<hashes>#{1,6})(?!#)(?P<title>.*)")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})\s*")  # makes the line above it a heading
_HORIZONTAL_RULE = re.compile(r"\s*([-*_])(?:\s*\1){2,}\s*")  # --- or * * *
_CODE_FENCE = re.compile(r"\s*(```|~~~)")
_CHECKBOX = re.compile(r"\[(?P<mark>[ xX])\](?:\s+|$)")
_LIST_TITLE = re.compile(
    r"""
    [\W\d_]*                       # numbering and emphasis, as in "3. **Hypothesis list** (in order)"
    hypothes[ie]s
    (?: \s+list\b.* | [\W_]* )     # but not "Hypothesis testing"
    """,
    re.IGNORECASE | re.VERBOSE,
)
_ITEM = re.compile(
    r"""
    \s*
    (?: [-*+\u2022\u2013]\s+       # a bullet
      | \d+[.)](?!\d)\s*           # or a number, as in "2) Cache it" but not "2.5 times"
    )
    (?P<text>.*)
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=1)
def hypotheses(program: str) -> tuple[str, ...]:
    """The list's open items, in order."""
    texts = [_text_if_open(item) for item in _items(_list_section(program))]
    return tuple(dict.fromkeys(text for text in texts if text))


def _prose_lines(program: str) -> Iterator[str]:
    """The lines outside comments and code blocks, with an underlined heading written the usual way."""
    lines = _COMMENT.sub("", program.lstrip("\ufeff")).expandtabs(4).splitlines()
    in_code = False
    for line, below in zip(lines, [*lines[1:], ""]):
        if _CODE_FENCE.match(line):
            in_code = not in_code
        elif in_code:
            continue
        elif _UNDERLINE.fullmatch(below) and line[:1].isalpha():
            hashes = "#" if "=" in below else "##"
            yield f"{hashes} {line}"
        else:
            yield line


def _list_section(program: str) -> Iterator[str]:
    """The lines from the list's heading to the next heading that is no deeper."""
    list_level = 0  # of the list's heading, while its section lasts
    for line in _prose_lines(program):
        heading = _HEADING.fullmatch(line)
        if heading and _LIST_TITLE.fullmatch(heading["title"]):
            list_level = len(heading["hashes"])
        elif heading and len(heading["hashes"]) <= list_level:
            list_level = 0
        if list_level:
            yield line


def _items(lines: Iterator[str]) -> list[str]:
    """Wrapped lines and sub-items belong to their item."""
    items: list[str] = []
    in_item = False
    item_indent = 0
    after_blank = False
    for line in lines:
        indent = len(line) - len(line.lstrip())
        item = _ITEM.fullmatch(line)
        is_sub_item = in_item and indent > item_indent + 1
        starts_paragraph = bool(line.strip()) and after_blank and indent <= item_indent
        if _HORIZONTAL_RULE.fullmatch(line) or _HEADING.match(line):
            in_item = False
        elif item and not is_sub_item:
            items.append(item["text"])
            item_indent = indent
            in_item = True
        elif starts_paragraph:
            in_item = False
        elif in_item:
            items[-1] += " " + line
        after_blank = not line.strip()
    return items


def _text_if_open(item: str) -> str:
    """The item's text, or "" if it is ticked or struck through."""
    text = " ".join(item.split())
    checkbox = _CHECKBOX.match(text)
    if checkbox:
        if checkbox["mark"] != " ":
            return ""
        text = text[checkbox.end() :]
    if text.lstrip("*_").startswith(("~~", "<del>", "<s>")):
        return ""
    return text
