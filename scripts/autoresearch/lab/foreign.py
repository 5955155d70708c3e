"""Other tools' logs, read as history. Nothing in them was measured here, so none of it counts as a result."""

from __future__ import annotations

import csv
import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.lab.store import Lab
from autoresearch.records import STATUSES, Experiment
from autoresearch.rules.secrets import mask
from autoresearch.system.files import read_user_text

MAX_BYTES = 10_000_000
MAX_ROWS = 20_000
_EMPTY = frozenset({"", "-", "—", "–", "n/a", "na", "nan", "none", "null"})
_STATUS = {**{name: name for name in STATUSES}, "checks_failed": "discard", "held": "inconclusive"}
_ID_COLUMNS = ("experiment_id", "experiment", "run")
_SCORES = ("composite", "metric", "val_bpb", "delta")
_COSTS = ("duration_s", "cost_usd")
_DIVERGED = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE)
_Row = tuple[int, dict[str, str]]  # its line, and its cells by column


def read_log(path: Path) -> list[Experiment]:
    """The rows of a log, under the ids that their own tool gave them, if it gave any."""
    if not path.is_file():
        raise UsageError(f"{path} is not a file; name a results.tsv or a log.jsonl")
    lines = read_user_text(path, MAX_BYTES).split("\n")
    is_json = next((line for line in lines if line.strip()), "").lstrip().startswith("{")
    rows: list[Experiment] = []
    try:
        for number, cells in _pi_rows(lines) if is_json else _table_rows(lines):
            if len(rows) == MAX_ROWS:
                raise ValueError(f"it has over {MAX_ROWS:,} rows, which would slow every command; keep the newest")
            rows.append(_experiment(number, cells))
    except ValueError as error:
        raise UsageError(f"{path}: {mask(str(error))}") from None
    if rows and rows[0].status == "keep":  # Karpathy's and pi's logs open with their baseline, as a keep
        rows[0] = replace(rows[0], status="baseline")
    return rows


def add_history(lab: Lab, path: Path) -> int:
    """Journal the rows of a log that the lab does not have yet, and say how many those were."""
    rows = [_masked(row) for row in read_log(path)]
    with lab.transaction():
        earlier = [row for row in lab.state.experiments.values() if row.source == "import"]
        known: dict[str, list[str]] = defaultdict(list)  # a list, since a log may hold the same row twice
        for row in reversed(earlier):
            known[_identity(row)].append(row.id)
        names: dict[str, str] = {}
        fresh: list[Experiment] = []
        for row in rows:
            twins = known[_identity(row)]
            name = twins[-1] if twins else f"imp{len(earlier) + len(fresh):04d}"
            if twins:
                twins.pop()
            else:
                fresh.append(replace(row, id=name, parent=names.get(row.parent, "")))
            if row.id:
                names[row.id] = name
        if fresh:
            lab.append("import", experiments=[vars(row) for row in fresh])
    return len(fresh)


def _masked(row: Experiment) -> Experiment:
    return replace(
        row,
        description=mask(row.description),
        reason=mask(row.reason),
        branch=mask(row.branch),
        commit=mask(row.commit),
    )


def _identity(row: Experiment) -> str:
    return repr((row.time, row.status, row.description, row.branch, row.commit, row.metric))


def _column(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().strip('"').strip().lower())


def _table_rows(lines: list[str]) -> Iterator[_Row]:
    start, separator, head = _header(lines)
    for number, record in _records(lines, start + 1, separator, len(head)):
        cells = _split(record, separator)
        if not any(cell.strip() for cell in cells) or record.startswith(("#", "```")) and len(cells) == 1:
            continue
        if [_column(cell) for cell in cells] == head:
            continue
        if len(cells) > len(head) and (separator != "\t" or head[-1] != "description") and any(cells[len(head) :]):
            raise ValueError(f"line {number} has {len(cells)} cells under {len(head)} columns; quote or mend its text")
        cells[len(head) - 1 :] = [separator.join(cells[len(head) - 1 :]).rstrip(separator)]
        yield number, {name: cell.strip() for name, cell in zip(head, cells) if name or cell.strip()}


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """Where the header is, what separates its columns, and their names. A spreadsheet may have saved it as CSV."""
    for index, line in enumerate(lines):
        for separator in "\t,;":
            head = [_column(cell) for cell in line.split(separator)]
            if {"commit", "status", "description"} <= set(head):
                if twice := [name for name in dict.fromkeys(head) if name and head.count(name) > 1]:
                    raise ValueError(f'line {index + 1} names the column "{twice[0]}" twice; keep one')
                return index, separator, head
    raise ValueError(
        "no line names the columns commit, status and description, so this is no log that can be imported; "
        "give the results.tsv of autoresearch, Karpathy or ResearcherSkill, or pi's log.jsonl"
    )


