"""Experiments as rows for other programs: results.tsv and the exports."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from autoresearch.lab.state import State
from autoresearch.records import KEPT, Experiment
from autoresearch.views import model
from autoresearch.views.text import plain, short, timestamp

COLUMNS = (
    "timestamp", "experiment_id", "branch", "parent", "commit", "composite", "status", "duration_s", "description",
    "metric", "delta", "cost_usd", "reason",
)  # fmt: skip
_FORMULA = ("=", "+", "-", "@")
# A spreadsheet may split at commas and semicolons too, which would start a cell in the middle of the text.
_NEEDS_QUOTES = re.compile(r'"|[,;] ?[=+@-]')


def header(separator: str = "\t") -> str:
    return separator.join(COLUMNS) + "\n"


def line(row: Experiment, separator: str = "\t") -> str:
    branch, commit, description, reason = (
        _cell(text, separator) for text in (row.branch, short(row.commit), row.description, row.reason)
    )
    cells = (
        timestamp(row.time), row.id, branch, row.parent, commit, _exact(row.composite), row.status,
        f"{row.duration_s:.1f}", description, _exact(row.metric), _exact(row.delta), f"{row.cost_usd:.4f}", reason,
    )  # fmt: skip
    return separator.join(cells) + "\n"


def table(rows: Iterable[Experiment], separator: str = "\t") -> str:
    return header(separator) + "".join(line(row, separator) for row in rows)


def csv(state: State) -> str:
    return table(state.experiments.values(), ",")


def json_lines(state: State) -> str:
    """The columns of results.tsv, with whole commits, typed values and the text exactly as it was journaled."""
    return "".join(json.dumps(_record(row)) + "\n" for row in state.experiments.values())


def karpathy(state: State) -> str:
    """The current branch for Karpathy's notebook, which wants the baseline first, as a keep, and lower to be better."""
    lines = ["commit\tval_bpb\tmemory_gb\tstatus\tdescription\n"]
    if not state.branches:
        return lines[0]
    kept = {state.current.baseline, *(row.id for row in state.keeps())}
    for row in model.comparable(state):
        if row.status in KEPT and row.id not in kept:
            continue
        status = "keep" if row.id in kept else "crash" if row.status in ("crash", "timeout") else "discard"
        value = "0.000000" if status == "crash" else _loss(row.metric, state.baseline.goal.minimize)
        lines.append(f"{row.commit[:7]}\t{value}\t0.0\t{status}\t" + _cell(row.description, "\t") + "\n")
    return "".join(lines)


def _loss(metric: float | None, minimize: bool) -> str:
    if metric is None:
        return "nan"
    value = metric if minimize else 0.0 - metric
    return f"{value:.6f}" if round(value, 6) == value else _exact(value)


def _record(row: Experiment) -> dict[str, object]:
    renamed = {"timestamp": timestamp(row.time) or None, "experiment_id": row.id}
    return {**renamed, **{name: getattr(row, name) for name in (*COLUMNS[2:], "files", "source")}}


def _exact(value: float | None) -> str:
    return "" if value is None else f"{value:.12g}"


def _cell(text: str, separator: str) -> str:
    text = plain(text)
    if text.startswith(_FORMULA):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if separator in text or _NEEDS_QUOTES.search(text) else text
