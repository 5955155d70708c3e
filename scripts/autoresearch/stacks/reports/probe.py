"""The events that javascript_probe.cjs writes: one file for each run of a runner."""

from __future__ import annotations

import json
import os
from pathlib import Path

from autoresearch.records import Json
from autoresearch.stacks.base import TestRun
from autoresearch.stacks.reports import jest
from autoresearch.stacks.reports.tally import Tally

MAX_REPORT = 128 << 20  # jest's is read whole


def read(folder: Path, root: Path, output: str) -> TestRun | None:
    """None if no known runner ran. `output` is what the command last printed."""
    logs = sorted(folder.glob("*.jsonl"))
    tally = Tally()
    for log in logs:
        runner, ended, before = "", False, len(tally.tests)
        try:
            with log.open(encoding="utf-8", errors="replace") as lines:
                for event in map(json.loads, lines):
                    runner = event.get("runner", runner)
                    ended |= _take(event, runner, root, tally)
        except (json.JSONDecodeError, FileNotFoundError):
            ended = False
        tally.complete &= ended
        if not ended and len(tally.tests) == before:
            tally.fail_to_load(runner, "", output)
    return tally.result() if logs else None


def _take(event: Json, runner: str, root: Path, tally: Tally) -> bool:
    """Whether this event ends the run."""
    kind, file = event["event"], event.get("file") or ""
    file = os.path.relpath(file, root) if os.path.isabs(file) else file
    if kind == "test":
        name = " > ".join(filter(None, [file, *event["name"]])).replace(f"{root}/", "")
        tally.add(name, event["outcome"], event["message"])
    elif kind == "unloaded":
        tally.fail_to_load(file or runner, file and f"{file} > ", event["message"])
    elif kind == "jest" and (report := Path(event["report"])).stat().st_size <= MAX_REPORT:
        jest.read(json.loads(report.read_bytes()), root, tally)
        return True
    return bool(kind == "end")
