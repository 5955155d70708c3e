"""Intents: the reasons for which records are recalled. Each becomes one section of a prompt."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from autoresearch.memory.record import LAYERS, Kind

IntentName = Literal[
    "orient",
    "recall_fact",
    "recall_precedent",
    "avoid_mistake",
    "reuse_procedure",
    "verify",
    "contrast",
]


class Factors(NamedTuple):
    """The parts of a record's score, each from 0 to 1. An intent's weights have the same shape."""

    words: float  # how well it matches the query
    recency: float
    confidence: float
    salience: float
    use: float


@dataclass(frozen=True)
class Intent:
    title: str  # of its section in a prompt
    kinds: Collection[Kind]
    floor: float  # the least confidence that a record needs
    tokens: int  # the most that its section may take
    weights: Factors


INTENTS: dict[IntentName, Intent] = {
    "orient": Intent(
        title="Known about this project",
        kinds=("fact", "constraint", "procedure", "preference"),
        floor=0.45,
        tokens=1200,
        weights=Factors(words=0.70, recency=0.20, confidence=0.10, salience=0.05, use=0.05),
    ),
    "recall_fact": Intent(
        title="Facts",
        kinds=("fact", "constraint"),
        floor=0.5,
        tokens=900,
        weights=Factors(words=0.70, recency=0.10, confidence=0.15, salience=0.05, use=0.05),
    ),
    "recall_precedent": Intent(
        title="Precedents",
        kinds=("episode", "heuristic", "procedure"),
        floor=0.3,
        tokens=1800,
        weights=Factors(words=0.65, recency=0.20, confidence=0.05, salience=0.05, use=0.10),
    ),
    "avoid_mistake": Intent(
        title="What failed before",
        kinds=("failure", "constraint"),
        floor=0.2,
        tokens=1500,
        weights=Factors(words=0.60, recency=0.15, confidence=0.10, salience=0.10, use=0.05),
    ),
    "reuse_procedure": Intent(
        title="What worked before",
        kinds=("procedure", "heuristic"),
        floor=0.6,
        tokens=2200,
        weights=Factors(words=0.70, recency=0.05, confidence=0.20, salience=0.05, use=0.10),
    ),
    "verify": Intent(
        title="On record",
        kinds=LAYERS,
        floor=0,
        tokens=1400,
        weights=Factors(words=0.60, recency=0.10, confidence=0.25, salience=0.05, use=0.05),
    ),
    "contrast": Intent(
        title="Evidence for and against",
        kinds=("hypothesis", "fact", "heuristic", "failure"),
        floor=0,
        tokens=2000,
        weights=Factors(words=0.60, recency=0.15, confidence=0.05, salience=0.15, use=0.05),
    ),
}

# The first intent of a role is its most important, and gets the widest search.
ROLE_INTENTS: dict[str, tuple[IntentName, ...]] = {
    "builder": ("avoid_mistake", "reuse_procedure", "orient", "recall_fact"),
    "researcher": ("avoid_mistake", "recall_precedent", "orient"),
    "critic": ("verify",),
}
