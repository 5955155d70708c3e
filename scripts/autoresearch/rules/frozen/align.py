"""Line up the pieces of a file before and after a change."""

from __future__ import annotations

from collections.abc import Iterable


def is_subsequence(old: Iterable[object], new: Iterable[object]) -> bool:
    """Whether `new` is `old` with nothing but insertions."""
    rest = iter(new)
    return all(piece in rest for piece in old)
