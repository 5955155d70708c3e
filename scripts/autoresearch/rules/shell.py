"""Split a shell script into its simple commands, without running it."""

from __future__ import annotations

import itertools
import shlex
from collections.abc import Iterator

_OPERATORS = ";&|()`"


def simple_commands(script: str) -> Iterator[list[str]]:
    """The words of each command: `cd a && make -s` gives ["cd", "a"] and ["make", "-s"]."""
    for line in script.replace("\\\n", " ").splitlines():
        for is_operator, words in itertools.groupby(_words(line), key=_is_operator):
            if not is_operator:
                yield list(words)


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # a quote that spans lines
        return line.split()


def _is_operator(word: str) -> bool:
    return not word.strip(_OPERATORS)
