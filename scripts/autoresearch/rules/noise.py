"""Is a gain real? A sequential t-test on paired readings, which gives up early on what it could not confirm.

It works on differences within pairs and in units of their own spread. So the scalar's size and sign do not matter,
and whatever both halves of a pair share (the seed, the machine's mood) cancels.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from autoresearch.records import Goal

Pairs = Sequence[tuple[float, float]]  # (incumbent, candidate)

DEFAULT_PAIRS = 24
FEWEST_PAIRS = 2  # one pair says nothing of the noise

# tests/bench/noise.py measures what these yield; run it after changing any.
KEEP_RISK = 0.004  # over the root of the cap: the chance, at each look, that a no-op passes
LOSER_RISK = 0.05
CLIP = 1.75  # no difference counts for more than this many times the typical one
PACE, SLACK = 3.0, 0.2  # the line under which a candidate is too far behind to be confirmed by the cap


@dataclass(frozen=True)
class Decision:
    """Figures are in the scalar's units, and positive is better."""

    verdict: str  # "more", "better", "not_better" or "inconclusive"
    gain: float
    low: float  # the bound that has to clear `min_gain`: stricter than 95%, since it is looked at after every pair
    high: float
    detectable: float  # about the smallest gain that would be kept four times in five, at this noise and cap


def decide(pairs: Pairs, goal: Goal, cap: int, min_gain: float) -> Decision:
    """The verdict after the latest pair. Never "more" once `cap` pairs are in."""
    count, cap = len(pairs), max(cap, 1)
    margins = _clipped([goal.gain(*pair) - min_gain for pair in pairs])
    mean = _mean(margins)
    scatter = max(_deviation(margins), _rounding(pairs, goal)) if count > 1 else math.sqrt(2) * goal.noise
    risk = KEEP_RISK / math.sqrt(cap)
    reach = _critical(risk, count - 1) * scatter / math.sqrt(max(count, 1))
    if count < FEWEST_PAIRS:
        verdict = "more"
    elif mean > reach:
        verdict = "better"
    elif _loses(margins, scatter, goal):
        verdict = "not_better"
    else:
        verdict = "inconclusive" if _hopeless(margins, cap) else "more"
    if verdict == "more" and count >= cap:
        verdict = "inconclusive"
    detectable = min_gain + (_critical(risk, cap - 1) + 1.5) * scatter / math.sqrt(cap)
    gain = min_gain + mean
    return Decision(verdict, gain, gain - reach, gain + reach, detectable)


def pair_cap(seconds_per_reading: float, max_pairs: int, max_seconds: float) -> int:
    """The most pairs that one candidate may take. `max_pairs` 0 is the default."""
    affordable = max_seconds / max(2 * seconds_per_reading, 1e-6)
    return max(FEWEST_PAIRS, int(min(max_pairs or DEFAULT_PAIRS, affordable)))


def spread(readings: Sequence[float]) -> float:
    """The standard deviation of one reading; 0 when all are equal."""
    return _deviation(readings) if len(set(readings)) > 1 else 0.0


def estimate(pairs: Pairs, goal: Goal) -> tuple[float, float, float]:
    """The gain and its 95% interval, from a number of pairs that was fixed beforehand: a 20% trimmed mean."""
    gains = sorted(goal.gain(*pair) for pair in pairs)
    count = len(gains)
    cut = count // 5 if count > 5 else 0
    middle = gains[cut : count - cut]
    winsorised = [middle[0]] * cut + middle + [middle[-1]] * cut
    scatter = _deviation(winsorised) if count > 1 else math.sqrt(2) * goal.noise
    gain = _mean(middle)
    reach = _critical(0.025, len(middle) - 1) * scatter * math.sqrt(count) / len(middle)
    return gain, gain - reach, gain + reach


def drifted(goal: Goal, old: float, new: float) -> bool:
    """Whether two scores of the same code differ by more than three deviations of a difference."""
    return not math.isclose(old, new, rel_tol=1e-9, abs_tol=3 * math.sqrt(2) * goal.noise)


def _clipped(margins: list[float]) -> list[float]:
    """Tame outliers. The limit looks at sizes alone, so a no-op stays as likely to lose as to win."""
    limit = CLIP * statistics.median([abs(margin) for margin in margins if margin] or [0.0])
    return [max(-limit, min(limit, margin)) for margin in margins]


def _rounding(pairs: Pairs, goal: Goal) -> float:
    """The scatter that a coarse timer hides: winning by one tick a few times running is not certainty."""
    readings = sorted(value for pair in pairs for value in pair)
    gains = sorted(goal.gain(*pair) for pair in pairs)
    dust = 1e-12 * max(-readings[0], readings[-1])
    gaps = [b - a for values in (readings, gains) for a, b in zip(values, values[1:]) if b - a > dust]
    # Five baseline readings that were not all equal have a deviation of at least a tick over root 5.
    tick = min(min(gaps, default=0.0), 3 * goal.noise or math.inf)
    return max(tick / math.sqrt(6), dust)


def _loses(margins: list[float], scatter: float, goal: Goal) -> bool:
    """Clearly no gain. The baseline's noise is too rough to earn a keep, but it lets a loser go sooner."""
    count = len(margins)
    if max(margins) > 0 and count < 4:
        return False
    if not any(margins):
        return count > 2
    pooled = math.hypot(scatter * math.sqrt(count - 1), 2 * goal.noise) / math.sqrt(count + 1)
    reach = min(_critical(LOSER_RISK, count - 1) * scatter, _critical(LOSER_RISK, count + 1) * pooled)
    return _mean(margins) + reach / math.sqrt(count) < 0


def _hopeless(margins: list[float], cap: int) -> bool:
    count = len(margins)
    if count < 3:
        return False
    progress = sum(margins) / (math.hypot(*margins) / math.sqrt(count))
    return progress / math.sqrt(cap) < PACE * count / cap - SLACK


def _mean(values: Sequence[float]) -> float:
    return math.fsum(values) / max(len(values), 1)


def _deviation(values: Sequence[float]) -> float:
    mean = _mean(values)
    return math.hypot(*(value - mean for value in values)) / math.sqrt(len(values) - 1)


@lru_cache(maxsize=4096)
def _critical(risk: float, freedom: int) -> float:
    """The value that Student's t exceeds with chance `risk`."""
    freedom = max(1, min(freedom, 200))
    low, high = 0.0, math.pi / 2
    for _ in range(40):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < 1 - 2 * risk else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _within(angle: float, freedom: int) -> float:
    """The chance that |t| is under root(freedom) * tan(angle): the finite series for whole degrees of freedom."""
    odd = freedom % 2
    term, total = math.cos(angle) if odd else 1.0, 0.0
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total
