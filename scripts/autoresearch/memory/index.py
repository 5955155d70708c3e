"""An inverted index with BM25. It only grows, and is saved with the snapshot so that no start-up rebuilds it."""

from __future__ import annotations

import base64
import math
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence

from autoresearch.records import Json

K1, B = 1.2, 0.75
RELATED = 0.8  # weight of a related word, against the word itself
MIN_PREFIX = 4
MAX_QUERY_TERMS = 40
MAX_POSTINGS = 20_000  # read per query, rarest terms first: bounds the time of a recall at any size


class Index:
    """Documents are numbered from 1, in the order that they were added."""

    def __init__(self) -> None:
        self.postings: dict[str, array[int]] = {}  # a document is listed once for each use of the term
        self.lengths = array("I")

    def __len__(self) -> int:
        return len(self.lengths)

    def add(self, terms: Sequence[str]) -> None:
        self.lengths.append(len(terms))
        for term in terms:
            self.postings.setdefault(term, array("I")).append(len(self.lengths))

    def _rarest(self, terms: Iterable[str]) -> list[array[int]]:
        return sorted((self.postings[term] for term in sorted(set(terms)) if term in self.postings), key=len)

    def scores(self, terms: Sequence[str], related: Sequence[Sequence[str]]) -> tuple[dict[int, float], dict[int, int]]:
        """Each document's score, and a bit for each thing that it matched. A related group counts as one term."""
        wanted = [(1.0, posting) for posting in self._rarest(terms)[:MAX_QUERY_TERMS]]
        for group in related[:MAX_QUERY_TERMS]:
            wanted.append((RELATED, sum(self._rarest(group), array("I"))))
        found: dict[int, float] = {}
        matched: dict[int, int] = {}
        lengths, left = self.lengths, MAX_POSTINGS
        slope = K1 * B * len(lengths) / (sum(lengths) or 1)
        for at, (share, posting) in enumerate(sorted(wanted, key=lambda pair: len(pair[1]))):
            counts, bit = Counter(posting[-left:]), 1 << at
            holders = min(len(lengths), len(counts) * max(1.0, len(posting) / left))
            weight = share * (K1 + 1) * math.log(1 + (len(lengths) - holders + 0.5) / (holders + 0.5))
            for number, count in counts.items():
                part = weight * count / (count + K1 * (1 - B) + slope * lengths[number - 1])
                found[number] = found.get(number, 0.0) + part
                matched[number] = matched.get(number, 0) | bit
            left -= len(posting)
            if left <= 0:
                break
        return found, matched

    def kin(self, terms: Sequence[str]) -> list[list[str]]:
        """For each long term, the longer ones that begin with it and the shorter ones that it begins with."""
        stems = tuple(term for term in terms[:MAX_QUERY_TERMS] if len(term) >= MIN_PREFIX)
        longer = [term for term in self.postings if term.startswith(stems)]
        groups = []
        for stem in stems:
            shorter = [stem[:end] for end in range(MIN_PREFIX, len(stem)) if stem[:end] in self.postings]
            others = shorter + [term for term in longer if term.startswith(stem) and term != stem]
            groups += [[stem, *others]] if others else []
        return groups

    def sharing(self, terms: Iterable[str], count: int) -> list[int]:
        """The documents that have most of the rarest terms, newest first among equals."""
        shared: Counter[int] = Counter()
        for posting in self._rarest(terms)[:6]:
            shared.update(reversed(posting[-1000:]))
        return [number for number, _ in shared.most_common(count)]

    def dump(self) -> Json:
        return {"lengths": _pack(self.lengths), "postings": {term: _pack(at) for term, at in self.postings.items()}}

    @classmethod
    def load(cls, data: Json) -> Index:
        index = cls()
        index.lengths = _unpack(data["lengths"])
        index.postings = {term: _unpack(text) for term, text in data["postings"].items()}
        return index


def _pack(numbers: array[int]) -> str:
    return base64.b64encode(numbers.tobytes()).decode()


def _unpack(text: str) -> array[int]:
    return array("I", base64.b64decode(text))
