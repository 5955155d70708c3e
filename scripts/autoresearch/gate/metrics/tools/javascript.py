"""The tables of `vitest bench` and of tinybench."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_VITEST_HEADER = re.compile(r" +name +hz +min +max +mean\b")
_VITEST_GROUP = re.compile(r" *[✓❯] (?P<group>.+?)(?: \(\d+\))?(?: \d+m?s)? *$")  # ✓ a.bench.js > text 356ms
_VITEST_ROW = re.compile(
    r"""
    [ ]+ ·[ ] (?P<name>.+?) [ ]{2,}         # · sort 1000 items
    (?P<hz>[\d,]+\.\d+)                     # 2,460.41
    (?: [ ]+ [\d,]+\.\d+ ){3}               # the times, which have too few digits for quick code
    """,
    re.VERBOSE,
)
# The headings under which its versions give a time, the steadiest first.
_TINYBENCH_TIMES = (
    "latency med (ns)",
    "latency median (ns)",
    "latency avg (ns)",
    "latency average (ns)",
    "average time (ns)",
)


def vitest(printed: Printed) -> Iterator[Result]:
    prefix = ""
    in_table = False
    for line in printed.lines("stdout", if_any_has=" hz "):
        if heading := _VITEST_GROUP.match(line):
            prefix = f"{heading['group']} > "
        elif _VITEST_HEADER.match(line):
            in_table = True
        elif in_table and (row := _VITEST_ROW.match(line)):
            yield Result(prefix + row["name"], number(row["hz"]), "ops/s")


def tinybench(printed: Printed) -> Iterator[Result]:
    """What `console.table(bench.table())` prints."""
    headings: list[str] = []
    for line in printed.lines("stdout", if_any_has="(index)"):
        cells = [cell.strip().strip("'\"") for cell in line.split("│")]
        if "(index)" in cells:
            headings = [cell.lower() for cell in cells]
        elif len(cells) == len(headings) and "task name" in headings:
            row = dict(zip(headings, cells))
            times = [row[heading] for heading in _TINYBENCH_TIMES if heading in row]
            if times:
                figure = times[0].partition(" ")[0]  # 260.00 ± 10.00
                yield Result(row["task name"], number(figure), "ns")
