"""The selections of a study's rows that several views show."""

from __future__ import annotations

import shlex

from autoresearch.lab.state import State
from autoresearch.records import KEPT, Cause, Experiment, Status
from autoresearch.views import invocation
from autoresearch.views.text import short

_FAILED: frozenset[Status] = frozenset({"discard", "interesting", "blocked", "crash", "timeout"})
# These causes say nothing of the idea: it was never tried, or its answer is in another row.
_UNTRIED: frozenset[Cause] = frozenset({"no_change", "repeat", "conflict", "quota", "agent", "gave_up"})


def own(state: State) -> list[Experiment]:
    """Return the rows that this lab measured, which leaves out imported history."""
    return [row for row in state.experiments.values() if row.source != "import"]


def baseline_of(state: State) -> dict[str, str]:
    """Return the id of the baseline that each of the lab's own rows descends from."""
    baselines: dict[str, str] = {}
    baseline = ""
    for row in own(state):
        if row.status == "baseline":
            baseline = row.id
        elif row.parent in baselines:
            baseline = baselines[row.parent]
        baselines[row.id] = baseline
    return baselines


def comparable(state: State) -> list[Experiment]:
    """Return the current baseline and all that descends from it. Another baseline had other code or another judge."""
    if not state.branches:
        return []
    current = state.current.baseline
    return [state.experiments[name] for name, baseline in baseline_of(state).items() if baseline == current]


def best_so_far(state: State) -> list[float]:
    """Return the incumbent's score after each comparable experiment."""
    rows = comparable(state)
    if not rows:
        return []
    kept = {row.id: row.metric for row in state.keeps() if row.metric is not None}
    values = [state.baseline.score.value]
    for row in rows[1:]:
        values.append(kept.get(row.id, values[-1]))
    return values


def dead_ends(state: State) -> list[Experiment]:
    """Return what was tried and failed, or was rejected, and has not been kept since. The oldest is first."""
    rows = state.experiments.values()
    replayed = {row.approves for row in rows}
    kept_later: set[str] = set()  # digests of patches
    found = []
    for row in reversed(rows):
        if row.status in KEPT and row.patch:
            kept_later.add(row.patch)
        has_failed = row.status in _FAILED and row.cause not in _UNTRIED
        was_rejected = row.status == "held" and row.id not in state.held and row.id not in replayed
        if (has_failed or was_rejected) and row.patch not in kept_later:
            found.append(row)
    return found[::-1]


def newest(rows: list[Experiment], count: int) -> list[Experiment]:
    """Return the last `count` rows, with the newest first."""
    return rows[-count:][::-1]


def review_command(state: State) -> str:
    return invocation.git(f"log -p {short(state.baseline.commit)}..{shlex.quote(state.branch)}")
