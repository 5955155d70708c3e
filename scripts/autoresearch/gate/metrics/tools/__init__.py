"""Readers of the reports of benchmark tools."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools import go, json_reports
from autoresearch.gate.metrics.tools.result import Result

# Each reader gives nothing if its tool did not run. The first that gives anything is the one that is read.
READERS: dict[str, Callable[[Printed], Iterable[Result]]] = {
    "json": json_reports.read,
    "go": go.read,
}
