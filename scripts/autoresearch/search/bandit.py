"""UCB1, which picks among options ("arms") by how they have paid and how little they were tried."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from typing import NamedTuple


class Arm(NamedTuple):
    pulls: int = 0
    reward: float = 0  # in all


def choose(arms: Mapping[str, Arm], chance: random.Random) -> str:
    """Untried arms go first, in order. Chance only breaks later ties."""
    for name, arm in arms.items():
        if not arm.pulls:
            return name
    all_pulls = sum(arm.pulls for arm in arms.values())
    bounds = {name: _upper_bound(arm, all_pulls) for name, arm in arms.items()}
    highest = max(bounds.values())
    return chance.choice([name for name, bound in bounds.items() if bound == highest])


def _upper_bound(arm: Arm, all_pulls: int) -> float:
    mean = arm.reward / arm.pulls
    return mean + math.sqrt(2 * math.log(all_pulls) / arm.pulls)
