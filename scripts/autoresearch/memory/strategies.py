"""Strategies, which suit recall to how the study is going, and the knobs that the tuner may turn."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from autoresearch.records import BUILT_ON, Experiment, Json

ROLES = ("builder", "researcher", "critic")  # those that have a strategy
COLD_START = 5  # a study's first experiments, which use `explore`
EXPLOIT_FOR = 3  # experiments after a keep


@dataclass(frozen=True)
class Strategy:
    """The defaults are the strategy `guard`."""

    floor: float = 1.0  # lowers an intent's confidence floor
    unproven: bool = False  # untrusted records are shown
    proven_only: bool = False  # only verified records and better are shown, but failures are never hidden
    hypotheses: bool = False  # open hypotheses come first
    decay: bool = True  # older records rank lower
    gists_only: bool = False  # no record's body is shown
    history: bool = True  # the builder sees the last few experiments
    failures: float = 0.0  # added to the score of a failure
    procedures: float = 0.0  # added to the score of a procedure
    diversity: float = 0.0  # added to the knob of that name
    tokens: float = 2000  # for all intents together

    def distilled(self) -> Strategy:
        """The same, in far fewer tokens."""
        return replace(self, gists_only=True, tokens=min(self.tokens, 800))


_GUARD = Strategy()
_EXPLORE = Strategy(floor=0.15, unproven=True, diversity=0.15)
_EXPLOIT = Strategy(proven_only=True, procedures=0.15)
_DEBUG = Strategy(failures=0.25, hypotheses=True, decay=False)
STRATEGIES = {
    "guard": _GUARD,
    "explore": _EXPLORE,
    "exploit": _EXPLOIT,
    "debug": _DEBUG,
    "distill": _GUARD.distilled(),
    "recon": replace(_EXPLORE.distilled(), history=False),
    "crisis": replace(_DEBUG, proven_only=True, procedures=_EXPLOIT.procedures),
}
# What a person may set on a built-in strategy, and the range that it is clamped to.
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
    # A record that matches less well than this share of the best match is irrelevant.
    "relevance": Knob(start=0.15, low=0.05, high=0.25, step=0.05),
    # A record's recency halves in this many experiments.
    "half_life": Knob(start=150, low=50, high=250, step=50),
    # The penalty for resembling a record that is already chosen.
    "diversity": Knob(start=0.2, low=0.1, high=0.4, step=0.1),
}


def derive(name: str, parameters: Json) -> Strategy:
    """A built-in strategy with some of its `PARAMETERS` set."""
    return replace(STRATEGIES[name], **parameters)


def clamp(parameter: str, value: float) -> float:
    low, high = PARAMETERS[parameter]
    return min(high, max(low, value))


def called_for(recent: Sequence[Experiment], signals: Collection[str], age: int) -> dict[str, str]:
    """The name of the strategy that events call for, by role. The critic always stays on `guard`."""
    return {
        "builder": _for_the_builder(recent, signals, age),
        "researcher": "recon" if "plateau" in signals else "explore",
    }


def _for_the_builder(recent: Sequence[Experiment], signals: Collection[str], age: int) -> str:
    if "crashes" in signals:
        return "debug"
    if "consecutive_discards" in signals and "plateau" not in signals:
        return "crisis"
    if recent and recent[-1].status == "crash" and recent[-1].cause != "agent":
        return "debug"
    if "plateau" in signals:
        return "recon"
    if any(row.status in BUILT_ON for row in recent[-EXPLOIT_FOR:]):
        return "exploit"
    if age < COLD_START:
        return "explore"
    return "guard"
