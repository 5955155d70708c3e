"""Recall by intent: score, drop the irrelevant, re-rank for diversity, and pack under one budget."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from autoresearch.memory import thesaurus, words
from autoresearch.memory.record import Record
from autoresearch.memory.sanitise import inert, line
from autoresearch.memory.store import Memory, record_terms
from autoresearch.memory.strategies import FACTORS, INTENTS, Strategy, knob

BYTES_PER_TOKEN = 4
ASSURED = 2
IN_FULL = 10  # an intent's later records are shown without their body
POOL = 54  # records scored in full for a role's first intent; the others get a third
CONSIDERED = 2500  # best matches looked at
BEST_MATCH = 3.0  # BM25 is scaled to this, or in a large memory every match would squash to nearly 1
RECENT = 1500  # records looked at when the query says nothing
FALLBACK = 5  # newest records shown for an intent that matched nothing
SHOWN_BODY = 300
PROMOTED, STALE = 0.05, -0.1
_KEEPS_DEPRECATED = ("recall_precedent", "avoid_mistake")
_LABELS = {"untrusted": "unproven"}

Match = tuple[Record, float, int]  # its share of the best BM25, and a bit for each query word that it has


@dataclass(frozen=True)
class Hit:
    record: Record
    intent: str
    score: float
    factors: dict[str, float]
    terms: frozenset[str]
    text: str = ""  # its line in a prompt


class Recall:
    """One query. With `fill`, an intent that matches nothing gets its newest records, and a person's always show."""

    def __init__(self, memory: Memory, query: str, strategy: Strategy, fill: bool = False) -> None:
        self.memory, self.strategy, self.fill = memory, strategy, fill
        self.diversity = knob(memory.settings, "diversity") + strategy.diversity
        self.terms = words.keywords(query[:4000])
        self.vector = words.vector(self.terms)
        related = [*thesaurus.related(self.terms), *memory.index.kin(self.terms)]
        scores, matched = memory.index.scores([*self.terms, *words.compounds(query[:400])], related)
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)[:CONSIDERED]
        best, cut = scores[ranked[0]] if ranked else 1.0, knob(memory.settings, "relevance")
        found = ((memory.records.get(f"m{at}"), scores[at] / best, matched[at]) for at in ranked)
        self.matches = _by_standing((record, share, bits) for record, share, bits in found if record and share >= cut)

    def pack(self, intents: Sequence[str]) -> list[Hit]:
        """Each intent's best few go in first, so that none starves; the rest compete. Each has its own cap too."""
        offers: list[tuple[int, Hit]] = []
        for intent in intents:
            taken = {hit.record.id for _, hit in offers}
            offers += enumerate(self._diverse(self._hits(intent, POOL // 3 if intent != intents[0] else POOL, taken)))
        offers.sort(key=lambda offer: (min(offer[0], ASSURED), -offer[1].score))
        room = {intent: INTENTS[intent].tokens * BYTES_PER_TOKEN for intent in intents}
        left = self.strategy.tokens * BYTES_PER_TOKEN
        chosen: dict[str, Hit] = {}
        for at, hit in offers:
            text = render(hit.record, self.memory.is_stale(hit.record), self.strategy.gists or at >= IN_FULL)
            size = len(text.encode()) + 1
            if size <= min(left, room[hit.intent]):
                chosen[hit.record.id] = replace(hit, text=text)
                left, room[hit.intent] = left - size, room[hit.intent] - size
        return sorted(chosen.values(), key=lambda hit: (intents.index(hit.intent), -hit.score))

    def _allowed(self, record: Record, intent: str) -> bool:
        wanted, strategy = INTENTS[intent], self.strategy
        if record.kind == "hypothesis" and record.live and record.trust != "deprecated":
            asked = strategy.hypotheses or strategy.unproven
            if intent == "contrast" or (asked and intent == "avoid_mistake"):
                return True
        if record.kind not in wanted.kinds or not record.live:
            return False
        if record.trust == "deprecated" and intent not in _KEEPS_DEPRECATED:
            return False
        if record.trust == "untrusted" and not (strategy.unproven or record.locked):
            return False
        if intent == "reuse_procedure" or (strategy.proven_only and record.kind != "failure"):
            return record.at_least("verified") or (record.locked and intent != "reuse_procedure")
        return record.locked or record.confidence >= min(wanted.floor, strategy.floor)

    def _relevant(self, intent: str, count: int) -> dict[Record, float]:
        """Each record's match, as a share of the best. Records that match the same words are worth less and less."""
        allowed = (match for group in self.matches if self._allowed(group[0][0], intent) for match in group)
        worth: list[tuple[float, Record]] = []
        left: dict[int, float] = {}
        for record, share, bits in sorted(allowed, key=_precedence, reverse=True):
            worth.append((share * left.setdefault(bits, 1.0), record))
            left[bits] *= (1 - self.diversity) ** 2
        return {record: share for share, record in sorted(worth, key=lambda pair: -pair[0])[:count]}

    def _hits(self, intent: str, count: int, taken: set[str]) -> list[Hit]:
        found = self._relevant(intent, count)
        if self.fill:
            newest = (record for record in self.memory.newest(RECENT) if self._allowed(record, intent))
            found = found or dict.fromkeys(islice(newest, FALLBACK if self.terms else count // 2), 0.0)
            standing = (self.memory.records[name] for name in sorted(self.memory.standing, key=lambda at: -int(at[1:])))
            for record in islice((one for one in standing if self._allowed(one, intent)), count):
                found[record] = max(found.get(record, 0.0), 1.0 if record.locked else 0.5)
        return [
            self._score(record, intent, share * BEST_MATCH) for record, share in found.items() if record.id not in taken
        ]

    def _score(self, record: Record, intent: str, match: float) -> Hit:
        memory, strategy, terms = self.memory, self.strategy, frozenset(record_terms(record))
        age = memory.age - record.seen if strategy.decay else 0
        factors = (
            match / (match + 1.5),
            words.cosine(self.vector, words.vector(terms)),
            0.5 ** (age / knob(memory.settings, "half_life")),
            record.confidence,
            record.salience / 100,
            record.uses / (record.uses + 3),
        )
        stale = memory.is_stale(record)
        boost = (
            strategy.locked * record.locked
            + strategy.untrusted * (record.trust == "untrusted")
            + strategy.failures * (record.kind == "failure")
            + strategy.procedures * (record.kind == "procedure")
            + (strategy.failures + 0.25) * (strategy.hypotheses and record.kind == "hypothesis")
            + PROMOTED * (record.trust == "promoted")
            + STALE * (stale and not record.locked)
        )
        score = boost + sum(weight * factor for weight, factor in zip(INTENTS[intent].weights, factors))
        shown = {name: round(value, 3) for name, value in zip((*FACTORS, "boost"), (*factors, boost))}
        return Hit(record, intent, round(score, 4), shown, terms)

    def _diverse(self, hits: list[Hit]) -> Iterator[Hit]:
        """Best first, each with its score lowered by its likeness to those before it."""
        scores = [hit.score for hit in hits]
        while hits:
            at = scores.index(max(scores))
            best = hits.pop(at)
            yield replace(best, score=round(scores.pop(at), 4))
            scores = [
                min(score, hit.score - self.diversity * words.overlap(hit.terms, best.terms))
                for hit, score in zip(hits, scores)
            ]


def _precedence(match: Match) -> tuple[float, int]:
    """Among records that match alike, the one that has proved useful speaks first."""
    record, share, _ = match
    return share + record.salience / 1000, record.seen


def _by_standing(matches: Iterable[Match]) -> list[list[Match]]:
    """Grouped by all that `_allowed` looks at, so that it is asked once a group."""
    groups: dict[tuple[str, str, bool], list[Match]] = {}
    for match in matches:
        groups.setdefault((match[0].kind, match[0].trust, match[0].locked), []).append(match)
    return list(groups.values())


def render(record: Record, stale: bool, gist_only: bool) -> str:
    labels = [record.kind, _LABELS.get(record.trust, record.trust), record.origin, "locked" * record.locked]
    labels += ["older code" * stale, *(" ".join(link) for link in record.links[-2:])]
    body = "" if gist_only or not record.body else f" => {line(record.body, SHOWN_BODY)}"
    return inert(f"{record.id} [{', '.join(filter(None, labels))}] {record.gist}{body}")
