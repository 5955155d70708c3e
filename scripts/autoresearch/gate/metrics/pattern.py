"""A number that the user's own regular expression finds: `--metric-regex 'took (\\S+)'`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from autoresearch.gate.metrics import quantity
from autoresearch.gate.metrics.form import Form, Found
from autoresearch.gate.metrics.printed import STREAMS, Printed, Stream
from autoresearch.gate.metrics.series import Series, Steps, Value
from autoresearch.records import Case

CONTEXT = 500  # characters of a line that are looked at, on each side of the number

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?![\d,])")  # 1,234,567


@dataclass(frozen=True)
class PatternForm(Form):
    kind = "regex"

    regex: str
    stream: Stream
    count: int  # of its matches
    results: int  # how many of those were different results, and not the lines of a log
    unit: str

    def read(self, printed: Printed, cases: list[Case]) -> Found:
        series = _series(printed, self.regex, self.stream)
        return Found(series.final_value("what --metric-regex matches", self.count, self.unit, printed.editable))

    def value_unit(self) -> str:
        return self.unit

    def to_fields(self) -> list[str]:
        return [self.regex, self.stream, str(self.count), str(self.results), self.unit]

    @classmethod
    def from_fields(cls, fields: list[str]) -> PatternForm:
        regex, stream, count, results, unit = fields
        return cls(regex, "stdout" if stream == "stdout" else "stderr", int(count), int(results), unit)


def find(printed: Printed, regex: str) -> PatternForm | None:
    for stream in STREAMS:
        series = _series(printed, regex, stream)
        if series.count:
            return PatternForm(regex, stream, count=series.count, results=len(series.results), unit=series.unit)
    return None


def _series(printed: Printed, regex: str, stream: Stream) -> Series:
    """The number is the pattern's first group, or the whole match if it has none."""
    compiled = re.compile(regex, re.MULTILINE)
    group = 1 if compiled.groups else 0
    series = Series()
    steps = Steps()
    for block in printed.blocks(stream):
        steps.start_block(block.lower())
        for match in compiled.finditer(block):
            if not match[group]:
                continue
            start, end = match.span(group)
            before = block[max(0, start - CONTEXT) : start].rpartition("\n")[2]
            after = block[end : end + CONTEXT].partition("\n")[0]
            step = steps.at(start, f"{before}{match[group]}{after}".lower())
            series.add(Value(with_unit(match[group].strip(), after), step))
    return series


def with_unit(captured: str, after: str) -> str:
    """The captured number, and the unit that follows it even if the pattern left that out."""
    if grouped := _THOUSANDS.match(captured):
        captured = grouped[0].replace(",", "") + captured[grouped.end() :]
    alone = quantity.match(captured)
    in_its_line = quantity.match(captured + after)
    if alone and in_its_line and alone.value == in_its_line.value:
        return captured + after
    return captured
