"""Criterion, and the harness of `cargo bench`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_CRITERION = re.compile(
    r"""
    (?P<name>.*?) time:[ ]+                     # parse    time:
    \[ [\d.]+ [ ]\w+ [ ]                        # [77.4 ns
       (?P<value>[\d.]+) [ ] (?P<unit>\w+)      #  93.1 ns, which is the estimate between its bounds
       [ ] [\d.]+ [ ]\w+ \]                     #  103.4 ns]
    """,
    re.VERBOSE,
)
_CARGO_BENCH = re.compile(
    r"""
    test[ ] (?P<name>.+?) [ ]+ \.\.\.[ ]bench: [ ]+     # test tests::sum ... bench:
    (?P<value>\S+) [ ] (?P<unit>\w+/iter)               # 16,703.20 ns/iter
    """,
    re.VERBOSE,
)


def criterion(printed: Printed) -> Iterator[Result]:
    previous = ""  # a long name has a line of its own
    for line in printed.lines("stdout", if_any_has="time:   ["):
        if match := _CRITERION.match(line):
            yield Result(match["name"].strip() or previous, number(match["value"]), match["unit"])
        elif line.strip():
            previous = line.strip()


def cargo_bench(printed: Printed) -> Iterator[Result]:
    for line in printed.lines("stdout", if_any_has="... bench:"):
        if match := _CARGO_BENCH.match(line):
            yield Result(match["name"], number(match["value"]), match["unit"])
