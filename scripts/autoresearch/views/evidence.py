"""The part of the view model that opens a score up: tiers, gates, metrics and slices."""

from __future__ import annotations

from collections.abc import Sequence

from autoresearch.lab.state import State
from autoresearch.records import Goal, Json, Score
from autoresearch.rules import cases

_TIERS = {"t1": "build and test", "t2": "behaviour", "t3": "pipeline", "t4": "documentation"}


def side_by_side(goal: Goal, scores: Sequence[Score]) -> list[tuple[str, list[float | None]]]:
    """Each figure that any of the scores has, with its value in all of them."""
    figures = [_figures(goal, score) for score in scores]
    names = dict.fromkeys(name for one in figures for name, value in one.items() if value is not None)
    return [(name, [one.get(name) for one in figures]) for name in names]


def worst_slices(state: State) -> list[Json]:
    """The incumbent's: gate, label, count, mean, low, high."""
    found: list[Json] = []
    for gate, results in state.current.score.cases.items():
        minimize = gate == "goal" and state.baseline.goal.minimize
        found += ({"gate": gate, **vars(one)} for one in cases.slices(results, minimize, most=3))
    return found


def _figures(goal: Goal, score: Score) -> dict[str, float | None]:
    return {
        "composite": score.composite,
        **({} if goal.name == "composite" else {f"goal: {goal.name}": score.value}),
        **{f"tier {key[1:]}: {name}": score.tiers.get(key) for key, name in _TIERS.items()},
        **{f"gate: {name}": value for name, value in score.gates.items()},
        **{f"metric: {name}": value for name, value in score.metrics.items() if name != goal.name},
    }
