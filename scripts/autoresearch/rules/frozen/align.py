"""Line up the parts of a file before and after a change."""

from __future__ import annotations

import re
from collections.abc import Iterable

# The name of a table of test cases. A row added to one is a new test; a row added to `expected` is not.
TABLE = re.compile(r"\w*(tests|cases|table|test_list)", re.IGNORECASE)


def is_subsequence(old: Iterable[object], new: Iterable[object]) -> bool:
    """Whether `new` is `old` with nothing but insertions."""
    rest = iter(new)
    return all(part in rest for part in old)
