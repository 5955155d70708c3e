"""The study at a glance: the one record from which `status`, the report and the page take their facts."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from autoresearch.codec import encode
from autoresearch.events import Drift
from autoresearch.lab import lock
from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.records import STATUSES, Experiment, Goal, Json, Restriction, Spend, Status
from autoresearch.rules import modes
from autoresearch.views import model

RunState = Literal["ready", "running", "waiting", "paused", "interrupted", "finished"]


@dataclass(frozen=True)
class Activity:
    """What the runner is doing, or how it ended."""

    state: RunState
    pid: int | None = None
    phases: dict[str, str] = field(default_factory=dict)  # by the id of each unfinished experiment
    ended: str = ""  # why the last run ended; empty if it is active or was killed


@dataclass(frozen=True)
class Scores:
    """The goal at the current baseline and at the tip of the study's branch."""

    goal: Goal
    baseline: float
    best: float
    best_id: str
    keeps: int
    deltas: float  # the sum of the keeps' deltas


@dataclass(frozen=True)
class CriticRecord:
    reviews: int
    planted: int  # flaws that were planted to test the critic
    caught: int


@dataclass(frozen=True)
class HeldChange:
    row: Experiment
    review: Literal["waiting", "approved"]


@dataclass(frozen=True)
class Summary:
    activity: Activity
    restriction: Restriction
    branch: str
    scores: Scores | None  # None if no baseline was measured
    counts: dict[Status, int]
    experiments: int  # that this lab ran, baselines aside
    imported: int
    last: Experiment | None
    signals: dict[str, str]  # a sentence for each, by its name
    held: list[HeldChange]
    unjudged: list[str]  # ids of changes that are built but have no verdict
    tampered: list[str]
    critic: CriticRecord
    drift: Drift | None
    dead_ends: list[Experiment]
    spend: Spend
    next_command: str


def summarise(lab: Lab) -> Summary:
    pid = lock.holder(lab.folder.path)
    if not pid:
        lab.sync()  # a run that ended since the journal was read would look killed
    state = lab.state
    rows = model.own(state)
    counts = Counter(row.status for row in rows)
    activity = _while_running(lab, pid) if pid else _at_rest(state)
    return Summary(
        activity=activity,
        restriction=modes.current(state.modes),
        branch=state.branch,
        scores=_scores(state),
        counts={status: counts[status] for status in STATUSES},
        experiments=len(rows) - counts["baseline"],
        imported=len(state.experiments) - len(rows),
        last=rows[-1] if rows else None,
        signals=dict(state.signals),
        held=[HeldChange(state.experiments[name], review) for name, review in state.held.items()],
        unjudged=[name for name, experiment in state.unfinished.items() if experiment.built],
        tampered=state.tampered,
        critic=CriticRecord(reviews=state.reviews, planted=len(state.planted), caught=sum(state.planted)),
        drift=state.drift,
        dead_ends=model.dead_ends(state),
        spend=state.spend,
        next_command=f"autoresearch {_next_verb(state, activity)}",
    )


def _scores(state: State) -> Scores | None:
    if not state.branches:
        return None
    keeps = state.keeps()
    return Scores(
        goal=state.baseline.goal,
        baseline=state.baseline.score.value,
        best=state.current.score.value,
        best_id=state.current.tip_id,
        keeps=len(keeps),
        deltas=sum(row.delta or 0.0 for row in keeps),
    )


def _while_running(lab: Lab, pid: int) -> Activity:
    beat = lock.last_beat(lab.folder.path)
    phases = beat["phases"] if beat.get("pid") == pid else {}
    restriction = modes.current(lab.state.modes)
    if restriction.mode == "pause" and not restriction.until:
        return Activity("paused", pid, phases)
    if restriction.mode in ("pause", "emergency"):
        return Activity("waiting", pid, phases)
    return Activity("running", pid, phases)


def _at_rest(state: State) -> Activity:
    if not state.run:
        return Activity("ready")
    end = state.run.end
    if not end:
        return Activity("interrupted")
    return Activity("interrupted" if end.interrupted else "finished", ended=end.reason)


def _next_verb(state: State, activity: Activity) -> str:
    if not state.branches:
        return "init --restart"
    if activity.state == "interrupted":
        return "resume"
    if "waiting" in state.held.values():
        return "review"
    if activity.state == "paused":
        return "resume"
    if activity.pid:
        return "status --watch"
    is_finalized = state.finalized_at > state.experiments[state.current.tip_id].time
    if state.keeps() and not state.held and not is_finalized:
        return "finalize"
    return "run"


def as_json(summary: Summary) -> Json:
    """Return what `status --json` prints. Users' scripts read it, so docs/formats.md lists every key."""
    return {
        "state": summary.activity.state,
        "pid": summary.activity.pid,
        "phases": summary.activity.phases,
        "ended": summary.activity.ended,
        "mode": summary.restriction.mode,
        "mode_why": summary.restriction.why,
        "mode_lift": summary.restriction.lift,
        "until": summary.restriction.until,
        "branch": summary.branch,
        **_scores_as_json(summary.scores),
        "experiments": summary.experiments,
        "imported": summary.imported,
        "counts": summary.counts,
        "last": _row_as_json(summary.last) if summary.last else None,
        "signals": list(summary.signals),
        "signal_details": summary.signals,
        "held": [{**_row_as_json(held.row), "review": held.review} for held in summary.held],
        "unjudged": summary.unjudged,
        "tampered": summary.tampered,
        "critic": encode(summary.critic),
        "drift": encode(summary.drift),
        "dead_ends": len(summary.dead_ends),
        "spend_usd": summary.spend.usd,
        "spend_tokens": summary.spend.tokens,
        "next": summary.next_command,
    }


def _scores_as_json(scores: Scores | None) -> Json:
    if scores is None:
        unknown = dict.fromkeys(("goal", "baseline", "best", "best_id", "gain", "deltas"))
        return {**unknown, "keeps": 0}
    goal = scores.goal
    return {
        "goal": {"name": goal.name, "minimize": goal.minimize, "noisy": goal.noisy},
        "baseline": scores.baseline,
        "best": scores.best,
        "best_id": scores.best_id,
        "gain": goal.gain(scores.baseline, scores.best),
        "deltas": scores.deltas,
        "keeps": scores.keeps,
    }


def _row_as_json(row: Experiment) -> Json:
    return {"id": row.id, "status": row.status, "description": row.description, "reason": row.reason}
