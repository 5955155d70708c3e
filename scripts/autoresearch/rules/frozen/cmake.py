"""CMake files: what registers a test is frozen, the rest of the build is not."""

from __future__ import annotations

import re
from collections import Counter

from autoresearch.rules.frozen import tokens
from autoresearch.rules.frozen.align import is_subsequence

Command = tuple[str, ...]

_WORD = re.compile(r'#\[(=*)\[[\s\S]*?(?:\]\1\]|\Z)|#.*|"(?:\\[\s\S]|[^"\\])*"?|[()]|[^\s()#"]+')
_TESTS = re.compile(r"(?<![a-z])(c|unit)?test(s|ing)?(?![a-z])|bench", re.IGNORECASE)
_BLOCKS = ("if", "foreach", "while", "function", "macro")
_FETCHES = re.compile(r"find_package|fetchcontent_\w+|externalproject_add|cpmaddpackage|pkg_check_modules")
_MAY_GROW = (
    "add_executable",
    "target_link_libraries",
    "target_include_directories",
    "target_sources",
    "set",
    "foreach",
)


def altered(old: str, new: str) -> str:
    """How the change weakens the tests, or ""."""
    before, after = _commands(old), _commands(new)
    added = list((Counter(after) - Counter(before)).elements())
    judging = [
        (within, words)
        for within, words in before
        if _TESTS.search(" ".join(words[: 3 if words[0] == "set" else None]))
    ]
    for within, words in Counter(judging) - Counter(after):
        grown = (now for place, now in added if words[0] in _MAY_GROW and (place, now[:2]) == (within, words[:2]))
        if not any(is_subsequence(words, now) for now in grown):
            return f"changes or removes `{words[0]}({' '.join(words[1:4])})`"
    fresh = {word for _, words in added if words[0] == "add_test" for word in words[1:3]}
    fresh -= {word for _, words in before for word in words}
    for _, words in added if judging else ():
        line = " ".join(words)
        tunes = re.match(r"(?:set_tests_properties|set_property TEST) (.*?) (?:APPEND|PROPERT)", line)
        takes_over = re.match(
            r"return$|(function|macro) (add_test|enable_testing)|(set|option) (BUILD_TESTING|\w*CTEST|\w*EMULATOR)",
            line,
        )
        if takes_over or (tunes and not fresh.issuperset(tunes[1].split())):
            return f"adds `{words[0]}({' '.join(words[1:5])})`, which applies to starting tests"
    return ""


def dependencies(text: str) -> list[Command]:
    return sorted(words for _, words in _commands(text) if _FETCHES.fullmatch(words[0]))


def _commands(text: str) -> list[tuple[tuple[Command, ...], Command]]:
    """Each command's words, after the conditions that it stands under."""
    words = [hit[0] for hit in _WORD.finditer(text) if not hit[0].startswith("#")]
    found = []
    within: list[Command] = []
    for start, end in tokens.outer(words):
        if start and end > start:
            command = (words[start - 1].lower(), *words[start + 1 : end])
            if command[0].startswith("end"):
                within = within[:-1]
            elif command[0] in ("else", "elseif") and within:
                within[-1] += command
            else:
                found.append((tuple(within), command))
                within += [command[:2] if command[0] == "foreach" else command] if command[0] in _BLOCKS else []
    return found
