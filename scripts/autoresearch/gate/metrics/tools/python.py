"""What pytest-benchmark, pyperf and `python -m timeit` print."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_PYTEST_HEADER = re.compile(r"Name \(time in (?P<unit>\w+)\) +(?P<columns>.+)")
_RATIO_TO_BEST = re.compile(r" \((?:>?[\d.]+|inf)\)")  # 1,676.52 (99.60)
_PYPERF = re.compile(
    r"""
    (?: (?P<name>.+?) :[ ] )?                       # sort:
    (?: Mean[ ]\+-[ ]std[ ]dev | Median[ ]\+-[ ]MAD ) :[ ]
    (?P<value>\S+) [ ] (?P<unit>\w+) [ ]\+-         # 56.0 us +- 38.5 us
    """,
    re.VERBOSE,
)
_TIMEIT = re.compile(r"\d+ loops?, best of \d+: (?P<value>\S+) (?P<unit>\w+) per loop")


def pytest_benchmark(printed: Printed) -> Iterator[Result]:
    """Each group of tests has a table, in a unit of its own. The user may choose the columns."""
    header = None
    for line in printed.lines("stdout", if_any_has="Name (time in "):
        if match := _PYTEST_HEADER.match(line):
            header = match
        elif not line.strip():
            header = None
        elif header and not line.startswith("---"):
            columns = re.split(r" {2,}", header["columns"].strip())
            name, *cells = _RATIO_TO_BEST.sub("", line).rsplit(maxsplit=len(columns))
            row = dict(zip(columns, cells))
            if figure := row.get("Median") or row.get("Mean") or row.get("Min"):
                yield Result(name, number(figure), header["unit"])


def pyperf(printed: Printed) -> Iterator[Result]:
    for line in printed.lines("stdout", if_any_has=" +- "):
        if match := _PYPERF.match(line):
            yield Result(match["name"] or "timeit", number(match["value"]), match["unit"])


def timeit(printed: Printed) -> Iterator[Result]:
    """Its results have no names, so those after the first are numbered."""
    matches = filter(None, map(_TIMEIT.match, printed.lines("stdout", if_any_has=" per loop")))
    for position, match in enumerate(matches, 1):
        name = "timeit" if position == 1 else f"timeit #{position}"
        yield Result(name, number(match["value"]), match["unit"])
