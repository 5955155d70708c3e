"""An experiment's end: its row, what is learned from it, and who is told."""

from __future__ import annotations

import time

from autoresearch.gate.bench import kind_of
from autoresearch.loop.briefing import learn
from autoresearch.loop.experiment import checks
from autoresearch.loop.experiment.trial import Trial
from autoresearch.loop.shared.session import Session
from autoresearch.records import KEPT, Experiment, Finding, Json
from autoresearch.rules import modes, verdict
from autoresearch.rules.secrets import mask
from autoresearch.views.terminal import progress_line
from autoresearch.views.why import why_doc

MAX_FILES = 50


def record(trial: Trial, finding: Finding) -> None:
    """Any end but a keep. Tampering outranks whatever else went wrong."""
    session = trial.session
    finding = checks.tampering(session) or finding
    if trial.commit and not trial.evidence.patch:
        checks.bring_back(trial)
        trial.evidence.patch = ""  # it was never judged, so it may be tried again
    with session.lab.transaction():
        finish(session, event(trial, checks.within_quota(session, finding)))


def event(trial: Trial, finding: Finding) -> Json:
    """The fields of its `result` event."""
    session, evidence, state = trial.session, trial.evidence, trial.session.lab.state
    if trial.worker.bench.transcript:
        session.runs.save(trial.id, "eval.txt", "\n".join(trial.worker.bench.transcript) + "\n")
    row = Experiment(
        id=trial.id,
        time=round(time.time(), 3),
        status=finding.status,
        description=trial.description,
        reason=mask(finding.reason)[:600],
        branch=state.branch,
        parent=evidence.line.tip_id,
        base=trial.base,
        commit=trial.commit,
        composite=evidence.score.composite if evidence.score else None,
        metric=evidence.metric,
        delta=evidence.delta,
        duration_s=round(time.monotonic() - trial.started, 2),
        cost_usd=state.flight[trial.id]["usd"],
        files=[mask(path) for path in evidence.paths[:MAX_FILES]],
        patch=evidence.patch,
        source=trial.topic.source,
        cause=finding.cause,
        level=finding.level,
        approves=trial.approves,
    )
    # What the builder concluded while breaking a rule is no lesson.
    reply = {**trial.reply, "lessons": [], "parked": [], "memory": []} if finding.cause == "tamper" else trial.reply
    return {"experiment": vars(row), "topic": vars(trial.topic), "reply": reply, "recalled": trial.recalled}


def ceiling(session: Session) -> str:
    return verdict.ceiling(kind_of(session.config), session.lab.state.line.score)


def finish(session: Session, result: Json) -> None:
    lab = session.lab
    with lab.transaction():
        journaled = lab.append("result", **result)
        row = lab.state.experiments[result["experiment"]["id"]]
        session.publisher.add(row)
        line = progress_line(row, lab.state.baseline.goal)
        session.log.say(line)
        if row.status in KEPT:
            session.runs.save(row.id, "why.md", why_doc(journaled))
        if row.status in (*KEPT, "held"):
            session.notifier.send("held" if row.status == "held" else "keep", line, experiment=vars(row))
        if result["reply"].get("proposal"):
            session.log.say(f"  The builder left a proposal for you: .lab/runs/{row.id}/proposal.md")
        before = set(lab.state.signals)
        learn.learn(lab, journaled, ceiling(session), session.has_elsewhere)
        for name in lab.state.signals.keys() - before:
            session.log.quote(f"signal {name}: {lab.state.signals[name]}")
        _adjust_trust(session)
        session.publisher.refresh()


def _adjust_trust(session: Session) -> None:
    state = session.lab.state
    for cause in ("tamper", "critic"):
        if cause in state.modes:
            since = min(modes.WINDOW, len(state.experiments) - state.modes[cause]["at"])
            if modes.has_recovered(state.recent(since)):
                session.lift_mode(cause)
    why = modes.tampering(state.recent(min(modes.WINDOW, len(state.experiments) - state.trusted_from)))
    if why and "tamper" not in state.modes:
        session.set_mode("tamper", "low_risk", why, f"{modes.WINDOW} clean experiments, or `autoresearch mode normal`")
