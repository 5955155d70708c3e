"""A number that follows its name: `METRIC loss=0.4`, `loss: 0.4`, or `epoch 3 loss 0.4` in a log."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import quantity
from autoresearch.gate.metrics.form import Form, Found, check_count
from autoresearch.gate.metrics.printed import STREAMS, Printed, Stream
from autoresearch.records import Case

# How a line opens. Any other opening is the first word of a log line.
DECLARED = "METRIC"
OWN_LINE = "^"

MAX_SERIES = 100
CONTEXT = 500  # characters of a line that are looked at, on each side of the name

_STEP = re.compile(r"\b(?:epoch|step|iter|iteration|round)\W{0,4}(\d{1,15})")  # epoch 3, 'step': 200
_WORD = re.compile(r"[a-z_]{1,40}")
_FIGURE = re.compile(quantity.FIGURE)


class Place(NamedTuple):
    """Where a name was printed."""

    stream: Stream
    opening: str

    @property
    def is_deliberate(self) -> bool:
        """Whether the line is there to give this number, unlike a line of a log."""
        return self.opening in (DECLARED, OWN_LINE)


@dataclass(frozen=True)
class _Mention:
    """One occurrence of the name, with the rest of its line."""

    place: Place
    before: str
    after: str


@dataclass
class _Series:
    """The lines that give one name in one place."""

    count: int = 0
    last: str = ""  # what follows the name on the last of them
    step: int | None = None  # the last line's step number
    shortest_stride: int = 1  # the least that the step number has moved from line to line
    longest_stride: int = 0
    in_step: bool = False  # whether the last line's step number follows on from those before it

    def add(self, mention: _Mention) -> None:
        numbered = _STEP.search(f"{mention.before} {mention.after}")
        step = int(numbered[1]) if numbered else None
        self.in_step = False
        if step is not None and self.step is not None:
            stride = step - self.step
            is_first_stride = self.count == 1 and stride > 0
            self.in_step = is_first_stride or self.shortest_stride <= stride <= self.longest_stride
            self.shortest_stride = min(self.shortest_stride, stride)
            self.longest_stride = max(self.longest_stride, stride)
        self.count += 1
        self.last = mention.after
        self.step = step


@dataclass(frozen=True)
class LineForm(Form):
    kind = "line"

    name: str
    place: Place
    count: int  # of the lines that gave it
    unit: str

    def read(self, printed: Printed, cases: list[Case]) -> Found:
        series = _Series()
        for mention in _mentions(printed, self.name, self.place.stream):
            if mention.place == self.place:
                series.add(mention)
        if series.count == 0:
            raise Unreadable(f"it did not print {self.name} the way that it did at the baseline")
        check_count(self.name, series.count, self.count, log_may_vary=printed.editable or series.in_step)
        last = quantity.parse(series.last, self.name)
        if last.unit != self.unit:
            raise Unreadable(
                f"the unit of {self.name} changed from '{self.unit}' to '{last.unit}'; always print it in one unit"
            )
        return Found(last.value)

    def to_fields(self) -> list[str]:
        return [self.name, self.place.stream, self.place.opening, str(self.count), self.unit]

    @classmethod
    def from_fields(cls, fields: list[str]) -> LineForm:
        name, stream, opening, count, unit = fields
        place = Place("stdout" if stream == "stdout" else "stderr", opening)
        return cls(name, place, count=int(count), unit=unit)


def find(printed: Printed, name: str) -> LineForm | None:
    """The most deliberate way in which the name was printed. Among log lines the latest wins, on stdout if any is."""
    found = _all_series(printed, name)
    if not found:
        return None
    declared = [place for place in found if place.opening == DECLARED]
    on_own_line = [place for place in found if place.opening == OWN_LINE]
    latest_first = list(reversed(found))
    on_stdout = [place for place in latest_first if place.stream == "stdout"]
    place = (declared or on_own_line or on_stdout or latest_first)[0]
    last = quantity.match(found[place].last)
    return LineForm(name, place, count=found[place].count, unit=last.unit if last else "")


def _all_series(printed: Printed, name: str) -> dict[Place, _Series]:
    """Every way in which the name was printed, the latest last."""
    found: dict[Place, _Series] = {}
    for stream in STREAMS:
        for mention in _mentions(printed, name, stream):
            series = found.pop(mention.place, None) or _Series()
            series.add(mention)
            found[mention.place] = series
            if len(found) > MAX_SERIES:
                oldest_log = next(place for place in found if not place.is_deliberate)
                del found[oldest_log]
    return found


def _mentions(printed: Printed, name: str, stream: Stream) -> Iterator[_Mention]:
    """Each time that the name was given a value. Letter case is ignored."""
    name = name.lower()
    pattern = re.compile(
        rf"""
        {re.escape(name)}
        (?<! [\w./@-] .{{{len(name)}}} )            # not the end of a longer name; a search is faster with this second
        (?: (?P<sign>["']?[ \t]*[:=]) [ \t]*        # loss: 0.4, or 'loss': 0.4
          | [ \t]+                                  # loss 0.4
        )
        """,
        re.VERBOSE,
    )
    for block in printed.blocks(stream):
        text = block.lower()
        for match in pattern.finditer(text):
            before = text[max(0, match.start() - CONTEXT) : match.start()].rpartition("\n")[2].strip()
            after = text[match.end() : match.end() + CONTEXT].partition("\n")[0]
            place = Place(stream, _opening(before))
            # On a deliberate line even "loss: failed" counts, so that it is reported and not passed over.
            has_value = _FIGURE.match(after) or (match["sign"] and place.is_deliberate)
            if has_value and not before.startswith("case {"):
                yield _Mention(place, before=before, after=after)


def _opening(before: str) -> str:
    if not before:
        return OWN_LINE
    if before == DECLARED.lower():
        return DECLARED
    word = _WORD.search(before)
    return word[0] if word else ""
