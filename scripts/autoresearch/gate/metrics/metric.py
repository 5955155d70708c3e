"""Read a metric from what a command printed.

The baseline's reading fixes the form: which name, how many lines, which cases and benchmarks. Later readings are
taken from that form alone and must match it, so printing more or measuring less earns nothing.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import bare, benchmarks, case_lines, lines, summary
from autoresearch.gate.metrics.form import Form
from autoresearch.gate.metrics.printed import Printed
from autoresearch.records import Reading
from autoresearch.system.process import ProcessResult

FORMS: tuple[type[Form], ...] = (
    lines.LineForm,
    benchmarks.BenchmarksForm,
    bare.BareForm,
    case_lines.MeanOfCases,
)
NAMES_SHOWN = 8


class NoMetric(Unreadable):
    """The command succeeded and printed no metric at all."""


@dataclass(frozen=True)
class Shape:
    """What the baseline's reading was made from. The journal and `Reading.shape` hold it as a list of strings."""

    cases: str  # their `case_lines.identity`
    form: Form

    def stored(self) -> list[str]:
        return [self.cases, self.form.kind, *self.form.to_fields()]

    @classmethod
    def from_stored(cls, stored: list[str]) -> Shape:
        cases, kind, *fields = stored
        form_class = next(form_class for form_class in FORMS if form_class.kind == kind)
        return cls(cases, form_class.from_fields(fields))


def read(
    ran: ProcessResult, name: str, command: str, cwd: Path, shape: list[str] | None, editable: bool = False
) -> Reading:
    """`shape` is that of the baseline's reading, or None at the baseline.

    `editable` says that the command's script may be edited, and so may change the length of a log without step numbers.
    """
    if not ran.ok:
        raise Unreadable("the command timed out" if ran.timed_out else f"the command exited with code {ran.code}")
    printed = Printed(ran, command, cwd, editable)
    if shape:
        fixed = Shape.from_stored(shape)
        cases = case_lines.read_again(printed, fixed.cases)
    else:
        cases = case_lines.read(printed)
        fixed = Shape(case_lines.identity(cases), _choose(printed, name.strip(), has_cases=bool(cases)))
    found = fixed.form.read(printed, cases)
    metrics = {**summary.metrics(printed), **found.metrics}
    return Reading(
        found.value,
        metrics=dict(islice(metrics.items(), summary.MAX_METRICS)),
        cases=cases,
        shape=fixed.stored(),
    )


def found_name(ran: ProcessResult) -> str:
    """The name that an unnamed metric was printed under, or ""."""
    printed = Printed(ran, command="", cwd=Path())
    names = list(summary.declared(printed))
    if not names and not bare.find(printed) and not case_lines.read(printed):
        names = summary.closing_names(printed)
    return names[0] if len(names) == 1 else ""


def _choose(printed: Printed, name: str, has_cases: bool) -> Form:
    """The form that this command gives its metric in. The most deliberate is tried first."""
    declared = list(summary.declared(printed))
    if not name and len(declared) > 1:
        several = ", ".join(declared[:NAMES_SHOWN])
        raise Unreadable(f"it printed several metrics ({several}); choose one with --metric-name")
    wanted = name or found_name(printed.ran)
    line = lines.find(printed, wanted) if wanted else None
    if line and line.place.is_deliberate and (name or declared):
        return line
    last_number = bare.find(printed)
    if not last_number and (report := benchmarks.find(printed, name)):
        return report
    if form := line or last_number:
        return form
    if has_cases:
        return case_lines.MeanOfCases()
    others = ", ".join((declared or summary.closing_names(printed))[:NAMES_SHOWN])
    fix = f"choose one of {others} with --metric-name" if others else f"print `METRIC {name or 'name'}=NUMBER`"
    raise NoMetric(f"it printed no {name or 'metric'}; {fix}")
