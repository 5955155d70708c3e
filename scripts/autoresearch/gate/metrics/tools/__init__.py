"""Readers of the reports of benchmark tools."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools import go, google, javascript, jmh, json_reports, python, rust, shell
from autoresearch.gate.metrics.tools.result import Result

JSON = "a JSON report"
GO = "go test"
WHOLE_COMMAND = "time"  # the reader of what `time` says of the whole command

# Each reader gives nothing if its tool did not run. The first that gives anything is the one that is read.
# The journal stores these names.
READERS: dict[str, Callable[[Printed], Iterable[Result]]] = {
    JSON: json_reports.read,
    GO: go.read,
    "criterion": rust.criterion,
    "cargo bench": rust.cargo_bench,
    "Google Benchmark": google.read,
    "JMH": jmh.read,
    "vitest": javascript.vitest,
    "tinybench": javascript.tinybench,
    "pytest-benchmark": python.pytest_benchmark,
    "pyperf": python.pyperf,
    "timeit": python.timeit,
    "hyperfine": shell.hyperfine,
    WHOLE_COMMAND: shell.time,
}
