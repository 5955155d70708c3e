"""Tests in a language with braces, compared statement by statement. A `Dialect` says what differs."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from autoresearch.rules.frozen import tokens
from autoresearch.rules.frozen.align import TABLE, is_subsequence
from autoresearch.rules.frozen.tokens import Statement, Token

_NAME = re.compile(r"(?<![\w$])(?<!\. )(?<!:: )(?<!-> )[A-Za-z_$][\w$]*(?![\w$]| : )")
_CONSTANTS = frozenset({"true", "false", "null", "undefined", "nil", "NULL", "t"})
_MAX_DEPTH = 20


@dataclass(frozen=True)
class Dialect:
    """The patterns read `Statement.bare`."""

    lexer: re.Pattern[str]
    lines_end: bool  # whether the end of a line can end a statement
    imports: Callable[[Statement], dict[str, str]]  # what a statement imports -> the name that it binds
    declares: str  # at a statement's start; the names are in its groups
    local: str  # anywhere; the names are in its groups
    suite: str  # a statement whose last block holds tests
    test: str
    assertion: str
    welcome: str  # what an added statement must be
    unwelcome: str  # and what it may not hold
    embedded: str = "(?!)"  # a statement of a source file that is a test
    intrusive: str = "(?!)"  # a statement of any test file that reaches into the others

    def altered(self, old: str, new: str) -> str:
        """How the change does more to a starting test file than add tests, or ""."""
        return self._compare(self._parse(old), self._parse(new), 0)

    def inline(self, old: str, new: str) -> str:
        """How the change alters the tests inside a source file, or ""."""
        before = self._divide(self._parse(old), 0)[0]
        return self._compare(before, self._divide(self._parse(new), 0)[0], 0) if before else ""

    def source(self, text: str) -> list[tuple[str, ...]]:
        """A source file's code, without its tests."""
        return [statement.words for statement in self._divide(self._parse(text), 0)[1]]

    def intrusions(self, text: str) -> set[str]:
        """What a test file does to things that are not its own."""
        parts = self._parse(text)
        own = {name for part in parts if "require" not in part.words for name in _groups(self.declares, part.bare)}
        return {
            f"adds {part.label}" for part in parts if re.search(self.intrusive, part.bare) and part.words[0] not in own
        }

    def tests(self, text: str) -> dict[str, tuple[str, bool]]:
        """Each test's code, with its name and whether it asserts something."""
        parts = list(self._leaves(self._parse(text), 0))
        helpers = {name for part in parts if self._asserts(part, set()) for name in _groups(self.declares, part.bare)}
        found = [part for part in parts if re.search(self.test, part.bare)]
        return {" ".join(part.words): (part.label.strip("`"), self._asserts(part, helpers)) for part in found}

    def _parse(self, text: str) -> list[Statement]:
        return self._split(tokens.lex(text, self.lexer))

    def _split(self, inside: Sequence[Token]) -> list[Statement]:
        return tokens.statements(inside, self.lines_end)

    def _is_suite(self, part: Statement, depth: int) -> bool:
        return depth < _MAX_DEPTH and bool(re.match(self.suite, part.bare))

    def _leaves(self, parts: list[Statement], depth: int) -> Iterator[Statement]:
        for part in parts:
            if self._is_suite(part, depth):
                yield from self._leaves(self._split(part.block()[1]), depth + 1)
            else:
                yield part

    def _divide(self, parts: list[Statement], depth: int) -> tuple[list[Statement], list[Statement]]:
        """The tests among the statements, and the rest."""
        tests, code = [], []
        for part in parts:
            if re.match(self.embedded, part.bare):
                tests.append(part)
            elif self._is_suite(part, depth):
                head, inside = part.block()
                inner = self._divide(self._split(inside), depth + 1)
                tests += inner[0]
                code += [head, *inner[1]]
            else:
                code.append(part)
        return tests, code

    def _compare(self, old: list[Statement], new: list[Statement], depth: int) -> str:
        was, now = ({what: name for part in side for what, name in self.imports(part).items()} for side in (old, new))
        for what in was.keys() - now.keys():
            if re.sub(r"\w+$", "*", what) not in now:
                return f"changes or removes the import of `{was[what] or what}`"
        waiting, added = [part for part in reversed(old) if not self.imports(part)], []
        for part in (part for part in new if not self.imports(part)):
            if waiting and (waiting[-1].words == part.words or _has_more_rows(waiting[-1].words, part.words)):
                waiting.pop()
            elif waiting and self._is_suite(part, depth) and waiting[-1].block()[0].words == part.block()[0].words:
                if problem := self._compare(
                    self._split(waiting.pop().block()[1]), self._split(part.block()[1]), depth + 1
                ):
                    return problem
            else:
                added.append(part)
        if waiting:
            return f"changes or removes {waiting[-1].label}"
        names = {now[what] for what in now.keys() - was.keys()}.union(*map(self._declared, added))
        for name in sorted(names & self._taken(old).union(was.values()) - {"", "_", "*"}):
            return f"adds a second `{name}`, which shadows the one that starting tests use"
        for part in added:
            if re.search(self.unwelcome, part.bare) or not re.search(self.welcome, part.bare):
                return f"adds {part.label}, which applies to starting tests"
        return ""

    def _declared(self, part: Statement) -> set[str]:
        """The names that a statement binds. A test's title is one too, since results go by it."""
        names = _groups(self.declares, part.bare)
        if not names and re.search(self.test, part.bare) and not re.match(self.suite, part.bare):
            names.update([token.text[1:-1] for token in part.tokens[:5] if token.is_literal][:1])
            return {f"test {title}" for title in names}
        return names

    def _taken(self, old: list[Statement]) -> set[str]:
        """The names whose meaning the starting tests rely on."""
        taken: set[str] = set()
        for part in (part for part in old if not self.imports(part)):
            local = {name for hit in re.finditer(self.local, part.bare) for name in _names(hit)}
            taken.update(self._declared(part), set(_NAME.findall(part.bare)) - local)
        return taken

    def _asserts(self, part: Statement, helpers: set[str]) -> bool:
        """Whether the statement checks something that could be false."""
        words = part.bare.split(" ")
        pairs = tokens.closers(words)
        inside = words[words.index("{") if "{" in words else 0 :]
        if any(word in helpers and following == "(" for word, following in zip(inside, inside[1:])):
            return True
        index = position = 0
        for hit in re.finditer(self.assertion, part.bare):
            index += part.bare.count(" ", position, hit.end())
            position = hit.end()
            if hit.lastgroup == "always" or not _is_vacuous(words, index, pairs):
                return True
        return False


