"""Read a metric from what a command printed.

The baseline's reading fixes the form: which name, how many lines, which cases and benchmarks. Later readings are
taken from that form alone and must match it, so printing more or measuring less earns nothing.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import bare, benchmarks, case_lines, choices, json_path, lines, pattern, summary
from autoresearch.gate.metrics.form import Form
from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.quantity import Quantity
from autoresearch.gate.metrics.tools import JSON, WHOLE_COMMAND
from autoresearch.records import Reading
from autoresearch.system.process import ProcessResult

FORMS: tuple[type[Form], ...] = (
    pattern.PatternForm,
    lines.LineForm,
    benchmarks.BenchmarksForm,
    json_path.JsonForm,
    bare.BareForm,
    case_lines.MeanOfCases,
)
_UNITS_FIELD = "units: "


class NoMetric(Unreadable):
    """The command succeeded and printed no metric at all."""


@dataclass(frozen=True)
class Wanted:
    """What the user said about the metric."""

    command: str = ""
    name: str = ""
    regex: str = ""
    minimize: bool = True
    editable: bool = False  # the command's script may be edited, and so may change the length of its log


@dataclass(frozen=True)
class Shape:
    """What the baseline's reading was made from. The journal and `Reading.shape` hold it as a list of strings."""

    cases: str  # their `case_lines.identity`
    form: Form
    units: dict[str, str]  # of the command's other metrics, by name

    def stored(self) -> list[str]:
        stored = [self.cases, self.form.kind, *self.form.to_fields()]
        if self.units:
            stored.append(_UNITS_FIELD + json.dumps(self.units))
        return stored

    @classmethod
    def from_stored(cls, stored: list[str]) -> Shape:
        cases, kind, *fields = stored
        units = {}
        if fields and fields[-1].startswith(_UNITS_FIELD):
            units = json.loads(fields.pop().removeprefix(_UNITS_FIELD))
        form_class = next(form_class for form_class in FORMS if form_class.kind == kind)
        return cls(cases, form_class.from_fields(fields), units)


def read(ran: ProcessResult, wanted: Wanted, cwd: Path, shape: list[str] | None) -> Reading:
    """`shape` is that of the baseline's reading, or None at the baseline."""
    if not ran.ok:
        raise Unreadable("the command timed out" if ran.timed_out else f"the command exited with code {ran.code}")
    printed = Printed(ran, wanted.command, cwd, wanted.editable)
    others = dict(islice(summary.quantities(printed).items(), summary.MAX_METRICS))
    if shape:
        fixed = Shape.from_stored(shape)
        cases = case_lines.read_again(printed, fixed.cases)
    else:
        cases = case_lines.read(printed)
        fixed = Shape(
            cases=case_lines.identity(cases),
            form=_choose(printed, wanted, has_cases=bool(cases)),
            units={name: other.unit for name, other in others.items() if other.unit},
        )
    found = fixed.form.read(printed, cases)
    parts = set(fixed.form.parts())
    every = {**_in_units(others, fixed.units), **found.metrics}
    metrics = dict(islice(every.items(), summary.MAX_METRICS))
    metrics.update({name: value for name, value in found.metrics.items() if name in parts})
    return Reading(found.value, metrics=metrics, cases=cases, shape=shape or fixed.stored())


def form_of(shape: list[str]) -> Form | None:
    """None where the value was not read from a command's output."""
    return Shape.from_stored(shape).form if len(shape) > 1 else None


def found_name(ran: ProcessResult) -> str:
    """The name that an unnamed metric was printed under, or ""."""
    printed = Printed(ran, command="", cwd=Path())
    names = list(summary.declared(printed))
    if not names and not bare.find(printed) and not case_lines.read(printed):
        names = summary.closing_names(printed)
    return names[0] if len(names) == 1 else ""


def _in_units(quantities: dict[str, Quantity], units: dict[str, str]) -> dict[str, float]:
    """A metric that cannot be converted to the baseline's unit is left out, so that it cannot seem to improve."""
    values = {}
    for name, other in quantities.items():
        value = other.in_unit(units.get(name, ""))
        if value is not None:
            values[name] = value
        elif name not in units:  # it is new, or the first release took the baseline and stored no units
            values[name] = other.value
    return values


def _is_part_of(line: lines.LineForm, report: benchmarks.BenchmarksForm, printed: Printed) -> bool:
    """Whether the name is just a word of the tool's own, such as `bench`, `time` or `median`."""
    if not line.has_number(printed):
        return True
    return not line.place.is_deliberate and (line.results > 1 or report.tool == JSON)


def _choose(printed: Printed, wanted: Wanted, has_cases: bool) -> Form:
    """The form that this command gives its metric in. The most deliberate is tried first."""
    if wanted.regex:
        if matched := pattern.find(printed, wanted.regex):
            return matched
        raise Unreadable(f"--metric-regex matches nothing that it printed{choices.offer(printed)}")
    given_name = wanted.name.strip()
    declared = list(summary.declared(printed))
    if not given_name and len(declared) > 1:
        raise Unreadable(f"it printed several metrics{choices.offer(printed)}")
    name = given_name or found_name(printed.ran)
    line = lines.find(printed, name) if name else None
    if line and line.place.opening == lines.DECLARED:
        return line

    own_line = line if line and line.place.is_deliberate else None
    last_number = bare.find(printed)
    try:
        report = benchmarks.find(printed, given_name, wanted.minimize)
    except Unreadable:
        if not own_line and not last_number:
            raise
        report = None  # the command sums up its tool's report itself
    if report and any(benchmarks.is_called(benchmark, given_name) for benchmark in report.counts):
        return report
    # `time` is often put before a command whose own number is the one that is meant, so it comes last.
    if report and report.tool != WHOLE_COMMAND and not last_number:
        name_is_a_label = not given_name or not line or _is_part_of(line, report, printed)
        if name_is_a_label:
            return report
    if own_line:
        return own_line
    if in_json := json_path.find(printed, name, has_rival=line is not None):
        return in_json
    if form := line or last_number:
        return form
    if has_cases:
        return case_lines.MeanOfCases()
    if report and not given_name:
        return report
    raise NoMetric(f"it printed no {given_name or 'metric'}{choices.offer(printed)}")
