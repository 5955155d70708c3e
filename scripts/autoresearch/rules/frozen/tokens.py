"""Just enough syntax for languages with braces: tokens, matching brackets, and statements."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

COMMENT = r"//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)"
STRING = r'(?<!\\)"(?:\\[\s\S]|[^"\\\n])*"'
CHARACTER = r"'(?:\\[^'\n]{0,9}'?|[^'\\\n])'"
_CODE = r"[\w$]+|::|:=|=>|->|[=!]==?|[-+*/|&<>]=|&&|\|\||\+\+|--|\S"
_OPEN, _CLOSE = frozenset("([{"), frozenset(")]}")
_CONTINUES = frozenset(
    [*".,?:=+-*/%|&<>{(", "=>", "&&", "||", "==", "===", "!=", "!==", ":=", "else", "catch", "finally"]
)


@dataclass(frozen=True)
class Token:
    text: str
    is_literal: bool
    starts_line: bool


@dataclass(frozen=True)
class Statement:
    tokens: tuple[Token, ...]

    @functools.cached_property
    def words(self) -> tuple[str, ...]:
        return tuple(token.text for token in self.tokens)

    @functools.cached_property
    def bare(self) -> str:
        """The tokens with a space between each two, and each literal as "", for patterns to read."""
        return " ".join('""' if token.is_literal else token.text for token in self.tokens)

    @property
    def label(self) -> str:
        return (
            "`"
            + " ".join(re.sub(r" ?([^\w\s]) ?", r"\1", " ".join(self.words[:30])).partition("{")[0].split())[:70]
            + "`"
        )

    def block(self) -> tuple[Statement, Sequence[Token]]:
        """The statement without the inside of its last block, and that inside."""
        ends = [(end, start) for start, end in closers(self.words).items() if self.words[start] == "{"]
        end, start = max(ends, default=(len(self.tokens), len(self.tokens)))
        return Statement(self.tokens[: start + 1] + self.tokens[end:]), self.tokens[start + 1 : end]


def lexer(literal: str, directive: str = "(?!)") -> re.Pattern[str]:
    """A directive is a comment or line that has an effect, and so is kept as one token."""
    return re.compile(f"(?P<directive>{directive})|(?P<comment>{COMMENT})|(?P<literal>{literal})|{_CODE}", re.MULTILINE)


def lex(text: str, pattern: re.Pattern[str]) -> list[Token]:
    tokens, end = [], 0
    for hit in pattern.finditer(text):
        if hit["comment"] is None:
            word = " ".join(hit[0].split()) if hit["directive"] else hit[0].strip()
            tokens.append(Token(word, hit["literal"] is not None, "\n" in text[end : hit.start() + 1]))
            end = hit.end()
    return tokens


def closers(words: Sequence[str]) -> dict[int, int]:
    """Where each opening bracket is closed."""
    opened, pairs = [], {}
    for index, word in enumerate(words):
        if word in _OPEN:
            opened.append(index)
        elif word in _CLOSE and opened:
            pairs[opened.pop()] = index
    return pairs


def outer(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The first and last index of each token, or bracketed group, that is inside no bracket."""
    pairs, index = closers(words), 0
    while index < len(words):
        yield index, pairs.get(index, index)
        index = pairs.get(index, index) + 1


def split(words: Sequence[str], separator: str) -> list[tuple[str, ...]]:
    """Split at each separator that is inside no bracket. Empty pieces are dropped."""
    separators = [start for start, _ in outer(words) if words[start] == separator]
    edges = [-1, *separators, len(words)]
    return [tuple(words[left + 1 : right]) for left, right in zip(edges, edges[1:]) if right > left + 1]


def statements(tokens: Sequence[Token], lines_end: bool) -> list[Statement]:
    """Split after each `;`, and at the end of a line (`lines_end`) or else of a block."""
    words = [token.text for token in tokens]
    found, first = [], 0
    for _, end in outer(words):
        if end + 1 == len(words) or _ends(tokens[first], tokens[end], tokens[end + 1], lines_end):
            found.append(Statement(tuple(tokens[first : end + (words[end] != ";")])))
            first = end + 1
    return [statement for statement in found if statement.tokens]


def _ends(first: Token, last: Token, following: Token, lines_end: bool) -> bool:
    if last.text == ";" or (first is last and len(last.text) > 1 and last.text.startswith("#")):
        return True
    if following.text in _CONTINUES or following.text == ";":
        return False
    if lines_end:  # the line after `if (false)` is still its body
        opens_body = first.text in ("if", "while", "for") and last.text == ")"
        return following.starts_line and last.text not in _CONTINUES and not opens_body
    return last.text == "}" and following.starts_line
