"""Intents, strategies and knobs: the tables that shape a recall."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from autoresearch.memory.record import LAYERS
from autoresearch.records import KEPT, Experiment, Json

ROLES = ("builder", "researcher", "critic")
FACTORS = ("words", "vector", "recency", "confidence", "salience", "use")
COLD_START = 5  # experiments
AFTERGLOW = 3  # experiments for which a keep holds `exploit`


class Intent(NamedTuple):
    title: str
    kinds: Collection[str]
    floor: float
    tokens: int
    weights: tuple[float, ...]  # of FACTORS


# fmt: off
INTENTS = {
    "orient": Intent("Known about this project", ("fact", "constraint", "procedure", "preference"),
                     .45, 1200, (.45, .25, .20, .10, .05, .05)),
    "recall_fact": Intent("Facts", ("fact", "constraint"), .5, 900, (.40, .30, .10, .15, .05, .05)),
    "recall_precedent": Intent("Precedents", ("episode", "heuristic", "procedure"),
                               .3, 1800, (.35, .30, .20, .05, .05, .10)),
    "avoid_mistake": Intent("What failed before", ("failure", "constraint"), .2, 1500, (.35, .25, .15, .10, .10, .05)),
    "reuse_procedure": Intent("What worked before", ("procedure", "heuristic"),
                              .6, 2200, (.40, .30, .05, .20, .05, .10)),
    "verify": Intent("On record", LAYERS, 0, 1400, (.35, .25, .10, .25, .05, .05)),
    "contrast": Intent("Evidence for and against", ("hypothesis", "fact", "heuristic", "failure"),
                       0, 2000, (.35, .25, .15, .05, .15, .05)),
}
# fmt: on
ROLE_INTENTS = {
    "builder": ("avoid_mistake", "reuse_procedure", "orient", "recall_fact"),
    "researcher": ("avoid_mistake", "recall_precedent", "orient"),
    "critic": ("verify",),
}


@dataclass(frozen=True)
class Strategy:
    """The defaults are `guard`. Every stack starts from them, and none can change `locked` or `untrusted`."""

    locked: float = 0.08
    untrusted: float = -0.05
    floor: float = 1.0  # lowers an intent's confidence floor
    unproven: bool = False  # untrusted records are shown
    proven_only: bool = False  # only verified and better, but for failures, which are never hidden
    hypotheses: bool = False  # open hypotheses come first
    decay: bool = True
    gists: bool = False
    history: bool = True  # the builder sees its last few experiments
    failures: float = 0.0
    procedures: float = 0.0
    diversity: float = 0.0
    tokens: float = 2000


_EXPLORE: Json = {"floor": 0.15, "unproven": True, "diversity": 0.15}
_EXPLOIT: Json = {"proven_only": True, "procedures": 0.15}
_DEBUG: Json = {"failures": 0.25, "hypotheses": True, "decay": False}
_DISTILL: Json = {"gists": True, "tokens": 800}
STACKS: dict[str, Json] = {
    "guard": {},
    "explore": _EXPLORE,
    "exploit": _EXPLOIT,
    "debug": _DEBUG,
    "distill": _DISTILL,
    "recon": {**_EXPLORE, **_DISTILL, "history": False},
    "crisis": {**_DEBUG, **_EXPLOIT},
}
# What a person may set on a built-in, and the range that it is clamped to.
PARAMETERS = {
    "floor": (0.0, 1.0),
    "failures": (0.0, 0.5),
    "procedures": (0.0, 0.5),
    "diversity": (0.0, 0.5),
    "tokens": (200, 2000),
}


class Knob(NamedTuple):
    start: float
    low: float
    high: float
    step: float


KNOBS = {
    "relevance": Knob(0.15, 0.05, 0.25, 0.05),  # share of the best match's BM25 below which a record is irrelevant
    "half_life": Knob(150, 50, 250, 50),  # experiments in which recency halves
    "diversity": Knob(0.2, 0.1, 0.4, 0.1),  # penalty for resembling a record that is already chosen
}


def knob(settings: Mapping[str, float], name: str) -> float:
    return settings.get(f"knob.{name}", KNOBS[name].start)


def resolve(name: str, parameters: Json | None = None, tight: bool = False) -> Strategy:
    strategy = Strategy(**{**STACKS[name], **(parameters or {})})
    return replace(strategy, gists=True, tokens=min(strategy.tokens, _DISTILL["tokens"])) if tight else strategy


def clamp(name: str, value: float) -> float:
    low, high = PARAMETERS[name]
    return min(high, max(low, value))


def called_for(recent: Sequence[Experiment], signals: Collection[str], age: int) -> dict[str, str]:
    """The stack of each role that follows events. The critic stays on `guard`."""
    triggers = (
        ("crisis", "crashes" not in signals and "consecutive_discards" in signals and "plateau" not in signals),
        ("debug", any(row.status == "crash" and row.cause != "agent" for row in recent[-1:]) or "crashes" in signals),
        ("recon", "plateau" in signals),
        ("exploit", any(row.status in KEPT for row in recent[-AFTERGLOW:])),
        ("explore", age < COLD_START),
    )
    builder = next((name for name, entered in triggers if entered), "guard")
    return {"builder": builder, "researcher": "recon" if "plateau" in signals else "explore"}
