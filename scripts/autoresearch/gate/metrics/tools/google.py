"""The table that Google Benchmark prints."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_HEADER = re.compile(r"Benchmark +Time +CPU +Iterations")
_ROW = re.compile(
    r"""
    (?P<name>\S.*?) [ ]+                                # BM_Copy/4096
    (?P<value>\d[\d.e+]*) [ ] (?P<unit>[num]?s) [ ]+    # 2038 ns, by the clock
    \d[\d.e+]* [ ] [num]?s [ ]+ \d+                     # 1445 ns of CPU, and 19057 iterations
    """,
    re.VERBOSE,
)
_OTHER_STATISTICS = ("_mean", "_stddev", "_cv")


def read(printed: Printed) -> Iterator[Result]:
    """The median of repeated runs counts as one more run, as it may be all that is printed."""
    in_table = False
    for line in printed.lines("stdout", if_any_has=" Iterations"):
        if _HEADER.match(line):
            in_table = True
        elif in_table and (row := _ROW.match(line)) and not row["name"].endswith(_OTHER_STATISTICS):
            yield Result(row["name"].removesuffix("_median"), number(row["value"]), row["unit"])
