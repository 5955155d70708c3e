"""Read a metric from what a command printed.

The baseline's reading fixes the shape: which form, which name, how many lines, which cases and benchmarks. Later
readings are taken from that form alone and must match it, so printing more or measuring less earns nothing.
"""

from __future__ import annotations

import hashlib
import json
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import benchmarks
from autoresearch.numerals import LARGEST
from autoresearch.records import Case, Reading
from autoresearch.rules import cases as per_case
from autoresearch.system.process import Output, ProcessResult

MAX_METRICS = 100
MAX_LINE = 1 << 16
STREAMS = ("stdout", "stderr")
DECLARED, OWN_LINE = "METRIC", "^"  # how a line opens; any other opening is the first word of a log line

_COLOUR = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_FIGURE = rf"(?:{_NUMBER}|(?i:[-+]?(?:nan|inf|infinity)|n/a|none|null)\b)"
# A unit is part of the shape: "900 ms" against "1.2 s" must not be compared as they stand.
_UNIT = r"[nuµm]?s|[kmg]?i?b|%|(?:nano|micro|milli)?sec|min|hour|byte"
_VALUE = re.compile(rf"({_NUMBER})(?: ?({_UNIT})(?:ond|ute)?s?|([a-z/]+))?(?:[,;.]?(?:\s|$)|[|)\]}}\"'])")
_NAME = r"[A-Za-z_][\w./@-]{0,79}"
_METRIC_LINE = re.compile(r"\n[ \t]*METRIC +([^\s=]{1,80}) *= *(.*)")
_PLAIN_LINE = re.compile(rf"\n[ \t]*({_NAME}): *({_FIGURE} ?\S{{0,8}})[ \t]*(?=\n)")
_BARE_LINE = re.compile(rf"\n[ \t]*({_FIGURE})[ \t]*(?=\n)")
_CASE_LINE = re.compile(r"\nCASE +(\{.*)")
_STEP = re.compile(r"\b(?:epoch|step|iter|iteration|round)\W{0,4}(\d{1,15})")
_WORD = re.compile(r"[a-z_]{1,40}")


class NoMetric(Unreadable):
    """The command succeeded and printed no metric at all."""


@dataclass
class _Series:
    """The lines that give one name in one way."""

    count: int = 0
    last: str = ""  # what follows the name on the last of them
    step: int | None = None
    strides: tuple[float, float] = (1, 0)  # the least and the most that the step number has moved
    in_step: bool = False  # whether the last line's step number follows on from those before it

    def add(self, value: str, line: str) -> None:
        numbered = _STEP.search(line)
        step = int(numbered[1]) if numbered else None
        self.in_step = False
        if step is not None and self.step is not None:
            stride, (least, most) = step - self.step, self.strides
            self.in_step = least <= stride <= most or (self.count == 1 and stride > 0)
            self.strides = min(least, stride), max(most, stride)
        self.count, self.last, self.step = self.count + 1, value, step


def read(
    ran: ProcessResult, name: str, command: str, cwd: Path, shape: list[str] | None, editable: bool = False
) -> Reading:
    """`shape` is that of the baseline's reading, or None at the baseline.

    `editable` says that the command's script may be edited, and so may change the length of a log without step numbers.
    """
    if not ran.ok:
        raise Unreadable("the command timed out" if ran.timed_out else f"the command exited with code {ran.code}")
    cases = _cases(ran) if not shape or shape[0] else []
    if shape and _identity(cases) != shape[0]:
        raise Unreadable(f"it printed {len(cases)} cases that are not the baseline's {shape[0].split()[0]}")
    metrics = _other_metrics(ran)
    form = shape[1:] if shape else _choose(ran, name.strip(), command, cwd, bool(cases))
    if form[0] == "line":
        value = _line_value(ran, form, editable)
    elif form[0] == "bare":
        value = _bare_value(ran, int(form[1]), editable)
    elif form[0] == "benchmarks":
        samples = benchmarks.collect(ran.stdout, _blocks(ran.stdout), command, cwd)
        value = benchmarks.combine(samples, form[1:])
        metrics = dict(islice(chain(metrics.items(), benchmarks.medians(samples)), MAX_METRICS))
    else:
        value = per_case.mean(cases)
    return Reading(value, metrics, cases, [_identity(cases), *form])


