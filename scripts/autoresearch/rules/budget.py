"""What the next call may cost, given the caps and what is spent or reserved."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autoresearch.records import Json

WINDOWS = {"day": 86400, "week": 7 * 86400}
# Without it, one killed call would count as the whole of a large budget.
DEFAULT_CALL = {"usd": 5.0, "tokens": 5_000_000}
TOO_LITTLE = {"usd": 0.01, "tokens": 1}


@dataclass(frozen=True)
class Grant:
    """0 means that no cap applies."""

    usd: float
    tokens: int
    tight: bool  # under a fifth of some cap is left


@dataclass(frozen=True)
class Spent:
    why: str
    until: float | None  # None for the run's own budget, which never comes back


def allow(caps: Mapping[str, float], run: Json, calls: Sequence[Json], now: float, sharers: int) -> Grant | Spent:
    """`sharers` is the number of workers that have no call in flight, this one included."""
    amounts, tight = {}, False
    for unit, least in TOO_LITTLE.items():
        left = math.inf
        for window in ("run", *WINDOWS):
            cap = caps[f"{window}_{unit}"]
            if not cap:
                continue
            recent = [] if window == "run" else [call for call in calls if call["t"] > now - WINDOWS[window]]
            rest = round(cap - (run[unit] if window == "run" else sum(call[unit] for call in recent)), 8)
            if rest < min(least, cap):
                shown = f"${cap:g}" if unit == "usd" else f"{cap:,.0f} tokens"
                until = None if window == "run" else _frees_at(recent, unit, cap / 10 - rest) + WINDOWS[window]
                return Spent(f"the {window}'s budget of {shown} is spent", until)
            left, tight = min(left, rest), tight or rest < cap / 5
        per_call = caps[f"call_{unit}"]
        amounts[unit] = per_call if left == math.inf else min(per_call or DEFAULT_CALL[unit], left / sharers)
    return Grant(round(amounts["usd"], 6), math.ceil(amounts["tokens"]), tight)


def _frees_at(recent: Sequence[Json], unit: str, needed: float) -> float:
    """The time of the call whose leaving the window frees that much."""
    for call in recent:
        needed -= call[unit]
        if needed <= 0:
            return float(call["t"])
    return float(recent[-1]["t"])
