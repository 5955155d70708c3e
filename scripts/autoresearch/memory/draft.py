"""The one write path. A draft collects changes and gives them up only if every invariant holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from autoresearch.errors import UsageError
from autoresearch.memory import strategies
from autoresearch.memory.record import LAYERS, MAX_BODY, MAX_GIST, RANK, Record
from autoresearch.memory.store import Memory, compact
from autoresearch.records import Json

MAX_REMOVALS = 50


class Refused(UsageError):
    """Nothing was written."""


class Draft:
    """`actor` is "lab" (acting on evidence), "model" or "person". An undo is a person's, with `force`."""

    def __init__(self, memory: Memory, actor: str, force: bool = False) -> None:
        self.memory, self.actor, self.force = memory, actor, force
        self.records: dict[str, Record | None] = {}
        self.settings: Json = {}
        self._new: dict[tuple[str, str, str], str] = {}

    def find(self, name: str) -> Record | None:
        return self.records[name] if name in self.records else self.memory.records.get(name)

    def get(self, name: str) -> Record:
        record = self.find(name)
        if not record:
            raise Refused(f'there is no record "{name}"; `autoresearch memory list` shows the ids')
        return record

    def identical(self, kind: str, gist: str, body: str = "") -> Record | None:
        found = self.memory.identical(kind, gist, body)
        return self.find(found.id if found else self._new.get((kind, gist, body), ""))

    def add(self, kind: str, gist: str, body: str = "", **fields: Any) -> Record:
        """The new record, or the identical one that is there already."""
        record = self.identical(kind, gist, body)
        if not record:
            name = f"m{len(self.memory.index) + len(self._new) + 1}"
            record = Record(name, kind, gist, body, **{"author": self.actor, "seen": self.memory.age, **fields})
            self.records[name], self._new[kind, gist, body] = record, name
        return record

    def update(self, name: str, **fields: Any) -> None:
        self.records[name] = self.get(name)._replace(**fields)

    def setting(self, key: str) -> Any:
        return self.settings.get(key, self.memory.settings.get(key))

    def changes(self) -> list[list[Any]]:
        """[key, before, after], with only the fields that differ. Raises Refused; so does a check that throws."""
        for check in _CHECKS:
            for problem in check(self):
                raise Refused(problem)
        records = [compact([name, *_difference(old, new)]) for name, old, new in self.pairs()]
        return records + [[key, self.memory.settings.get(key), value] for key, value in self.new_settings()]

    def pairs(self) -> Iterator[tuple[str, Record | None, Record | None]]:
        found = ((name, self.memory.records.get(name), new) for name, new in self.records.items())
        return (pair for pair in found if pair[1] != pair[2])

    def new_settings(self) -> list[tuple[str, Any]]:
        return [(key, value) for key, value in self.settings.items() if value != self.memory.settings.get(key)]


def removal_limit(memory: Memory) -> int:
    count = len(memory.records)
    return MAX_REMOVALS if count < 20 else min(MAX_REMOVALS, count // 4)


def _difference(old: Record | None, new: Record | None) -> tuple[Json | None, Json | None]:
    if not (old and new):
        return (old.fields() if old else None, new.fields() if new else None)
    names = [name for name, was, now in zip(Record._fields, old, new) if was != now]
    return {name: getattr(old, name) for name in names}, {name: getattr(new, name) for name in names}


def _shape(draft: Draft) -> Iterator[str]:
    for _, _, new in draft.pairs():
        if new and new.kind not in LAYERS:
            yield f'"{new.kind}" is no kind of record; use one of {", ".join(LAYERS)}'
        if new and not 0 < len(new.gist) <= MAX_GIST:
            yield f"a record's text must have 1 to {MAX_GIST} characters; put the rest in --body"
        if new and len(new.body) > MAX_BODY:
            yield f"a record's body can have at most {MAX_BODY:,} characters; shorten it"


def _locks(draft: Draft) -> Iterator[str]:
    for name, old, new in draft.pairs():
        if draft.actor != "person" and any(record and record.locked for record in (old, new)):
            yield "only a person sets a lock, or changes a locked record"
        if old and old.locked and not draft.force:
            yield f"{name} is locked; `autoresearch memory unlock {name} --force` frees it"
        if old and old.trust == "retired" and not draft.force:
            yield f"{name} was forgotten; only `autoresearch undo` brings it back"


def _model_rights(draft: Draft) -> Iterator[str]:
    if draft.actor != "model":
        return
    for name, old, new in draft.pairs():
        if not new or RANK[new.trust] > RANK[old.trust if old else "untrusted"]:
            yield "only evidence or a person raises trust"
        if old and old.author != "model":
            yield f"{name} is a measured result or a person's, so a model cannot change it"
    if draft.new_settings():
        yield "a model cannot change strategies or knobs"


def _removals(draft: Draft) -> Iterator[str]:
    removed = [new for _, old, new in draft.pairs() if old and old.live and not (new and new.live)]
    if len(removed) > removal_limit(draft.memory):
        yield f"one step may remove {removal_limit(draft.memory)} records, not {len(removed)}; do it in parts"
    if any(new and not new.note for new in removed) and not draft.force:
        yield "removing a record needs a reason; give --reason"


def _settings(draft: Draft) -> Iterator[str]:
    for key, value in draft.new_settings():
        group, _, name = key.partition(".")
        if group in ("strategy", "pinned", "knob") and draft.memory.settings.get("safe_mode"):
            yield "safe mode freezes strategies and knobs; `autoresearch memory safe-mode off` ends it"
        if group not in _SETTINGS or not (value is None or _SETTINGS[group](name, value)):
            yield f"{key} cannot be set to {value}"


def _is_stack(role: str, name: str) -> bool:
    return role in strategies.ROLES and name in strategies.STACKS


def _is_pin(role: str, pin: Json) -> bool:
    within = (name in strategies.PARAMETERS and strategies.clamp(name, at) == at for name, at in pin["set"].items())
    return _is_stack(role, pin["name"]) and all(within)


def _is_knob(name: str, value: float) -> bool:
    return name in strategies.KNOBS and strategies.KNOBS[name].low <= value <= strategies.KNOBS[name].high


_SETTINGS: dict[str, Callable[[str, Any], bool]] = {
    "strategy": _is_stack,
    "pinned": _is_pin,
    "knob": _is_knob,
    "arm": lambda name, _: name[:-1] in strategies.KNOBS,
    "trial": lambda _, trial: trial["arm"][:-1] in strategies.KNOBS,
    "safe_mode": lambda _, value: value is True,
    "consolidated": lambda _, age: age >= 0,
}
_CHECKS = (_shape, _locks, _model_rights, _removals, _settings)
