"""The tools that time a whole command: hyperfine and `time`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_HYPERFINE_NAME = re.compile(r"Benchmark #?\d+: (?P<command>.+)")
_HYPERFINE_TIME = re.compile(r" +Time \((?:mean ± σ|abs ≡)\): +(?P<value>\S+) (?P<unit>\w+)")

_CLOCK = r"\d[\d:m.,]*"  # 0.25, 1:02.50, 1m2.500
_TIME_LAYOUTS = (
    # bash, and `time -p`
    rf"\nreal\s+(?P<real>{_CLOCK})s?\nuser\s+(?P<user>{_CLOCK})s?\nsys\s+(?P<sys>{_CLOCK})",
    # GNU: 0.00user 0.00system 0:00.25elapsed
    rf"(?<![\d.])(?P<user>{_CLOCK})user (?P<sys>{_CLOCK})system (?P<real>{_CLOCK})elapsed",
    # GNU, with -v
    rf"User time \(seconds\): (?P<user>{_CLOCK})\n.*: (?P<sys>{_CLOCK})\n.*\n\s*Elapsed .*: (?P<real>{_CLOCK})",
    # macOS and the BSDs: 0.25 real 0.00 user 0.00 sys
    rf" (?P<real>{_CLOCK}) real +(?P<user>{_CLOCK}) user +(?P<sys>{_CLOCK}) sys",
    # zsh: sleep 0.25  0.00s user 0.00s system 0% cpu 0.252 total
    rf" (?P<user>{_CLOCK})s user (?P<sys>{_CLOCK})s system \d+% cpu (?P<real>{_CLOCK}) total",
)


def hyperfine(printed: Printed) -> Iterator[Result]:
    command = ""
    for line in printed.lines("stdout", if_any_has="  Time ("):
        if match := _HYPERFINE_NAME.match(line):
            command = match["command"]
        elif match := _HYPERFINE_TIME.match(line):
            yield Result(command, number(match["value"]), match["unit"])


def time(printed: Printed) -> Iterator[Result]:
    """The times of several commands are added up."""
    tail = printed.tail("stderr") + printed.tail("stdout")
    reports = [report for layout in _TIME_LAYOUTS for report in re.finditer(layout, tail)]
    if not reports:
        return
    for name in ("real", "user", "sys"):
        total = sum(_seconds(report[name]) for report in reports)
        yield Result(name, total, "s", is_extra=name != "real")


def _seconds(clock: str) -> float:
    seconds = 0.0
    for part in re.split("[:m]", clock):
        seconds = seconds * 60 + number(part.replace(",", "."))
    return seconds
