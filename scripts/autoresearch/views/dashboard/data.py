"""What the dashboard shows of the whole study."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

from autoresearch.codec import encode
from autoresearch.lab.store import Lab
from autoresearch.memory.record import RANK
from autoresearch.memory.store import Memory
from autoresearch.records import Experiment, Json, Status
from autoresearch.views import diagrams, evidence, facts, graphs, model, summary
from autoresearch.views.evidence import Figure, WeakSlice
from autoresearch.views.facts import Fact
from autoresearch.views.text import clip, plain

_RECORDS_SHOWN = 8  # for each step of trust


class Row(NamedTuple):
    """A line of the table. There may be 10,000, so it is sent as a bare list, and the page's script names the cells."""

    id: str
    time: float
    status: Status
    description: str
    reason: str
    metric: float | None
    delta: float | None
    seconds: float
    usd: float
    baseline: str  # that it descends from; empty for imported history


@dataclass(frozen=True)
class Remembered:
    id: str
    kind: str
    gist: str


@dataclass(frozen=True)
class TrustGroup:
    trust: str
    count: int
    newest: list[Remembered]


@dataclass(frozen=True)
class Study:
    lab: str
    repo: str
    summary: Json  # as `status --json` prints it
    lines: list[Fact]
    known: int  # the number of rows that the page has already, and that `rows` leaves out
    rows: list[Row]
    trunk: list[str]  # the ids of the current baseline and of the keeps on it
    scores: list[Figure]
    slices: list[WeakSlice]
    memory: list[TrustGroup]
    strategies: dict[str, str]
    genealogy: str


def study(lab: Lab, known: int = 0) -> Study:
    """Return all that the page shows, less the first `known` rows. Rows are only ever added, so it keeps those."""
    at_a_glance = summary.summarise(lab)
    state = lab.state
    baselines = model.baseline_of(state)
    new_rows = list(state.experiments.values())[known:]
    trunk = []
    scores = []
    slices = []
    if state.branches:
        trunk = [state.current.baseline, *(row.id for row in state.keeps())]
        scores = evidence.side_by_side(state.baseline.goal, [state.baseline.score, state.current.score])
        slices = evidence.worst_slices(state)
    return Study(
        lab=state.id,
        repo=plain(lab.folder.root.name),
        summary=summary.as_json(at_a_glance),
        lines=[Fact(label, plain(text)) for label, text in facts.of_study(at_a_glance)],
        known=known,
        rows=[_row(row, baselines.get(row.id, "")) for row in new_rows],
        trunk=trunk,
        scores=scores,
        slices=slices,
        memory=_by_trust(lab.memory),
        strategies={role: lab.memory.strategy(role) for role in ("builder", "researcher", "critic")},
        genealogy=diagrams.text(graphs.genealogy(state)),
    )


def as_json(study: Study) -> Json:
    """The rows are lists of plain values already, and too many to encode one by one."""
    return {**encode(replace(study, rows=[])), "rows": study.rows}


def _row(row: Experiment, baseline: str) -> Row:
    return Row(
        id=row.id,
        time=row.time,
        status=row.status,
        description=plain(row.description),
        reason=plain(row.reason),
        metric=row.metric,
        delta=row.delta,
        seconds=row.duration_s,
        usd=row.cost_usd,
        baseline=baseline,
    )


def _by_trust(memory: Memory) -> list[TrustGroup]:
    """Return the most trusted group first. Retired records are counted, but not shown."""
    counts = Counter(record.trust for record in memory.records.values())
    groups = {trust: TrustGroup(trust, counts[trust], newest=[]) for trust in reversed(RANK) if counts[trust]}
    for record in reversed(memory.records.values()):
        newest = groups[record.trust].newest
        if record.trust != "retired" and len(newest) < _RECORDS_SHOWN:
            newest.append(Remembered(record.id, record.kind, clip(record.gist, 200)))
    return list(groups.values())
