"""Remove the escape codes with which programs colour their output and steer a terminal."""

from __future__ import annotations

import re

_ESCAPE_CODE = re.compile(
    r"""
    \x1b (?:
        \[ [0-?]* [ -/]* [@-~]                # a colour or a cursor move:  ESC[1;31m
      | \] [^\x07\x1b\n]* (?: \x07 | \x1b\\ ) # a title or a link:          ESC]0;title BEL
      | \( B                                  # the reset that `tput sgr0` prints before ESC[m
    )
    """,
    re.VERBOSE,
)


def strip_ansi(text: str) -> str:
    """Return the text without its escape codes."""
    if "\x1b" not in text:  # far quicker than the search, and true of most output
        return text
    return _ESCAPE_CODE.sub("", text)
