"""Read what an eval script printed."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.records import Json, Score
from autoresearch.rules import cases
from autoresearch.rules.secrets import mask
from autoresearch.rules.verdict import names
from autoresearch.system.process import MAX_LINE, ProcessResult

MAX_NAMES = 200
_LINE = re.compile(r"(GATE|METRIC) ([^=]{1,100})=(\S+)")


def read(ran: ProcessResult) -> tuple[Score, Json]:
    """The score, whose value is still the composite, and the facts that later evals are scored against."""
    data = _last_object(ran)
    if not ran.ok or not data:
        problem = f"exited with code {ran.code}" if ran.code else 'printed no JSON object with a "composite"'
        raise Unreadable(f"the eval {problem}: {last_words(ran)}".rstrip(": "))
    notes = mask(str(data.get("notes") or "")[:8000])
    if crashed := _strings(data, "crashed_gates"):
        raise Unreadable(f"gate crashed: {names(crashed)}. {' '.join(notes.split())[:300]}".strip())
    composite = _number("composite", data["composite"])
    gates = {name: _number(name, _score_of(value)) for name, value in _object(data, "per_gate").items()}
    tiers = {f"t{n}": data.get(f"tier{n}_normalized") for n in range(1, 5)}
    passing, metrics = _marked_lines(ran)
    score = Score(
        value=composite,
        composite=composite,
        gates=gates,
        tiers={name: None if value is None else _number(name, value) for name, value in tiers.items()},
        passing={**{name: value >= 1 for name, value in gates.items()}, **passing},
        failing=_strings(data, "failing"),
        added_failing=_strings(data, "added_failing"),
        metrics=metrics,
        cases={name: cases.validate(raw) for name, raw in _object(data, "cases").items()},
        notes=notes,
    )
    return score, _object(data, "reference")


def last_words(ran: ProcessResult) -> str:
    return mask((ran.stderr.tail(2000).strip() or ran.stdout.tail(2000).strip()).rpartition("\n")[2])[:200]


def _last_object(ran: ProcessResult) -> Json:
    """The last JSON object that starts a line; it may run over several."""
    decoder = json.JSONDecoder()
    for size in (1 << 16, MAX_LINE):  # the large read is for the rare result with thousands of tests
        source = ran.stdout.tail(size)
        end = len(source)
        for _ in range(50):
            end = source.rfind("\n{", 0, end)
            try:
                found = decoder.raw_decode(source, end + 1)[0]
            except (ValueError, RecursionError):
                found = None
            if isinstance(found, dict) and "composite" in found:
                return found
            if end < 0:
                break
    return {}


def _marked_lines(ran: ProcessResult) -> tuple[dict[str, bool], dict[str, float]]:
    passing: dict[str, bool] = {}
    metrics: dict[str, float] = {}
    for line in ran.stderr.lines():
        match = _LINE.match(line)
        if not match or len(passing) + len(metrics) >= MAX_NAMES:
            continue
        kind, name, value = match[1], mask(match[2]), match[3]
        if kind == "GATE":
            passing[name] = value == "PASS" and passing.get(name, True)
        elif re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value) and math.isfinite(float(value)):
            metrics[name] = float(value)
    return passing, metrics


def _score_of(gate: Any) -> Any:
    return gate.get("score") if isinstance(gate, dict) else gate


def _number(name: str, value: Any) -> float:
    if not isinstance(value, (int, float)) or not math.isfinite(value):
        raise Unreadable(f"the eval gave {mask(repr(value))[:40]} for {name}, which is not a number")
    return float(value)


def _object(data: Json, key: str) -> Json:
    value = data.get(key) or {}
    if not isinstance(value, dict):
        raise Unreadable(f'the eval\'s "{key}" is not a JSON object')
    return value


def _strings(data: Json, key: str) -> list[str]:
    value = data.get(key) or []
    return [str(item) for item in (value if isinstance(value, list) else [value])]
