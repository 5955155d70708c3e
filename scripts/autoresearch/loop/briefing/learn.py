"""After each experiment: journal what the memory, the signals and the tuner make of it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.loop.briefing import guidance
from autoresearch.memory import consolidate, evidence, operations, strategies
from autoresearch.memory.draft import Draft, Refused
from autoresearch.memory.sanitise import line
from autoresearch.records import KEPT, Experiment, Json
from autoresearch.rules import modes
from autoresearch.search import signals, tuner
from autoresearch.search.state import key_of

MAX_BELIEFS = 2
IMPORT_BATCH = 200


def write(lab: Lab, draft: Draft, op: str, **extra: Any) -> Json:
    """Journal a draft that was made in the same transaction. Returns its event, or {} if it changes nothing."""
    changes = draft.changes()
    if not (changes or "learned" in extra):
        return {}
    return lab.append(
        "memory", op=op, changes=changes, **({} if draft.actor == "lab" else {"by": draft.actor}), **extra
    )


def learn(lab: Lab, row: Experiment, ceiling: str, has_elsewhere: bool) -> None:
    with lab.transaction():
        twin = _twin(lab, row)
        catch_up(lab)
        found = signals.check(_study(lab.state, twin, ceiling, has_elsewhere))
        if found != lab.state.signals:
            lab.append("signals", signals=found)
        if consolidate.is_due(lab.memory):
            _consolidate(lab)
        if not lab.memory.settings.get("safe_mode"):
            _adapt(lab)


def catch_up(lab: Lab) -> None:
    """Learn from every result that has left no record yet: the newest, one cut off by a kill, or an import."""
    with lab.transaction():
        rows = [lab.state.experiments[name] for name in lab.memory.unlearned]
        imported = [row for row in rows if row.source == "import"]
        for start in range(0, len(imported), IMPORT_BATCH):
            draft, batch = Draft(lab.memory, "lab"), imported[start : start + IMPORT_BATCH]
            for row in batch:
                evidence.record_import(draft, row)
            write(lab, draft, "import", learned=[row.id for row in batch], by="person")
        for row in rows:
            if row.source != "import":
                _record(lab, row, **lab.memory.unlearned[row.id])


def note_rejection(lab: Lab, experiment: Experiment, reason: str) -> None:
    with lab.transaction():
        draft, gist = Draft(lab.memory, "person"), line(f"A person rejected: {evidence.gist_of(experiment)}")
        draft.add("constraint", gist, line(reason, 2000), trust="verified", origin=experiment.id)
        write(lab, draft, "reject")


def note_reverted(lab: Lab, keep_ids: Collection[str]) -> None:
    with lab.transaction():
        draft = Draft(lab.memory, "lab")
        evidence.record_reverted(draft, set(keep_ids))
        write(lab, draft, "revert")


def _record(lab: Lab, row: Experiment, reply: Json, recalled: list[str]) -> None:
    # A blocked builder may have obeyed something that it read; a replayed change was heard when it was held.
    said = {} if row.status == "blocked" else reply
    draft = Draft(lab.memory, "lab")
    result = evidence.record_result(draft, row, reply.get("keywords", ""))
    evidence.record_lessons(draft, row, said.get("lessons", ()))
    if evidence.is_measured(row):
        evidence.record_feedback(draft, row, recalled, said.get("cited", ()))
    if row.cause == "contradiction":
        evidence.record_surprise(draft, row, result, said.get("prediction", ""))
    write(lab, draft, "learn", learned=[row.id])
    for request in () if row.approves else said.get("memory", ()):
        draft = Draft(lab.memory, "model")
        with suppress(Refused):
            operations.perform(draft, operations.Request(**request, origin=row.id))
            write(lab, draft, request["op"])


def _twin(lab: Lab, row: Experiment) -> Experiment | None:
    """An earlier experiment with the same patch, or one that failed under nearly the same description."""
    names = [lab.state.patches.get(f"{row.base}:{row.patch}", "")] if row.cause == "repeat" else []
    if row.status not in KEPT and evidence.is_measured(row):
        similar = lab.memory.similar(evidence.gist_of(row))
        names = [record.origin for record in similar if record.kind == "failure" and record.author != "model"]
    return next(
        (lab.state.experiments[name] for name in names if name != row.id and name in lab.state.experiments), None
    )


def _study(state: State, twin: Experiment | None, ceiling: str, has_elsewhere: bool) -> signals.Study:
    goal, here = state.baseline.goal, state.current
    since = takewhile(lambda row: row.status != "baseline", reversed(state.experiments.values()))
    ours = takewhile(lambda row: row.branch == here.name, (row for row in since if row.source != "import"))
    rows = list(islice(ours, 10))[::-1]
    others = [
        other for other in state.branches.values() if other.baseline == here.baseline and other.tip_id != other.origin
    ]
    best = max(others, key=lambda other: goal.gain(here.score.value, other.score.value), default=here)
    leader = state.experiments[best.tip_id] if goal.gain(here.score.value, best.score.value) > 0 else None
    keeps = list(islice(_lineage(state), signals.PLATEAU_KEEPS))[::-1]
    return signals.Study(rows, keeps, goal, twin if rows else None, leader, ceiling, has_elsewhere)


def _lineage(state: State) -> Iterator[Experiment]:
    row = state.experiments[state.current.tip_id]
    while row.status in KEPT:
        yield row
        row = state.experiments[row.parent]


def _consolidate(lab: Lab) -> None:
    draft = Draft(lab.memory, "lab")
    consolidate.consolidate(draft, lab.state.recent(consolidate.AREA_WINDOW))
    write(lab, draft, "consolidate")
    waiting = lab.search.waiting("belief")
    asks = (
        {"text": f"Test whether this still holds: {old.gist}", "origin": old.id}
        for old in consolidate.stale_beliefs(lab.memory)
    )
    new = (ask for ask in asks if key_of(ask["text"]) not in lab.search.tried and key_of(ask["text"]) not in waiting)
    ideas = list(islice(new, max(0, MAX_BELIEFS - len(waiting))))
    if ideas:
        lab.append("ideas", source="belief", ideas=ideas)


def _adapt(lab: Lab) -> None:
    recent, draft = lab.state.recent(tuner.TRIAL), Draft(lab.memory, "lab")
    for role, name in strategies.called_for(recent, lab.state.signals, lab.memory.age).items():
        if name != lab.memory.settings.get(f"strategy.{role}", "explore"):
            draft.settings[f"strategy.{role}"] = name
    write(lab, draft, "strategy")
    if not modes.holds(lab.state.modes, "low_risk"):
        draft = Draft(lab.memory, "lab")
        done = tuner.tune(draft, recent, guidance.chance(lab))
        write(lab, draft, "tune", why=done)
