"""Per-case results: their check, the seeded bootstrap, and the slices where a score is worst."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.records import Case

RESAMPLES = 1000
SEED = 0
SLICE_CASES = 5
MAX_CASES = 10_000
MAX_LABELS = 8
MAX_TEXT = 200
LARGEST = 1e100  # sums and differences of smaller numbers cannot overflow


@dataclass(frozen=True)
class Slice:
    label: str  # "organ=liver"
    count: int
    mean: float
    low: float
    high: float


def validate(raw: Iterable[Any]) -> list[Case]:
    """Cases as a program gave them, checked and in one shape."""
    found: dict[str, Case] = {}
    for number, item in enumerate(raw, 1):
        if number > MAX_CASES:
            raise Unreadable(f"more than {MAX_CASES:,} cases; report a fixed sample, or one case per group")
        case = _case(item, number)
        if found.setdefault(case["id"], case) is not case:
            raise Unreadable(f"case {number} repeats the id of an earlier case; each case needs its own")
    if not found:
        raise Unreadable("there are no cases")
    return list(found.values())


def mean(cases: Sequence[Case]) -> float:
    return math.fsum(case["score"] for case in cases) / len(cases)


def interval(cases: Sequence[Case]) -> tuple[float, float, float]:
    """The mean score and its 95% interval."""
    return _bootstrap(tuple(sorted(case["score"] for case in cases)))


def paired(before: Sequence[Case], after: Sequence[Case], minimize: bool) -> tuple[float, float, float]:
    """The mean gain per case and its 95% interval. Positive is better."""
    old, new = ({case["id"]: case["score"] for case in side} for side in (before, after))
    if old.keys() != new.keys():
        lost, added = len(old.keys() - new.keys()), len(new.keys() - old.keys())
        raise Unreadable(f"the cases are not the incumbent's: {lost} missing, {added} new")
    return _bootstrap(tuple(sorted(old[key] - new[key] if minimize else new[key] - old[key] for key in old)))


def slices(cases: Sequence[Case], minimize: bool, most: int | None = None) -> list[Slice]:
    """The slices that are large enough to judge, worst mean first. `most` spares the bootstrap of the others."""
    groups: dict[str, list[Case]] = {}
    for case in cases:
        for key, value in case["slices"].items():
            groups.setdefault(f"{key}={value}", []).append(case)
    ranked = sorted(
        (-mean(group) if minimize else mean(group), label)
        for label, group in groups.items()
        if len(group) >= SLICE_CASES
    )
    return [Slice(label, len(groups[label]), *interval(groups[label])) for _, label in ranked[:most]]


def _case(item: Any, number: int) -> Case:
    """Messages give a case's position and never its content, which may be a holdout's."""
    if not isinstance(item, dict) or not _is_label(item.get("id")):
        raise Unreadable(f'case {number} must be an object with an "id" of 1 to {MAX_TEXT} characters')
    score, labels = item.get("score"), item.get("slices") or {}
    if not isinstance(score, (int, float)) or not abs(score) < LARGEST:
        raise Unreadable(f'case {number} has no finite number as its "score"')
    if not isinstance(labels, dict) or len(labels) > MAX_LABELS or not all(map(_is_label, [*labels, *labels.values()])):
        raise Unreadable(f'case {number}: "slices" must be an object of up to {MAX_LABELS} short names and values')
    return {"id": str(item["id"]), "score": float(score), "slices": {str(k): str(v) for k, v in labels.items()}}


def _is_label(value: Any) -> bool:
    return isinstance(value, (str, int, float)) and 0 < len(str(value)) <= MAX_TEXT


@lru_cache(maxsize=64)
def _bootstrap(scores: tuple[float, ...]) -> tuple[float, float, float]:
    """Percentile bootstrap. The scores come sorted, so the order that cases were printed in changes nothing."""
    if not scores:
        raise Unreadable("there are no cases")
    if scores[0] == scores[-1]:
        return scores[0], scores[0], scores[0]
    draw, count = random.Random(SEED).choices, len(scores)
    totals = sorted(math.fsum(draw(scores, k=count)) for _ in range(RESAMPLES))
    outside = RESAMPLES // 40
    return math.fsum(scores) / count, totals[outside - 1] / count, totals[-outside] / count
