"""What the reader of a benchmark tool returns."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    """One figure of one benchmark. A benchmark that was repeated has several."""

    benchmark: str
    value: float | None  # None if the tool printed something else in its place
    unit: str
