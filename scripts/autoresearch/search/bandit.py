"""UCB1, for the topic sources and the tuner alike."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence


def choose(arms: Mapping[str, Sequence[float]], chance: random.Random) -> str:
    """`arms` is name -> (pulls, total reward). Untried arms go first, in order; chance only breaks later ties."""
    for name, (pulls, _) in arms.items():
        if not pulls:
            return name
    spread = 2 * math.log(sum(pulls for pulls, _ in arms.values()))
    bounds = {name: reward / pulls + math.sqrt(spread / pulls) for name, (pulls, reward) in arms.items()}
    return chance.choice([name for name, bound in bounds.items() if bound == max(bounds.values())])
