"""The lifecycle. A person's verb and a model's request are the same function; the draft decides what each may do."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from autoresearch.memory.draft import Draft, Refused
from autoresearch.memory.record import RELATIONS, Record, frozen
from autoresearch.memory.store import changes_of, is_record
from autoresearch.records import Json

_UP = {
    "expired": "candidate",
    "untrusted": "candidate",
    "deprecated": "candidate",
    "candidate": "verified",
    "verified": "promoted",
}
_DOWN = {"promoted": "verified", "verified": "candidate", "candidate": "untrusted"}
_FEEDBACK: Json = {"salience": 0, "uses": 0}


@dataclass(frozen=True)
class Request:
    op: str
    id: str = ""
    text: str = ""  # a claim, or the reason for a demotion or removal
    body: str = ""
    kind: str = ""
    relation: str = ""
    target: str = ""
    parts: Sequence[str] = ()
    origin: str = ""


def perform(draft: Draft, request: Request) -> None:
    _OPERATIONS[request.op](draft, request)


def link(draft: Draft, name: str, relation: str, target: str) -> None:
    links = draft.get(name).links
    if (relation, target) not in links:
        draft.update(name, links=(*links, (relation, target)))


def supersede(draft: Draft, name: str, why: str) -> None:
    old = draft.get(name)
    if old.live:
        draft.update(name, trust="deprecated" if old.at_least("deprecated") else "expired", note=why)


def _remember(draft: Draft, request: Request) -> None:
    trust = "verified" if draft.actor == "person" else "untrusted"
    record = draft.add(request.kind or "fact", request.text, request.body, trust=trust, origin=request.origin)
    if draft.actor == "person" and not record.at_least(trust):
        draft.update(record.id, trust=trust, author="person")


def _promote(draft: Draft, request: Request) -> None:
    trust = draft.get(request.id).trust
    draft.update(request.id, trust=_UP.get(trust, "promoted"))


def _demote(draft: Draft, request: Request) -> None:
    trust = draft.get(request.id).trust
    if trust not in _DOWN:
        raise Refused(f"{request.id} is {trust} already; `expire` or `forget` removes it")
    draft.update(request.id, trust=_DOWN[trust], note=request.text, seen=draft.memory.age)


def _lock(draft: Draft, request: Request) -> None:
    draft.update(request.id, locked=request.op == "lock")


def _remove(draft: Draft, request: Request) -> None:
    if not request.text:
        raise Refused("removing a record needs a reason; give --reason")
    draft.update(request.id, trust="expired" if request.op == "expire" else "retired", note=request.text)


def _link(draft: Draft, request: Request) -> None:
    if request.relation not in RELATIONS or draft.get(request.target).id == request.id:
        raise Refused(f"a link joins two different records by one of {', '.join(RELATIONS)}")
    link(draft, request.id, request.relation, request.target)
    if request.relation == "supersedes":
        supersede(draft, request.target, f"superseded by {request.id}")


def _split(draft: Draft, request: Request) -> None:
    parent = draft.get(request.id)
    if len(set(request.parts)) < 2 or parent.gist in request.parts:
        raise Refused("a split needs two or more different parts, none equal to the whole")
    trust = parent.trust if draft.actor == "person" and parent.live else "untrusted"
    children = [
        draft.add(parent.kind, part, trust=trust, origin=parent.origin, files=parent.files) for part in request.parts
    ]
    for child in children:
        link(draft, child.id, "supersedes", parent.id)
    draft.update(parent.id, trust="retired", note="split into " + ", ".join(child.id for child in children))


def _rethink(draft: Draft, request: Request) -> None:
    doubted = draft.get(request.id)
    trust = "candidate" if draft.actor == "person" else "untrusted"
    counter = draft.add("hypothesis", request.text, trust=trust, origin=request.origin, files=doubted.files)
    if counter.id == doubted.id:
        raise Refused(f"that is what {doubted.id} says already; give the opposing claim")
    link(draft, counter.id, "contradicts", doubted.id)


_OPERATIONS: dict[str, Callable[[Draft, Request], None]] = {
    "remember": _remember,
    "promote": _promote,
    "demote": _demote,
    "lock": _lock,
    "unlock": _lock,
    "expire": _remove,
    "forget": _remove,
    "link": _link,
    "split": _split,
    "rethink": _rethink,
}


def undo(draft: Draft, event: Json) -> None:
    """The inverse of an event's changes, if what it wrote still stands."""
    for key, before, after in changes_of(event):
        if not _stands(draft, key, before, after):
            raise Refused(f"{key} has changed since; undo the later change first (`autoresearch memory log`)")
        if not is_record(key):
            draft.settings[key] = before
        elif before is None:
            draft.records[key] = None
        elif after is None:
            draft.records[key] = Record(key, **frozen(before))
        else:
            draft.update(key, **frozen(before))


def _stands(draft: Draft, key: str, before: Any, after: Any) -> bool:
    if not is_record(key):
        return bool(draft.setting(key) == after)
    now = draft.find(key)
    if now is None or after is None:
        return now is None and after is None
    if now.locked and not after.get("locked"):
        raise Refused(f"{key} is locked; `autoresearch memory unlock {key} --force` frees it")
    if before is None:  # being recalled is no change worth refusing for
        return now._replace(**_FEEDBACK) == Record(key, **frozen({**after, **_FEEDBACK}))
    return (now.trust != "retired" or "trust" in after) and now == now._replace(**frozen(after))