def _records(lines: list[str], start: int, separator: str, columns: int) -> Iterator[tuple[int, str]]:
    """A quoted cell may span lines. Models write these logs with no quoting, so a stray quote must not swallow rows."""
    opening = re.compile(f'(?:^|{separator})"(?:[^"]|"")*$')
    index = start
    while index < len(lines):
        end = index + 1
        if lines[index].count('"') % 2 and opening.search(lines[index]):
            while end < len(lines) and lines[end].count('"') % 2 == 0 and lines[end].count(separator) < columns - 2:
                end += 1
            closes = end < len(lines) and lines[end].split('"')[0].count(separator) < columns - 2
            end = end + 1 if closes else index + 1
        yield index + 1, "\n".join(lines[index:end])
        index = end


def _split(record: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([record], delimiter=separator, strict=True), [])
    except csv.Error:
        return record.split(separator)


def _pi_rows(lines: list[str]) -> Iterator[_Row]:
    measure: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            entry = {_column(key): value for key, value in json.loads(line).items() if value not in (None, {}, [])}
        except (ValueError, AttributeError, RecursionError):
            raise ValueError(f"line {number} is not one whole JSON object; mend or remove it") from None
        cells = {
            key: value if isinstance(value, str) else json.dumps(value, sort_keys=True) for key, value in entry.items()
        }
        kind = cells.pop("type", "").lower()
        if kind == "config":
            measure = {"metric_name": cells.get("metricname", ""), "best": cells.get("bestdirection", "")}
        elif kind != "hook":
            yield number, {**cells, **measure}


def _experiment(line: int, row: dict[str, str]) -> Experiment:
    """Cells that have no field of their own go into the reason, so that nothing is dropped."""
    cells = {name: text for name, text in row.items() if text.lower() not in _EMPTY or name == "description"}
    if "status" not in cells:
        raise ValueError(f"line {line} has no status; mend or remove it")
    said = unicodedata.normalize("NFKC", cells.pop("status")).lower().rstrip(".")
    status = _STATUS.get(said, "inconclusive")
    name = next((cells.pop(column) for column in _ID_COLUMNS if column in cells), "")
    # A crash's score is a filler: 0, or the best so far.
    wanted = _COSTS if status in ("crash", "timeout") else (*_SCORES, *_COSTS)
    finite = [column for column in wanted if column in cells and not _DIVERGED.fullmatch(cells[column])]
    values = {column: _number(line, column, cells.pop(column)) for column in finite}
    experiment = Experiment(
        id=name,
        time=_time(line, cells.pop("timestamp", "")),
        status=status,
        description=re.sub(r"^'(?=[=+@-])", "", cells.pop("description", "")),
        branch=cells.pop("branch", ""),
        parent=cells.get("parent", "").lstrip("#"),
        commit=cells.pop("commit", ""),
        composite=values.get("composite"),
        metric=values.get("metric", values.get("val_bpb", values.get("composite"))),
        delta=values.get("delta"),
        duration_s=values.get("duration_s", 0.0),
        cost_usd=values.get("cost_usd", 0.0),
        source="import",
    )
    rest = "".join(f"; {column or 'note'}: {cells[column]}" for column in sorted(cells))
    return replace(experiment, reason=f"imported, not verified; logged as {f'{name} ' if name else ''}{said}{rest}")


def _number(line: int, column: str, text: str) -> float:
    text = re.sub(" ?s$", "", text) if column == "duration_s" else text
    if not re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", text) or not math.isfinite(float(text)):
        raise ValueError(
            f'line {line} has "{text[:40]}" as its {column}; write a plain number such as 1234.5, or nothing'
        )
    return float(text)


def _time(line: int, text: str) -> float:
    """ISO 8601, taken as UTC where it names no zone, or seconds or milliseconds since 1970."""
    if re.fullmatch(r"\d{10}|\d{13}|", text):
        return int(text.ljust(13, "0")) / 1000
    try:
        moment = datetime.fromisoformat(re.sub("[Zz]$", "+00:00", text))
    except ValueError:
        raise ValueError(
            f'line {line} has "{text[:40]}" as its timestamp; write it like 2026-03-01T22:15:00Z'
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
