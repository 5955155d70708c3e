"""Numbers as programs print them."""

from __future__ import annotations

import math
import re

LARGEST = 1e100  # sums and differences of smaller numbers cannot overflow

NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
"""A part for regular expressions. It matches 12, -1.5, .5 and 3e-4."""


def plain_number(text: str) -> float | None:
    """The value of a text that is one finite number and nothing else."""
    if re.fullmatch(NUMBER, text) and math.isfinite(float(text)):
        return float(text)
    return None
