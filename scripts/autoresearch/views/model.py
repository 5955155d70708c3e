"""The view model: what every view says of a study, worked out once from the journal's fold."""

from __future__ import annotations

import shlex
from collections import Counter

from autoresearch.codec import encode
from autoresearch.lab import lock
from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.records import KEPT, STATUSES, Experiment, Json
from autoresearch.rules import modes

# These say nothing of the idea: it was never tried, or its answer is another row's.
_UNTRIED = frozenset({"no_change", "repeat", "conflict", "quota", "agent", "gave_up"})
_FAILED = frozenset({"discard", "interesting", "blocked", "crash", "timeout"})


def own(state: State) -> list[Experiment]:
    """What this lab measured: no imported history."""
    return [row for row in state.experiments.values() if row.source != "import"]


def baseline_of(state: State) -> dict[str, str]:
    """The baseline that each of the lab's own rows descends from."""
    roots: dict[str, str] = {}
    root = ""
    for row in own(state):
        root = roots[row.id] = row.id if row.status == "baseline" else roots.get(row.parent, root)
    return roots


def comparable(state: State) -> list[Experiment]:
    """The current baseline and all that descends from it. Another baseline had other code or another judge."""
    wanted = state.current.baseline if state.branches else None
    return [state.experiments[name] for name, root in baseline_of(state).items() if root == wanted]


def best_so_far(state: State) -> list[float]:
    """The incumbent's score after each comparable experiment."""
    rows = comparable(state)
    if not rows:
        return []
    kept = {row.id: row.metric for row in state.keeps() if row.metric is not None}
    values = [state.baseline.score.value]
    for row in rows[1:]:
        values.append(kept.get(row.id, values[-1]))
    return values


def dead_ends(state: State) -> list[Experiment]:
    """What was tried and failed, or was rejected, and has not been kept since. Oldest first."""
    rows = state.experiments.values()
    undecided = {*state.held, *(row.approves for row in rows)}
    kept = {row.patch: index for index, row in enumerate(rows) if row.status in KEPT and row.patch}
    return [
        row
        for index, row in enumerate(rows)
        if (row.status in _FAILED and row.cause not in _UNTRIED or row.status == "held" and row.id not in undecided)
        and kept.get(row.patch, -1) < index
    ]


def status(lab: Lab) -> Json:
    """The study at a glance. This is `status --json`, so docs/formats.md lists every key."""
    pid = lock.holder(lab.folder.path)
    if not pid:
        lab.sync()  # a run that ended since the journal was read would look killed
    state, rows = lab.state, own(lab.state)
    counts, mode = Counter(row.status for row in rows), modes.current(state.modes)
    summary = {
        **_activity(lab, pid),
        "mode": mode.mode,
        "mode_why": mode.why,
        "mode_lift": mode.lift,
        "until": mode.until,
        "branch": state.branch,
        **_scores(state),
        "experiments": len(rows) - counts["baseline"],
        "imported": len(state.experiments) - len(rows),
        "counts": {name: counts[name] for name in STATUSES},
        "last": _brief(rows[-1]) if rows else None,
        "signals": list(state.signals),
        "signal_details": dict(state.signals),
        "held": [{**_brief(state.experiments[name]), "review": review} for name, review in state.held.items()],
        "unjudged": [name for name, entry in state.unfinished.items() if entry.built],
        "tampered": state.tampered,
        "critic": {"reviews": state.reviews, "planted": len(state.planted), "caught": sum(state.planted)},
        "drift": encode(state.drift),
        "dead_ends": len(dead_ends(state)),
        "spend_usd": state.spend.usd,
        "spend_tokens": state.spend.tokens,
    }
    return {**summary, "next": _next_command(state, summary)}


def review_command(state: State) -> str:
    return f"git log -p {state.baseline.commit[:10]}..{shlex.quote(state.branch)}"


def _brief(row: Experiment) -> Json:
    return {"id": row.id, "status": row.status, "description": row.description, "reason": row.reason}


def _scores(state: State) -> Json:
    if not state.branches:
        return {**dict.fromkeys(("goal", "baseline", "best", "best_id", "gain", "deltas")), "keeps": 0}
    keeps = state.keeps()
    goal, start, best = state.baseline.goal, state.baseline.score.value, state.current.score.value
    return {
        "goal": {"name": goal.name, "minimize": goal.minimize, "noisy": goal.noisy},
        "baseline": start,
        "best": best,
        "best_id": state.current.tip_id,
        "gain": goal.gain(start, best),
        "deltas": sum(row.delta or 0.0 for row in keeps),
        "keeps": len(keeps),
    }


def _activity(lab: Lab, pid: int | None) -> Json:
    run = lab.state.run
    end = run.end if run else None
    if pid:
        beat, mode = lock.last_beat(lab.folder.path), modes.current(lab.state.modes)
        name = "running"
        if mode.mode in ("pause", "emergency"):
            name = "waiting" if mode.until or mode.mode == "emergency" else "paused"
        return {"state": name, "pid": pid, "phases": beat["phases"] if beat.get("pid") == pid else {}, "ended": ""}
    name = "ready" if not run else "finished" if end and not end.interrupted else "interrupted"
    return {"state": name, "pid": None, "phases": {}, "ended": end.reason if end else ""}


def _next_command(state: State, summary: Json) -> str:
    reviews = set(state.held.values())
    finalized = state.finalized_at > (state.experiments[state.current.tip_id].time if state.branches else 0)
    choices = (
        (not state.branches, "init --restart"),
        (summary["state"] == "paused" and "waiting" not in reviews, "resume"),
        (summary["pid"] and "waiting" not in reviews, "status --watch"),
        (summary["state"] == "interrupted", "resume"),
        ("waiting" in reviews, "review"),
        (summary["keeps"] and not reviews and not finalized, "finalize"),
        (True, "run"),
    )
    return "autoresearch " + next(command for applies, command in choices if applies)
