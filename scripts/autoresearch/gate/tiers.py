"""From gates to tiers to the composite."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from autoresearch.lab.config import GATE_WEIGHTS
from autoresearch.records import Json


@dataclass(frozen=True)
class Scored:
    name: str
    tier: int
    weight: float
    score: float


def summary(gates: Sequence[Scored], tier_weights: Mapping[str, float]) -> Json:
    """A tier with no gate is absent, and so its weight is spread over the others."""
    tiers = [_mean((gate.score, gate.weight) for gate in gates if gate.tier == n) for n in range(1, 5)]
    composite = _mean((score, tier_weights[key]) for key, score in zip(GATE_WEIGHTS, tiers) if score is not None)
    return {
        "composite": composite or 0.0,
        "per_gate": {gate.name: gate.score for gate in gates},
        "gates_at_1": sum(gate.score >= 1 for gate in gates),
        "gates_total": len(gates),
        **{f"tier{n}_normalized": score for n, score in enumerate(tiers, 1)},
    }


def _mean(weighted: Iterable[tuple[float, float]]) -> float | None:
    pairs = list(weighted)
    total = math.fsum(weight for _, weight in pairs)
    return math.fsum(score * weight for score, weight in pairs) / total if total else None