def found_name(ran: ProcessResult) -> str:
    """The name that an unnamed metric was printed under, or ""."""
    names = list(_declared(ran))
    if not names and not _last_bare(ran) and next(_raw_cases(ran), None) is None:
        names = _plain_names(ran)
    return names[0] if len(names) == 1 else ""


def _choose(ran: ProcessResult, name: str, command: str, cwd: Path, has_cases: bool) -> list[str]:
    """The form that this command gives its metric in, the most deliberate first."""
    declared = list(_declared(ran))
    if not name and len(declared) > 1:
        raise Unreadable(f"it printed several metrics ({', '.join(declared[:8])}); choose one with --metric-name")
    wanted = name or found_name(ran)
    found = _series(ran, wanted) if wanted else {}
    marked = [key for opening in (DECLARED, OWN_LINE) for key in found if key[1] == opening]
    bare = _last_bare(ran)
    if not bare and not (marked and (name or declared)):
        samples = benchmarks.collect(ran.stdout, _blocks(ran.stdout), command, cwd)
        if samples:
            return ["benchmarks", *benchmarks.choose(samples, name)]
    if found:
        key = marked[0] if marked else max(reversed(found), key=lambda key: key[0] == "stdout")
        return ["line", wanted, *key, str(found[key].count), _parse(found[key].last, wanted)[1]]
    if has_cases and not bare:
        return ["cases"]
    if bare:
        return ["bare", str(_count_bare(ran))]
    others = ", ".join((declared or _plain_names(ran))[:8])
    fix = f"choose one of {others} with --metric-name" if others else f"print `METRIC {name or 'name'}=NUMBER`"
    raise NoMetric(f"it printed no {name or 'metric'}; {fix}")


def _line_value(ran: ProcessResult, form: list[str], editable: bool) -> float:
    _, name, stream, opening, count, unit = form
    series = _series(ran, name, (stream, opening)).get((stream, opening))
    if series is None:
        raise Unreadable(f"it did not print {name} the way that it did at the baseline")
    _check_count(name, series.count, int(count), editable or series.in_step)
    value, its_unit = _parse(series.last, name)
    if its_unit != unit:
        raise Unreadable(f"the unit of {name} changed from '{unit}' to '{its_unit}'; always print it in one unit")
    return value


def _bare_value(ran: ProcessResult, count: int, editable: bool) -> float:
    last = _last_bare(ran)
    if not last:
        raise Unreadable("its last line is not a number, as it was at the baseline")
    _check_count("a bare number", _count_bare(ran), count, editable)
    return _parse(last, "the last line")[0]


def _check_count(what: str, count: int, expected: int, may_vary: bool) -> None:
    """A log may grow or shrink. A result that was printed once stays single."""
    if count != expected and not (expected > 1 and may_vary):
        raise Unreadable(f"it printed {what} {count} times, against {expected} at the baseline; print it once")


def _parse(text: str, name: str) -> tuple[float, str]:
    """A number and its unit."""
    found = _VALUE.match(text.lower())
    if not found or not abs(float(found[1])) < LARGEST:
        shown = "".join(filter(str.isprintable, text[:24])).strip()
        raise Unreadable(f"{name} is '{shown}', which is not a plain, finite number")
    return float(found[1]), found[2] or found[3] or ""


