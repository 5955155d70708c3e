"""A number that follows its name: `METRIC loss=0.4`, `loss: 0.4`, `epoch 3 loss 0.4` in a log, or a table's row."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import quantity, units
from autoresearch.gate.metrics.form import Form, Found
from autoresearch.gate.metrics.printed import STREAMS, Printed, Stream
from autoresearch.gate.metrics.series import MAX_RESULTS, Series, Steps, Value
from autoresearch.records import Case
from autoresearch.rules.metric_names import is_timing

# How a line opens. Any other opening is the first word of a log line.
DECLARED = "METRIC"
OWN_LINE = "^"

MAX_SERIES = 100
CONTEXT = 500  # characters of a line that are looked at, on each side of the name

_WORD = re.compile(r"[a-z_]{1,40}")
_FIGURE = re.compile(rf"""["']?{quantity.FIGURE}""")


class Place(NamedTuple):
    """Where a name was printed."""

    stream: Stream
    opening: str

    @property
    def is_deliberate(self) -> bool:
        """Whether the line is there to give this number, unlike a line of a log."""
        return self.opening in (DECLARED, OWN_LINE)


@dataclass(frozen=True)
class LineForm(Form):
    kind = "line"

    name: str
    place: Place
    count: int  # of the lines that gave it in that place
    unit: str | None  # None where the first release stored no unit, as it knew few
    results: int = 1  # how many different results had this name, such as the times of two benchmarks

    def read(self, printed: Printed, cases: list[Case]) -> Found:
        in_place = Series()
        anywhere = Series()
        has_rivals = self.results > 1
        for place, value in _mentions(printed, self.name, self.place.stream):
            if place == self.place:
                in_place.add(value)
            if has_rivals and (place == self.place or not self.place.is_deliberate):
                anywhere.add(value)
        unit = in_place.unit if self.unit is None else self.unit
        final = in_place.final_value(self.name, self.count, unit, printed.editable)
        return Found(final, self._each_result(anywhere, unit))

    def has_number(self, printed: Printed) -> bool:
        """A tool's line can start with the name and give no plain number: `time: [1 ms 2 ms 3 ms]`."""
        try:
            self.read(printed, [])
        except Unreadable:
            return False
        return True

    def _each_result(self, series: Series, unit: str) -> dict[str, float]:
        if series.count != self.results:
            return {}
        found = {}
        for part, text in zip(self.parts(), series.results):
            result = quantity.match(text)
            if result and (value := result.in_unit(unit)) is not None:
                found[part] = value
        return found

    def label(self) -> str:
        return self.name

    def value_unit(self) -> str:
        return self.unit or ""

    def parts(self) -> list[str]:
        """Several timings are benchmarks. Other results may well pull against each other, as two losses do."""
        unit = self.value_unit()
        are_timings = is_timing(self.name) or units.is_duration(unit) or units.is_rate(unit)
        if not are_timings or not 1 < self.results < MAX_RESULTS:
            return []
        return [f"{self.name} #{number}" for number in range(1, self.results + 1)]

    def to_fields(self) -> list[str]:
        return [self.name, self.place.stream, self.place.opening, str(self.count), self.value_unit(), str(self.results)]

    @classmethod
    def from_fields(cls, fields: list[str]) -> LineForm:
        name, stream, opening, count, unit, *results = fields
        place = Place("stdout" if stream == "stdout" else "stderr", opening)
        if not results:  # the first release wrote it
            return cls(name, place, count=int(count), unit=unit or None)
        return cls(name, place, count=int(count), unit=unit, results=int(results[0]))


def find(printed: Printed, name: str) -> LineForm | None:
    """The most deliberate way in which the name was printed. Among log lines the latest wins, on stdout if any is."""
    by_place: dict[Place, Series] = {}  # the latest last
    by_stream = {stream: Series() for stream in STREAMS}
    for stream in STREAMS:
        for place, value in _mentions(printed, name, stream):
            by_stream[stream].add(value)
            by_place[place] = by_place.pop(place) if place in by_place else Series()
            by_place[place].add(value)
            if len(by_place) > MAX_SERIES:
                oldest_log = next(place for place in by_place if not place.is_deliberate)
                del by_place[oldest_log]
    if not by_place:
        return None
    declared = [place for place in by_place if place.opening == DECLARED]
    on_own_line = [place for place in by_place if place.opening == OWN_LINE]
    latest_first = list(reversed(by_place))
    on_stdout = [place for place in latest_first if place.stream == "stdout"]
    place = (declared or on_own_line or on_stdout or latest_first)[0]
    chosen = by_place[place]
    rivals = chosen if place.is_deliberate else by_stream[place.stream]
    # One closing line after a log, such as "best loss: 0.3", is no rival of the log's last line.
    closes_a_log = chosen.count == 1 and rivals.count > len(rivals.results) and rivals.last.step is not None
    results = 1 if closes_a_log else len(rivals.results)
    return LineForm(name, place, count=chosen.count, unit=chosen.unit, results=results)


def _mentions(printed: Printed, name: str, stream: Stream) -> Iterator[tuple[Place, Value]]:
    """Each time that the name was given a value. Letter case is ignored."""
    name = name.lower()
    pattern = re.compile(
        rf"""
        {re.escape(name)}
        (?<! [\w./@-] .{{{len(name)}}} )            # not the end of a longer name; a search is faster with this second
        (?: (?P<sign>["']?[ \t]*[:=]) [ \t]*        # loss: 0.4, or 'loss': '0.4'
          | [ \t]* [|│┃] [ \t]*                     # │ loss │ 0.4 │
          | [ \t]+                                  # loss 0.4
        )
        """,
        re.VERBOSE,
    )
    steps = Steps()
    for block in printed.blocks(stream):
        text = block.lower()
        as_printed = block if len(block) == len(text) else text  # a unit's case matters, but "İ" lowers to two letters
        steps.start_block(text)
        for match in pattern.finditer(text):
            before = text[max(0, match.start() - CONTEXT) : match.start()].rpartition("\n")[2].strip()
            after = as_printed[match.end() : match.end() + CONTEXT].partition("\n")[0]
            place = Place(stream, _opening(before))
            # On a deliberate line even "loss: failed" counts, so that it is reported and not passed over.
            has_value = _FIGURE.match(after) or (match["sign"] and place.is_deliberate)
            if has_value and not before.startswith("case {"):
                yield place, Value(after, steps.at(match.start(), f"{before} {after.lower()}"))


def _opening(before: str) -> str:
    if not before:
        return OWN_LINE
    if before == DECLARED.lower():
        return DECLARED
    word = _WORD.search(before)
    return word[0] if word else ""
