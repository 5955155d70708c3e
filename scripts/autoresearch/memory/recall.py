"""Recall: find the records that match a query, rank them for each intent, and pack the best under one budget."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from autoresearch.memory import thesaurus, words
from autoresearch.memory.intents import INTENTS, Factors, IntentName
from autoresearch.memory.record import Kind, Record, Trust, id_of
from autoresearch.memory.sanitise import inert, line
from autoresearch.memory.store import Memory, record_terms
from autoresearch.memory.strategies import Strategy

BYTES_PER_TOKEN = 4
MAX_QUERY = 4000  # characters
MAX_COMPOUND_QUERY = 400  # characters in which neighbouring words are also tried joined
MAX_MATCHES = 2500
MAIN_POOL = 54  # records scored in full for a role's first intent
SIDE_POOL = 18  # and for each of its others
ASSURED = 2  # records of each intent that are packed before the rest compete
SHOWN_IN_FULL = 10  # an intent's later records are shown without their body
SHOWN_BODY = 300  # characters
NEWEST_LOOKED_AT = 1500  # when nothing matches
NEWEST_SHOWN = 5  # for an intent that the query did not match

# These are added to a score under every strategy.
LOCKED_BOOST = 0.08
PROMOTED_BOOST = 0.05
UNTRUSTED_BOOST = -0.05
STALE_BOOST = -0.1
HYPOTHESIS_LEAD = 0.25  # over failures, where a strategy puts open hypotheses first


class _Match(NamedTuple):
    record: Record
    share: float  # of the best match's BM25
    matched_terms: int  # a bit for each of the query's terms that it has


@dataclass(frozen=True)
class Hit:
    """A record that was recalled, and why."""

    record: Record
    intent: IntentName
    score: float
    factors: Factors
    boost: float
    terms: frozenset[str]
    text: str = ""  # its line in a prompt, once it is packed


class Recall:
    """One query.

    With `fill`, an intent that matches nothing gets its newest records, and a person's records compete whatever
    the query.
    """

    def __init__(self, memory: Memory, query: str, strategy: Strategy, fill: bool = False) -> None:
        self.memory = memory
        self.strategy = strategy
        self.fill = fill
        self.diversity = memory.settings.knob_in_use("diversity") + strategy.diversity
        self.half_life = memory.settings.knob_in_use("half_life")
        self.terms = words.keywords(query[:MAX_QUERY])
        # Grouped by all that `_may_show` looks at, so that it is asked once a group.
        self.match_groups: dict[tuple[Kind, Trust, bool], list[_Match]] = {}
        for match in self._search(query):
            record = match.record
            self.match_groups.setdefault((record.kind, record.trust, record.locked), []).append(match)

    def pack(self, intents: Sequence[IntentName]) -> list[Hit]:
        """The hits that fit the strategy's budget and their intent's own, in the order that a prompt shows them."""
        bytes_left = self.strategy.tokens * BYTES_PER_TOKEN
        bytes_left_for = {intent: INTENTS[intent].tokens * BYTES_PER_TOKEN for intent in intents}
        packed = []
        for rank, hit in self._offers(intents):
            with_body = rank < SHOWN_IN_FULL and not self.strategy.gists_only
            text = _render(hit.record, is_stale=self.memory.is_stale(hit.record), with_body=with_body)
            size = len(text.encode()) + 1
            if size <= min(bytes_left, bytes_left_for[hit.intent]):
                packed.append(replace(hit, text=text))
                bytes_left -= size
                bytes_left_for[hit.intent] -= size
        return sorted(packed, key=lambda hit: (intents.index(hit.intent), -hit.score))

    def _search(self, query: str) -> Iterator[_Match]:
        """The relevant records, best first."""
        index = self.memory.index
        related = [*thesaurus.related(self.terms), *index.prefix_groups(self.terms)]
        compounds = words.compounds(query[:MAX_COMPOUND_QUERY])
        scores, matched_terms = index.search([*self.terms, *compounds], related)
        ranked = sorted(scores, key=lambda number: scores[number], reverse=True)
        least_share = self.memory.settings.knob_in_use("relevance")
        for number in ranked[:MAX_MATCHES]:
            record = self.memory.records.get(id_of(number))
            share = scores[number] / scores[ranked[0]]
            if record and share >= least_share:
                yield _Match(record, share, matched_terms[number])

    def _offers(self, intents: Sequence[IntentName]) -> list[tuple[int, Hit]]:
        """Each hit with its rank in its intent. The best few of every intent come first, so that none starves."""
        offers: list[tuple[int, Hit]] = []
        for intent in intents:
            taken = {hit.record.id for _, hit in offers}
            pool = self._pool(intent, size=MAIN_POOL if intent == intents[0] else SIDE_POOL)
            hits = [self._score(record, intent, share) for record, share in pool.items() if record.id not in taken]
            offers += enumerate(self._most_varied_first(hits))
        return sorted(offers, key=lambda offer: (min(offer[0], ASSURED), -offer[1].score))

    def _may_show(self, record: Record, intent: IntentName) -> bool:
        strategy = self.strategy
        if not record.live:
            return False
        if record.kind == "hypothesis" and record.trust != "deprecated":
            wants_hypotheses = strategy.hypotheses or strategy.unproven
            if intent == "contrast" or (intent == "avoid_mistake" and wants_hypotheses):
                return True
        if record.kind not in INTENTS[intent].kinds:
            return False
        if record.trust == "deprecated" and intent not in ("recall_precedent", "avoid_mistake"):
            return False
        if intent == "reuse_procedure":
            return record.at_least("verified")
        if record.locked:
            return True
        if record.trust == "untrusted" and not strategy.unproven:
            return False
        if strategy.proven_only and record.kind != "failure":
            return record.at_least("verified")
        return record.confidence >= min(INTENTS[intent].floor, strategy.floor)

    def _pool(self, intent: IntentName, size: int) -> dict[Record, float]:
        """The records worth scoring in full, each with how well it matches, as a share of the best match."""
        pool = self._best_matches(intent, size)
        if not self.fill:
            return pool
        if not pool:
            newest = (record for record in self.memory.newest(NEWEST_LOOKED_AT) if self._may_show(record, intent))
            count = NEWEST_SHOWN if self.terms else size // 2
            pool = dict.fromkeys(islice(newest, count), 0.0)
        personal = [self.memory.records[record_id] for record_id in self.memory.from_a_person]
        personal = [record for record in personal if self._may_show(record, intent)]
        personal.sort(key=lambda record: record.number, reverse=True)
        for record in personal[:size]:
            least_share = 1.0 if record.locked else 0.5
            pool[record] = max(pool.get(record, 0.0), least_share)
        return pool

    def _best_matches(self, intent: IntentName, count: int) -> dict[Record, float]:
        """Records that match the same words are worth less and less, so that many alike leave room for others."""
        matches = []
        for group in self.match_groups.values():
            if self._may_show(group[0].record, intent):
                matches += group
        matches.sort(key=_precedence, reverse=True)
        discounts: dict[int, float] = {}
        discounted = []
        for match in matches:
            discount = discounts.get(match.matched_terms, 1.0)
            discounted.append((match.record, match.share * discount))
            discounts[match.matched_terms] = discount * (1 - self.diversity) ** 2
        discounted.sort(key=lambda pair: -pair[1])
        return dict(discounted[:count])

    def _score(self, record: Record, intent: IntentName, share: float) -> Hit:
        age = self.memory.age - record.seen if self.strategy.decay else 0
        factors = Factors(
            words=share / (share + 0.5),
            recency=0.5 ** (age / self.half_life),
            confidence=record.confidence,
            salience=record.salience / 100,
            use=record.uses / (record.uses + 3),
        )
        weighted = sum(weight * factor for weight, factor in zip(INTENTS[intent].weights, factors))
        boost = self._boost(record)
        terms = frozenset(record_terms(record))
        return Hit(record, intent, score=round(weighted + boost, 4), factors=factors, boost=boost, terms=terms)

    def _boost(self, record: Record) -> float:
        boost = 0.0
        if record.locked:
            boost += LOCKED_BOOST
        elif self.memory.is_stale(record):
            boost += STALE_BOOST
        if record.trust == "promoted":
            boost += PROMOTED_BOOST
        elif record.trust == "untrusted":
            boost += UNTRUSTED_BOOST
        if record.kind == "failure":
            boost += self.strategy.failures
        elif record.kind == "procedure":
            boost += self.strategy.procedures
        elif record.kind == "hypothesis" and self.strategy.hypotheses:
            boost += self.strategy.failures + HYPOTHESIS_LEAD
        return boost

    def _most_varied_first(self, hits: Sequence[Hit]) -> Iterator[Hit]:
        """Best first, each with its score lowered by its likeness to those before it."""
        waiting = list(hits)
        scores = [hit.score for hit in waiting]
        while waiting:
            position = scores.index(max(scores))
            best = waiting.pop(position)
            yield replace(best, score=round(scores.pop(position), 4))
            for position, hit in enumerate(waiting):
                penalty = self.diversity * words.overlap(hit.terms, best.terms)
                scores[position] = min(scores[position], hit.score - penalty)


def _precedence(match: _Match) -> tuple[float, int]:
    """Among records that match alike, the one that has proved useful comes first, and then the newer."""
    return match.share + match.record.salience / 1000, match.record.seen


def _render(record: Record, is_stale: bool, with_body: bool) -> str:
    """A record's line in a prompt: `m12 [failure, candidate, exp0007] Unroll the loop => discard: no gain`."""
    labels: list[str] = [record.kind, "unproven" if record.trust == "untrusted" else record.trust]
    if record.origin:
        labels.append(record.origin)
    if record.locked:
        labels.append("locked")
    if is_stale:
        labels.append("older code")
    labels += [f"{relation} {other}" for relation, other in record.links[-2:]]
    text = f"{record.id} [{', '.join(labels)}] {record.gist}"
    if with_body and record.body:
        text += f" => {line(record.body, SHOWN_BODY)}"
    return inert(text)