def _series(ran: ProcessResult, name: str, only: tuple[str, str] | None = None) -> dict[tuple[str, str], _Series]:
    """Every way that `name` was printed, by stream and opening, the latest last."""
    name = name.lower()
    mention = re.compile(rf"{re.escape(name)}(?<![\w./@-].{{{len(name)}}})(?:([\"']?[ \t]*[:=])[ \t]*|[ \t]+)")
    figure = re.compile(_FIGURE)
    found: dict[tuple[str, str], _Series] = {}
    for stream in only[:1] if only else STREAMS:
        for block in map(str.lower, _blocks(getattr(ran, stream))):
            for match in mention.finditer(block):
                before = block[max(0, match.start() - 500) : match.start()].rpartition("\n")[2].strip()
                after = block[match.end() : match.end() + 500].partition("\n")[0]
                key = stream, _opening(before)
                exact = match[1] and key[1] in (DECLARED, OWN_LINE)
                if (only and key != only) or before.startswith("case {") or not (exact or figure.match(after)):
                    continue
                found[key] = found.pop(key, _Series())
                found[key].add(after, f"{before} {after}")
                if len(found) > MAX_METRICS:
                    del found[next(key for key in found if key[1] not in (DECLARED, OWN_LINE))]
    return found


def _opening(before: str) -> str:
    if before in ("", "metric"):
        return DECLARED if before else OWN_LINE
    word = _WORD.search(before)
    return word[0] if word else ""


def _last_bare(ran: ProcessResult) -> str:
    last = _tail(ran.stdout).rstrip().rpartition("\n")[2].strip()
    return last if re.fullmatch(_FIGURE, last) else ""


def _count_bare(ran: ProcessResult) -> int:
    return sum(len(_BARE_LINE.findall(block)) for block in _blocks(ran.stdout))


def _declared(ran: ProcessResult) -> dict[str, str]:
    found: dict[str, str] = {}
    for block in chain(_blocks(ran.stderr), _blocks(ran.stdout)):
        for name, text in _METRIC_LINE.findall(block) if DECLARED in block else ():
            if name in found or len(found) < MAX_METRICS:
                found[name] = text[:100]
    return found


def _plain_names(ran: ProcessResult) -> list[str]:
    return list(dict(_PLAIN_LINE.findall(_tail(ran.stdout))))


def _other_metrics(ran: ProcessResult) -> dict[str, float]:
    """Every METRIC line, then the `name: value` lines of the closing summary."""
    texts = _declared(ran)
    for name, text in reversed(_PLAIN_LINE.findall(_tail(ran.stderr) + _tail(ran.stdout))):
        texts.setdefault(name, text)
    numbers = ((name, _VALUE.match(text.lower())) for name, text in texts.items())
    finite = ((name, float(found[1])) for name, found in numbers if found and math.isfinite(float(found[1])))
    return dict(islice(finite, MAX_METRICS))


def _cases(ran: ProcessResult) -> list[Case]:
    raw = _raw_cases(ran)
    first = list(islice(raw, 1))
    return per_case.validate(chain(first, raw)) if first else []


def _raw_cases(ran: ProcessResult) -> Iterator[Any]:
    for block in chain(_blocks(ran.stdout), _blocks(ran.stderr)):
        for text in _CASE_LINE.findall(block):
            try:
                yield json.loads(text)
            except (ValueError, RecursionError):
                raise Unreadable("a CASE line is not valid JSON") from None


def _identity(cases: list[Case]) -> str:
    ids = json.dumps(sorted(case["id"] for case in cases))
    return f"{len(cases)} {hashlib.sha256(ids.encode()).hexdigest()[:16]}" if cases else ""


def _blocks(output: Output) -> Iterator[str]:
    """Whole lines, many at a time, so that regular expressions do the scanning. A longer line is cut at `MAX_LINE`."""
    offset, rest = 0, b""
    while data := os.pread(output.file.fileno(), 1 << 20, offset):
        offset += len(data)
        lines, newline, rest = (rest + data).replace(b"\r", b"\n").rpartition(b"\n")
        rest = rest[:MAX_LINE]
        if newline:
            yield _clean(lines.decode(errors="replace"))
    yield _clean(rest.decode(errors="replace"))


def _tail(output: Output) -> str:
    text = output.tail(MAX_LINE).replace("\r", "\n")
    return _clean(text.partition("\n")[2] if output.size > MAX_LINE else text)


def _clean(text: str) -> str:
    """Without colours, and with a newline on both sides of every line."""
    return "\n" + _COLOUR.sub("", text).lstrip("\ufeff") + "\n"
