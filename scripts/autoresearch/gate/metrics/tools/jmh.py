"""The closing table of JMH, the benchmark harness of Java."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_HEADER = re.compile(r"Benchmark +(?:\(\w+\) +)*Mode +Cnt +Score +Error +Units")
_ROW = re.compile(
    r"""
    (?P<name>\S+) [ ]+ (?P<parameters>.*?)      # Text.repeat   1000
    (?<=[ ]) (?P<mode>thrpt|avgt|sample|ss) [ ]+
    (?:\d+[ ]+)?                                # the number of runs, if it is more than one
    (?P<score> \d+[.,]\d+ | ≈[ ]\S+ ) [ ]+      # 120.500, or 120,500 in many countries, or ≈ 10⁻⁴
    (?: \S [ ]+ \S+ [ ]+ )?                     # ± 1.100
    (?P<unit>\S+) [ ]* $                        # ns/op
    """,
    re.VERBOSE,
)
_BUILD_TOOL_PREFIX = re.compile(r"^\[info\] ", re.IGNORECASE)


def read(printed: Printed) -> Iterator[Result]:
    in_table = False
    for prefixed in printed.lines("stdout", if_any_has="Mode  "):
        line = _BUILD_TOOL_PREFIX.sub("", prefixed)
        if _HEADER.match(line):
            in_table = True
        elif in_table and (row := _ROW.match(line)):
            yield from _results(row)


def _results(row: re.Match[str]) -> Iterator[Result]:
    """A row such as `Text.repeat:gc.count` is a profiler's or a percentile. Of those only the allocation is read."""
    method, _, detail = row["name"].partition(":")
    parameters = [value for value in row["parameters"].split() if value != "N/A"]
    name = "/".join([method, *parameters])
    score = number(row["score"].replace(",", "."))
    if not detail:
        yield Result(name, score, row["unit"])
    elif detail.endswith("gc.alloc.rate.norm"):
        is_next_to_nothing = row["score"].startswith("≈")
        yield Result(name, 0.0 if is_next_to_nothing else score, row["unit"])
