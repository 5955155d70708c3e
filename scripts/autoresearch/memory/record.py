"""A record, its kinds and the trust ladder."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from autoresearch.records import Json

LAYERS = {
    "hypothesis": "working",
    "episode": "episodic",
    "failure": "episodic",
    "fact": "semantic",
    "constraint": "semantic",
    "preference": "semantic",
    "procedure": "procedural",
    "heuristic": "causal",
}
# From the least trusted up. A deprecated record once had evidence, which an untrusted one never had.
CONFIDENCE = {
    "retired": 0.0,
    "expired": 0.0,
    "untrusted": 0.25,
    "deprecated": 0.3,
    "candidate": 0.55,
    "verified": 0.8,
    "promoted": 0.95,
}
RANK = {trust: rank for rank, trust in enumerate(CONFIDENCE)}
REMOVED = ("retired", "expired")
RELATIONS = ("supports", "contradicts", "supersedes")
MAX_GIST = 400
MAX_BODY = 20_000
MAX_EVIDENCE = 5


class Record(NamedTuple):
    """A tuple, because a long study holds tens of thousands."""

    id: str
    kind: str
    gist: str
    body: str = ""
    trust: str = "untrusted"
    author: str = "lab"  # or "model", "person", "import"
    origin: str = ""  # the experiment that it came from
    seen: int = 0  # the study's age, in experiments, at its last evidence
    files: Sequence[str] = ()
    evidence: Sequence[str] = ()  # the last experiments that measured it
    salience: int = 50  # 0..100
    uses: int = 0
    locked: bool = False
    links: Sequence[Sequence[str]] = ()  # [relation, id]
    note: str = ""  # why its trust last fell
    keywords: str = ""  # the builder's other words for it: searched, but in no prompt

    @property
    def layer(self) -> str:
        return LAYERS[self.kind]

    @property
    def confidence(self) -> float:
        return CONFIDENCE[self.trust]

    @property
    def live(self) -> bool:
        return self.trust not in REMOVED

    def at_least(self, trust: str) -> bool:
        return RANK[self.trust] >= RANK[trust]

    def fields(self) -> Json:
        """What the journal needs to make it again."""
        defaults = self._field_defaults
        return {name: value for name, value in self._asdict().items() if name != "id" and value != defaults.get(name)}


def frozen(fields: Json) -> Json:
    """Fields from JSON, with tuples for lists so that equal records compare equal."""
    return {name: _tuples(value) for name, value in fields.items()}


def _tuples(value: object) -> object:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