def _names(hit: re.Match[str]) -> set[str]:
    return {name for group in hit.groups() if group for name in _NAME.findall(group)}


def _groups(pattern: str, text: str) -> set[str]:
    hit = re.match(pattern, text)
    return _names(hit) if hit else set()


def _is_vacuous(words: list[str], start: int, pairs: dict[int, int]) -> bool:
    """Whether the chain of calls whose first bracket is at `start` compares constants, or a thing with itself."""
    sides: list[tuple[str, ...]] = []
    while start in pairs:
        sides += tokens.split(words[start + 1 : pairs[start]], ",")
        start = pairs[start] + 1
        while words[start : start + 1] == ["."]:
            start += 2
    names = {word for side in sides for word in side if _NAME.fullmatch(word)}
    return names <= _CONSTANTS or (len(sides) > 1 and sides[0] == sides[1])


def _has_more_rows(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """Whether the only change is new rows in a table of cases."""
    if old[:2] != new[:2] or len(new) <= len(old):
        return False
    (frame, before), (same_frame, after) = _table(old), _table(new)
    return bool(before) and frame == same_frame and is_subsequence(before, after)


def _table(words: tuple[str, ...]) -> tuple[tuple[str, ...], list[tuple[str, ...]]]:
    """The words around the first table of cases, and its rows."""
    pairs = tokens.closers(words)
    for index, word in enumerate(words):
        if TABLE.fullmatch(word) and {"=", ":="}.intersection(words[index + 1 : index + 4]):
            start = index + 1
            while start < len(words) and words[start] != ";":
                end = pairs.get(start, start)
                if words[start] in ("{", "[") and end > start + 1 and words[start - 1] not in ("struct", "map"):
                    return words[: start + 1] + words[end:], tokens.split(words[start + 1 : end], ",")
                start = end + 1
            break
    return words, []
