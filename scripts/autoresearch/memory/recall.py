"""Recall by intent: score, drop the irrelevant, re-rank for diversity, and pack under one budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from autoresearch.memory import words
from autoresearch.memory.record import Record
from autoresearch.memory.sanitise import line
from autoresearch.memory.store import Memory, record_terms
from autoresearch.memory.strategies import FACTORS, INTENTS, Strategy, knob

BYTES_PER_TOKEN = 4
POOL = 40  # records scored in full for each intent
RECENT = 1500  # records looked at when the query says nothing
FALLBACK = 5  # newest records shown for an intent that matched nothing
SHOWN_BODY = 300
PROMOTED, STALE = 0.05, -0.1
_KEEPS_DEPRECATED = ("recall_precedent", "avoid_mistake")
_LABELS = {"untrusted": "unproven"}


@dataclass(frozen=True)
class Hit:
    record: Record
    intent: str
    score: float
    factors: dict[str, float]
    terms: frozenset[str]
    text: str  # its line in a prompt


class Recall:
    """One query. With `fill`, an intent that matches nothing gets its newest records, and a person's always show."""

    def __init__(self, memory: Memory, query: str, strategy: Strategy, fill: bool = False) -> None:
        self.memory, self.strategy, self.fill = memory, strategy, fill
        self.terms = words.terms(query[:4000])
        self.vector = words.vector(set(self.terms))
        self.matches = memory.index.scores(self.terms)
        self.ranked = sorted(self.matches, key=lambda number: (self.matches[number], number), reverse=True)

    def pack(self, intents: Sequence[str]) -> list[Hit]:
        """The intents take turns, so that none starves another. Each stays within its own share too."""
        queues = {intent: self._diverse(self._hits(intent)) for intent in intents}
        room = {intent: INTENTS[intent].tokens * BYTES_PER_TOKEN for intent in intents}
        left = self.strategy.tokens * BYTES_PER_TOKEN
        chosen: dict[str, Hit] = {}
        while queues:
            for intent, queue in list(queues.items()):
                hit = next((hit for hit in queue if hit.record.id not in chosen), None)
                size = len(hit.text.encode()) + 1 if hit else 0
                if hit and size <= min(left, room[intent]):
                    chosen[hit.record.id], left, room[intent] = hit, left - size, room[intent] - size
                else:
                    del queues[intent]
        return sorted(chosen.values(), key=lambda hit: intents.index(hit.intent))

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

    def _relevant(self, intent: str) -> list[Record]:
        found: list[Record] = []
        cut = 0.0
        for number in self.ranked:
            if len(found) == POOL or self.matches[number] < cut:
                break
            record = self.memory.records.get(f"m{number}")
            if record and self._allowed(record, intent):
                cut = cut or self.matches[number] * knob(self.memory.settings, "relevance")
                found.append(record)
        return found

    def _hits(self, intent: str) -> list[Hit]:
        found = self._relevant(intent)
        if self.fill:
            newest = (record for record in self.memory.newest(RECENT) if self._allowed(record, intent))
            found = found or list(islice(newest, FALLBACK if self.terms else POOL))
            standing = (self.memory.records[name] for name in sorted(self.memory.standing, key=lambda at: -int(at[1:])))
            found += islice((record for record in standing if self._allowed(record, intent)), POOL)
        return [self._score(record, intent) for record in dict.fromkeys(found)]

    def _score(self, record: Record, intent: str) -> Hit:
        memory, strategy = self.memory, self.strategy
        match, terms = self.matches.get(int(record.id[1:]), 0.0), frozenset(record_terms(record))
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
        return Hit(record, intent, round(score, 4), shown, terms, render(record, stale, strategy.gists))

    def _diverse(self, hits: list[Hit]) -> Iterator[Hit]:
        weight = knob(self.memory.settings, "diversity") + self.strategy.diversity
        likeness = dict.fromkeys((hit.record.id for hit in hits), 0.0)
        while hits:
            best = max(hits, key=lambda hit: hit.score - weight * likeness[hit.record.id])
            hits = [hit for hit in hits if hit is not best]
            yield best
            for hit in hits:
                likeness[hit.record.id] = max(likeness[hit.record.id], words.overlap(hit.terms, best.terms))


def render(record: Record, stale: bool, gist_only: bool) -> str:
    labels = [record.kind, _LABELS.get(record.trust, record.trust), record.origin, "locked" * record.locked]
    labels += ["code changed since" * stale, *(" ".join(link) for link in record.links[-2:])]
    body = "" if gist_only or not record.body else f" => {line(record.body, SHOWN_BODY)}"
    return f"{record.id} [{', '.join(filter(None, labels))}] {record.gist}{body}"
