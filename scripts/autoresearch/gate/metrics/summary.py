"""All the numbers that a command gave a name to, whichever of them is the goal."""

from __future__ import annotations

import re

from autoresearch.gate.metrics import quantity
from autoresearch.gate.metrics.printed import Printed

MAX_METRICS = 100

_METRIC_LINE = re.compile(r"\n[ \t]*METRIC +([^\s=]{1,80}) *= *(.*)")  # METRIC seconds=1.25
_NAMED_LINE = re.compile(
    rf"""
    \n[ \t]* ([A-Za-z_][\w./@-]{{0,79}}) :[ ]*      # peak_memory:
    ({quantity.FIGURE} [ ]? \S{{0,8}})              # 45.2 MB
    [ \t]* (?=\n)
    """,
    re.VERBOSE,
)


def declared(printed: Printed) -> dict[str, str]:
    """The text of each `METRIC` line's value, by name."""
    found: dict[str, str] = {}
    for block in printed.blocks("stderr", "stdout"):
        if "METRIC" not in block:
            continue
        for name, text in _METRIC_LINE.findall(block):
            if name in found or len(found) < MAX_METRICS:
                found[name] = text[:100]
    return found


def closing_names(printed: Printed) -> list[str]:
    """The names of the `name: value` lines at the end of stdout."""
    return list(dict(_NAMED_LINE.findall(printed.tail("stdout"))))


def metrics(printed: Printed) -> dict[str, float]:
    """Every `METRIC` line, and then the `name: value` lines at the end of the output."""
    texts = declared(printed)
    for name, text in reversed(_NAMED_LINE.findall(printed.tail("stderr") + printed.tail("stdout"))):
        texts.setdefault(name, text)
    quantities = {name: quantity.match(text) for name, text in texts.items()}
    return {name: found.value for name, found in quantities.items() if found}
