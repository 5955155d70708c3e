"""Housekeeping every few experiments, with no model call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from autoresearch.memory import evidence, operations, words
from autoresearch.memory.draft import Draft, removal_limit
from autoresearch.memory.record import MAX_EVIDENCE, RANK, Record
from autoresearch.memory.sanitise import line
from autoresearch.memory.store import Memory
from autoresearch.records import KEPT, Experiment

EVERY = 10
UNCONFIRMED_FOR = 30
AREA_WINDOW = 200  # experiments that heuristics are drawn from
AREA_MINIMUM = 4
_PAYS, _FAILS = "Changes to {} have often been kept", "Changes to {} have seldom been kept"


def is_due(memory: Memory) -> bool:
    return memory.age >= int(memory.settings.get("consolidated", 0)) + EVERY


def consolidate(draft: Draft, recent: Sequence[Experiment]) -> None:
    memory = draft.memory
    since, room = memory.settings.get("consolidated", 0), removal_limit(memory)
    fresh = [record for record in memory.newest(30 * EVERY) if record.seen > since and record.live]
    for record in reversed(fresh):
        for earlier in memory.similar(record.gist):
            if int(earlier.id[1:]) < int(record.id[1:]) and _may_touch(draft, earlier.id, record.id):
                _contradict(draft, earlier, record)
                room -= room > 0 and _merge(draft, draft.get(earlier.id), draft.get(record.id))
    limit = memory.age - UNCONFIRMED_FOR
    overdue = [record.id for record in memory.records.values() if record.trust == "untrusted" and record.seen <= limit]
    for name in [name for name in overdue if _may_touch(draft, name)][:room]:
        draft.update(name, trust="expired", note=f"nothing confirmed it in {UNCONFIRMED_FOR} experiments")
    _derive_heuristics(draft, recent)
    draft.settings["consolidated"] = memory.age


def _may_touch(draft: Draft, *names: str) -> bool:
    return all(record.live and not record.locked and record.author != "person" for record in map(draft.get, names))


def _merge(draft: Draft, earlier: Record, later: Record) -> bool:
    """The more trusted one stays. Two keeps are two gains, however alike their words."""
    if later.trust == "promoted" or _substance(earlier) != _substance(later):
        return False
    stays, goes = (earlier, later) if RANK[earlier.trust] >= RANK[later.trust] else (later, earlier)
    if goes.files and stays.files and goes.files != stays.files:
        return False
    draft.update(stays.id, evidence=tuple(sorted({*stays.evidence, *goes.evidence}))[-MAX_EVIDENCE:])
    draft.update(goes.id, trust="retired", note=f"merged into {stays.id}")
    return True


def _substance(record: Record) -> tuple[object, ...]:
    """Two measurements of one change differ in their figures alone."""
    outcome = [term for term in words.terms(record.body) if not term.isdigit()]
    return record.kind, record.author, words.terms(record.gist), outcome


def _contradict(draft: Draft, earlier: Record, later: Record) -> None:
    """A keep overturns an earlier failure. A later failure leaves the keep standing: its gain was taken already."""
    if {earlier.kind, later.kind} == {"failure", "procedure"} and earlier.author != "model" and later.author == "lab":
        operations.link(draft, later.id, "contradicts", earlier.id)
        if later.kind == "procedure":
            operations.supersede(draft, earlier.id, f"contradicted by {later.id}")


def _derive_heuristics(draft: Draft, recent: Sequence[Experiment]) -> None:
    rows = [row for row in recent if row.files and (row.status in KEPT or evidence.is_dead_end(row))]
    tried = Counter(path for row in rows for path in row.files[:1])
    kept = Counter(path for row in rows if row.status in KEPT for path in row.files[:1])
    known = {
        record.gist: record
        for record in draft.memory.records.values()
        if record.kind == "heuristic" and record.author == "lab"
    }
    for path in dict.fromkeys(row.files[0] for row in rows[-EVERY:]):
        if tried[path] < AREA_MINIMUM:
            continue
        rate, name = kept[path] / tried[path], line(path, 300)
        for template, holds in ((_PAYS, rate >= 0.3), (_FAILS, rate <= 0.05)):
            old, body = known.get(template.format(name)), f"{kept[path]} of the last {tried[path]} were kept"
            if not old and holds:
                draft.add("heuristic", template.format(name), body, trust="verified", files=(name,))
            elif old and _may_touch(draft, old.id) and holds:
                draft.update(old.id, body=body, trust="verified", seen=draft.memory.age, note="")
            elif old and _may_touch(draft, old.id) and old.trust != "deprecated":
                operations.supersede(draft, old.id, body)


def stale_beliefs(memory: Memory) -> Iterable[Record]:
    """Claims that were trusted long ago, about code that has changed since."""
    limit = memory.age - UNCONFIRMED_FOR
    claims = (record for record in memory.records.values() if record.author == "model" and record.evidence)
    return (
        record
        for record in claims
        if record.kind != "procedure"
        and record.seen <= limit
        and record.at_least("candidate")
        and memory.is_stale(record)
    )
