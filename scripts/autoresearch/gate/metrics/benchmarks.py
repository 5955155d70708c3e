"""The report of a benchmark tool. The metric is the geometric mean of the benchmarks' medians."""

from __future__ import annotations

import math
import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics.form import Form, Found
from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools import READERS
from autoresearch.gate.metrics.tools.result import Result
from autoresearch.records import Case
from autoresearch.rules.numerals import LARGEST

MAX_RESULTS = 100_000
TIMES = ("seconds", "ns/op")
SUMMED = ("B/op", "allocs/op")  # often 0, where a geometric mean says nothing


class _Figure(NamedTuple):
    """One thing that is reported of one benchmark."""

    benchmark: str
    unit: str

    @property
    def metric_name(self) -> str:
        return self.benchmark if self.unit in TIMES else f"{self.benchmark} {self.unit}"


_Samples = dict[_Figure, list[float]]  # one value for each time that it was reported


@dataclass(frozen=True)
class BenchmarksForm(Form):
    """A benchmark that was added since the baseline earns nothing."""

    kind = "benchmarks"

    unit: str
    counts: dict[str, int]  # benchmark -> how many results it had

    def read(self, printed: Printed, cases: list[Case]) -> Found:
        samples = _collect(printed)
        medians = []
        for name, expected in self.counts.items():
            values = samples.get(_Figure(name, self.unit), [])
            if len(values) != expected:
                raise Unreadable(f"benchmark {name[:80]} has {len(values)} results, but had {expected} at the baseline")
            medians.append(statistics.median(values))
        metrics = {figure.metric_name: statistics.median(values) for figure, values in samples.items()}
        return Found(self._combine(medians), metrics)

    def _combine(self, medians: list[float]) -> float:
        if len(medians) == 1 or self.unit in SUMMED:
            return math.fsum(medians)
        if 0 in medians:
            raise Unreadable("a benchmark measured 0, which would hide all the others; give it more work")
        return statistics.geometric_mean(medians)

    def to_fields(self) -> list[str]:
        return [self.unit, *(f"{count} {name}" for name, count in self.counts.items())]

    @classmethod
    def from_fields(cls, fields: list[str]) -> BenchmarksForm:
        unit, *entries = fields
        counts = {}
        for entry in entries:
            count, _, name = entry.partition(" ")
            counts[name] = int(count)
        return cls(unit, counts)


def find(printed: Printed, name: str) -> BenchmarksForm | None:
    """`name` may pick a unit or a benchmark. If it picks neither, it is only a label."""
    samples = _collect(printed)
    if not samples:
        return None
    units = {figure.unit for figure in samples}
    unit = name if name in units else next(unit for unit in TIMES if unit in units)
    every = sorted(figure.benchmark for figure in samples if figure.unit == unit)
    chosen = [benchmark for benchmark in every if _is_called(benchmark, name)] or every
    return BenchmarksForm(unit, {benchmark: len(samples[_Figure(benchmark, unit)]) for benchmark in chosen})


def _is_called(benchmark: str, name: str) -> bool:
    """`test_sort` names `test_a.py::test_sort`, and `BenchmarkJoin` names `text.BenchmarkJoin-8`."""
    return bool(name and re.search(rf"(^|::|\.){re.escape(name)}(-\d+)?$", benchmark))


def _collect(printed: Printed) -> _Samples:
    """All that the run reported, which is nothing if it ran no known tool."""
    for read in READERS.values():
        if samples := _group(read(printed)):
            return samples
    return {}


def _group(results: Iterable[Result]) -> _Samples:
    samples: _Samples = {}
    for count, result in enumerate(results):
        if count == MAX_RESULTS:
            raise Unreadable(f"more than {MAX_RESULTS:,} benchmark results; run fewer")
        if result.value is None or not 0 <= result.value < LARGEST:
            raise Unreadable(f"benchmark {result.benchmark[:80]} has no finite result")
        samples.setdefault(_Figure(result.benchmark, result.unit), []).append(result.value)
    return samples
