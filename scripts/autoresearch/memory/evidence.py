"""What a finished experiment proves: the only code that raises trust without a person."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from autoresearch.memory import operations, words
from autoresearch.memory.draft import Draft
from autoresearch.memory.record import MAX_EVIDENCE, Record
from autoresearch.memory.sanitise import claim, line
from autoresearch.records import KEPT, Experiment, Json

MAX_FILES = 3
CITED, IGNORED = 5, -2  # salience
# These say nothing about the idea, as the change never reached a verdict.
_UNMEASURED = ("agent", "no_change", "gave_up", "conflict", "quota", "repeat", "review")
_NEXT = {"expired": "candidate", "untrusted": "candidate", "candidate": "verified"}


def is_measured(row: Experiment) -> bool:
    return row.cause not in _UNMEASURED and row.status != "held"


def is_dead_end(row: Experiment) -> bool:
    return is_measured(row) and row.status not in (*KEPT, "inconclusive", "baseline")


def gist_of(row: Experiment) -> str:
    """A builder that tampered may be repeating orders that it read, so its words are not passed on."""
    said = "" if row.cause == "tamper" else claim(row.description)
    return said or line(f"A change to {', '.join(row.files[:MAX_FILES]) or 'nothing'}")


def outcome_of(row: Experiment) -> str:
    reason = "the holdout failed" if row.cause == "holdout" else claim(row.reason, 240)
    return f"{row.status}: {reason}" if reason else row.status


def record_result(draft: Draft, row: Experiment, keywords: str) -> Record:
    """Also confirms the earlier record of the same change, if it ended the same way."""
    kept, measured = row.status in KEPT, is_measured(row)
    kind = "procedure" if kept else "failure" if is_dead_end(row) else "episode"
    gist, files = gist_of(row), tuple(line(path) for path in row.files[:MAX_FILES])
    trust = "promoted" if kept else "candidate" if measured or row.status == "held" else "untrusted"
    if kind == "failure":
        for earlier in draft.memory.similar(gist):
            if earlier.kind == kind and earlier.author == "lab" and _agrees(earlier, row, gist):
                _confirm(draft, earlier, row.id)
    evidence = (row.id,) if measured else ()
    record = draft.add(
        kind, gist, outcome_of(row), trust=trust, origin=row.id, files=files, evidence=evidence, keywords=keywords
    )
    if measured:
        _confirm(draft, record, row.id, "promoted" if kept else "")
    return record


def _agrees(earlier: Record, row: Experiment, gist: str) -> bool:
    """The order of words counts: a list in place of a set is not a set in place of a list."""
    return earlier.body.partition(":")[0] == row.status and words.terms(earlier.gist) == words.terms(gist)


def _confirm(draft: Draft, record: Record, experiment: str, trust: str = "") -> None:
    if not (record.locked or record.trust == "retired" or experiment in record.evidence):
        evidence = (*record.evidence, experiment)[-MAX_EVIDENCE:]
        draft.update(
            record.id, trust=trust or _NEXT.get(record.trust, record.trust), evidence=evidence, seen=draft.memory.age
        )


def record_import(draft: Draft, row: Experiment) -> None:
    """Another tool measured it, so it is shown, but no certificate covers it and no agreement raises it."""
    kind = "failure" if is_dead_end(row) else "episode"
    draft.add(kind, gist_of(row), f"imported {outcome_of(row)}", trust="candidate", author="import", origin=row.id)


def record_lessons(draft: Draft, row: Experiment, lessons: Sequence[Json]) -> None:
    """A lesson is written before its change is measured, so only a keep speaks for it; saying it again does not."""
    files = tuple(line(path) for path in row.files[:MAX_FILES])
    for lesson in lessons:
        record = draft.add(lesson["kind"], lesson["text"], author="model", origin=row.id, files=files)
        if row.status in KEPT and record.author == "model":
            _confirm(draft, record, row.id, "promoted" if record.kind == "procedure" else "")


def record_feedback(draft: Draft, row: Experiment, recalled: Sequence[str], cited: Collection[str]) -> None:
    """Only what was in the prompt can be cited."""
    for record in map(draft.find, dict.fromkeys(recalled)):
        if not record or record.locked or record.trust == "retired":
            continue
        used, paid = record.id in cited, record.id in cited and row.status in KEPT
        step = CITED if paid else 0 if used else IGNORED
        draft.update(record.id, salience=min(100, max(0, record.salience + step)), uses=record.uses + used)
        if paid and record.author == "model":
            _confirm(draft, record, row.id)


def record_surprise(draft: Draft, row: Experiment, result: Record, prediction: str) -> None:
    predicted = claim(prediction, 120) or "otherwise"
    text = f'The reasoning behind "{line(result.gist, 200)}" may be wrong: it predicted {predicted}'
    if not draft.identical("hypothesis", text):
        operations.perform(draft, operations.Request("rethink", result.id, text, origin=row.id))


def record_reverted(draft: Draft, keeps: Collection[str]) -> None:
    for record in draft.memory.records.values():
        rests_on_them = record.evidence and all(name in keeps for name in record.evidence)
        if rests_on_them and record.at_least("candidate") and not record.locked:
            operations.supersede(draft, record.id, f"the commit of {record.evidence[-1]} was reverted")
