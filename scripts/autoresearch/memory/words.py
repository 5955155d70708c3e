"""Text as search terms and as hashed vectors."""

from __future__ import annotations

import math
import re
import unicodedata
import zlib
from collections.abc import Iterable
from functools import lru_cache

DIMENSIONS = 192

_CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_CJK}]+|[^\W_{_CJK}]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_IS_CJK = re.compile(f"[{_CJK}]")
_ENDINGS = tuple(
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=..)ie[sd]$", "y"),
        (r"(?<=..[^siu])s$", ""),
        (r"(?<=....)ly$|(?<=...)(?:ing|ed|e)$", ""),
        (r"(?<=...)(?:i[sz]ation|i[sz]er|ation|ator|ion|er|ify)$|(?<=....)(?:i[sz]|(?<!form)at|ity|ment)$", ""),
        (r"([b-df-hj-np-tv-z])\1$", r"\1"),
    )
)
_STOP_TEXT = """a an and are as at be been but by can could did do does for from had has have how if in into is it its
just let may might of on or our s should so such t than that the their them then there these they this those to try
us was we were what when where whether which while will with would you your"""
_STOP = frozenset(_STOP_TEXT.split())


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word


@lru_cache(maxsize=20_000)
def _parts(word: str) -> tuple[str, ...]:
    if _IS_CJK.match(word):
        return tuple(word[at : at + 2] for at in range(max(1, len(word) - 1)))
    parts = _HUMP.sub(" ", word).casefold().split()
    return tuple(_stem(part) for part in parts if part not in _STOP)


def terms(text: str) -> list[str]:
    """Stems in order, with identifiers split and CJK taken as bigrams."""
    return [term for word in _WORD.findall(unicodedata.normalize("NFKC", text)) for term in _parts(word[:60])]


# These tell two descriptions apart, but say nothing of their subject.
_FILLER = frozenset(
    terms("""about after all also any before between both don each every instead less like make more most
much no not now off one only other out over per rather same some through too under up use used using very without""")
)


def keywords(text: str) -> list[str]:
    return [term for term in dict.fromkeys(terms(text)) if term not in _FILLER]


def compounds(text: str) -> list[str]:
    """Neighbours joined, as code spells them: "rate limit" finds `ratelimit`."""
    found = _WORD.findall(text.casefold())
    return [_stem(first + second) for first, second in zip(found, found[1:]) if first.isascii()]


def overlap(first: frozenset[str], second: frozenset[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


@lru_cache(maxsize=20_000)
def _slots(term: str) -> tuple[int, ...]:
    """Letter triples, so that related spellings land close together. The lowest bit is the sign."""
    padded = f"<{term}>"
    return tuple(zlib.crc32(padded[at : at + 3].encode()) % (2 * DIMENSIONS) for at in range(len(term)))


def vector(words: Iterable[str]) -> list[int]:
    found = [0] * DIMENSIONS
    for word in words:
        for slot in _slots(word):
            found[slot >> 1] += 1 if slot & 1 else -1
    return found


def cosine(first: list[int], second: list[int]) -> float:
    size = math.hypot(*first) * math.hypot(*second)
    return max(0.0, sum(map(int.__mul__, first, second)) / size) if size else 0.0
