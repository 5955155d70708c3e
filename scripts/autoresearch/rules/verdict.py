"""The keep table: which guards veto, and what counts as a gain."""

from __future__ import annotations

import re
from collections.abc import Sequence

from autoresearch.records import Finding, Goal, Json, Score
from autoresearch.rules import cases

EPSILON = 1e-9
_BEST_POSSIBLE = {"lint": 0.0, "types": 0.0, "coverage": 100.0}
_TIMING = re.compile(r"time|latency|duration|elapsed|speed|throughput|(^|[\W_])([mnuµ]?s|secs?|seconds?)$", re.I)


def names(items: Sequence[str]) -> str:
    return ", ".join(items[:3]) + (f" and {len(items) - 3} more" if len(items) > 3 else "")


def fixed_tests(before: Score, after: Score) -> list[str]:
    return sorted(set(before.failing) - set(after.failing))


def gate_veto(before: Score, after: Score) -> Finding | None:
    lost = sorted(set(after.failing) - set(before.failing))
    if any(name.startswith(("(loads) ", "(the ")) for name in fixed_tests(before, after)):
        lost = [name for name in lost if not name.startswith("(revealed) ")]  # they could not even run before
    broken = sorted(set(after.added_failing) - set(before.added_failing))
    fell = [name for name, passed in before.passing.items() if passed and not after.passing.get(name)]
    for what, which in (("lost test", lost), ("added test fails", broken), ("gate went from PASS to FAIL", fell)):
        if which:
            return Finding("discard", "guard", f"{what}: {names(which)}")
    return None


def tier_veto(start: Score, after: Score, threshold: float) -> Finding | None:
    """Under a goal metric the tiers are guards. Measured from the start, so that they cannot erode in small steps."""
    if start.composite - after.composite > threshold + EPSILON:
        worse = [name for name, value in after.gates.items() if value < start.gates[name]]
        reason = f"the tiers fell from {start.composite:.4f} to {after.composite:.4f}: {names(worse)}"
        return Finding("discard", "guard", reason.rstrip(": "))
    return None


def _loss(metric: Json, before: Score, after: Score) -> float:
    goal = Goal(minimize=metric["direction"] == "minimize")
    return -goal.gain(before.metrics[metric["name"]], after.metrics[metric["name"]])


def secondary_veto(watched: Sequence[Json], start: Score, after: Score) -> Finding | None:
    for metric in watched:
        name, tolerance = metric["name"], metric["tolerance"]
        if name not in after.metrics:
            return Finding("discard", "guard", f"the secondary metric {name} is no longer printed")
        if tolerance is not None and _loss(metric, start, after) > tolerance * abs(start.metrics[name]) + EPSILON:
            moved = f"{start.metrics[name]:g} at the start to {after.metrics[name]:g}"
            return Finding("discard", "guard", f"{name} went from {moved}, past its tolerance of {tolerance * 100:g}%")
    return None


def secondary_losses(watched: Sequence[Json], before: Score, after: Score) -> list[str]:
    known = [metric for metric in watched if metric["name"] in before.metrics]
    return [metric["name"] for metric in known if _loss(metric, before, after) > EPSILON]


def earns_by_tests(before: Score, after: Score) -> bool:
    no_gate_worse = all(after.gates[name] >= value - EPSILON for name, value in before.gates.items())
    return bool(fixed_tests(before, after)) and no_gate_worse


def clears(gain: float, bar: float, value: float) -> bool:
    """Rounding error in the last digits is no gain, and no shortfall either."""
    slack = abs(value) * 1e-12
    return gain > slack and gain >= bar - slack - bar * EPSILON


def miss(gain: float, bar: float, prediction: str) -> Finding:
    """The verdict on a measured change that earned no keep."""
    if gain > 0 and bar:
        return Finding("interesting", "near_miss", f"gained {gain:.4g}, short of the {bar:g} that a keep needs")
    if gain >= 0:
        return Finding("discard", "no_gain", "no gain")
    if prediction.strip() and not re.match(r"\W*(same|worse|no )", prediction, re.I):
        return Finding("interesting", "contradiction", f"worse by {-gain:.4g}, against its prediction")
    return Finding("discard", "no_gain", f"worse by {-gain:.4g}")


def case_interval(name: str, before: Score, after: Score, minimize: bool) -> Json:
    gain, low, high = cases.paired(before.cases[name], after.cases.get(name, []), minimize)
    return {"gain": gain, "low": low, "high": high, "cases": len(before.cases[name])}


def case_veto(interval: Json, bar: float) -> Finding | None:
    if interval["low"] > 0 and interval["low"] >= bar:
        return None
    bounds = f"{interval['low']:+.4g} to {interval['high']:+.4g}"
    return Finding("inconclusive", "noise", f"over {interval['cases']} cases the gain is {bounds} (95%)")


def may_be_coarse(goal: Goal, value: float) -> bool:
    """Whether equal readings could be luck: a timing, a rate or memory by name, or any number like 0.05."""
    rounded = goal.minimize and not value.is_integer() and float(f"{value:.3g}") == value
    return rounded or bool(_TIMING.search(goal.name) or re.search(r"rss|mem|[fqr]ps|ops", goal.name, re.I))


def too_good(goal: Goal, before: float, after: float) -> Finding | None:
    """A timing that improves twentyfold has more often stopped doing the work than found a better way."""
    slow, fast = (before, after) if goal.minimize else (after, before)
    if (goal.noisy or _TIMING.search(goal.name)) and fast >= 0 and slow > 20 * fast:
        return Finding("held", "review", "over 20 times better, with no holdout to confirm it", 3)
    return None


def ceiling(kind: str, score: Score) -> str:
    """Why nothing is left to gain, or "". Docstrings alone are not worth a night's budget."""
    if kind == "composite":
        rest = [value for name, value in score.gates.items() if name != "docs"]
        full = min(rest, default=1.0) >= 1 if score.gates else score.composite == 1
        return "every test and check passes" if full and not score.failing else ""
    return f"{kind} is at {score.value:g}" if score.value == _BEST_POSSIBLE.get(kind) else ""
