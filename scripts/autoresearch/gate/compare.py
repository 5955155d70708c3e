"""The paired test of a candidate against the incumbent, on fresh readings of both."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import replace

from autoresearch.gate.bench import Bench, merged
from autoresearch.records import Goal, Reading, Score
from autoresearch.rules import noise


def cap(bench: Bench) -> int:
    assert bench.baseline is not None
    return noise.pair_cap(bench.baseline.seconds, bench.config.max_pairs, bench.config.max_measure_s)


def sequential(pairs: Iterable[tuple[float, float]], goal: Goal, most: int, min_gain: float) -> noise.Decision:
    seen: list[tuple[float, float]] = []
    for pair in pairs:
        seen.append(pair)
        decision = noise.decide(seen, goal, most, min_gain)
        if decision.verdict != "more":
            break
    return decision


def paired(bench: Bench, incumbent: str, min_gain: float) -> tuple[noise.Decision, list[Reading]]:
    """The decision, and the candidate's readings."""
    assert bench.baseline is not None
    readings: list[Reading] = []

    def values() -> Iterable[tuple[float, float]]:
        for old, new in bench.pairs(incumbent):
            readings.append(new)
            yield old.value, new.value

    with bench.judge.turns.alone():
        return sequential(values(), bench.baseline.goal, cap(bench), min_gain), readings


def typical(score: Score, readings: Sequence[Reading]) -> Score:
    """The score with the median of the readings: never the luckiest."""
    shared = set.intersection(*(set(reading.metrics) for reading in readings))
    metrics = {name: statistics.median(reading.metrics[name] for reading in readings) for name in sorted(shared)}
    value = statistics.median(reading.value for reading in readings)
    middle = min(readings, key=lambda reading: abs(reading.value - value))
    return merged(score, replace(middle, value=value, metrics=metrics))
