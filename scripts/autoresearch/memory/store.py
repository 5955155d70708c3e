"""The memory: a fold over the journal's `memory` events, each a list of [key, before, after]."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from autoresearch.memory import words
from autoresearch.memory.index import Index
from autoresearch.memory.record import Record, frozen
from autoresearch.records import KEPT, Json

INDEXED_BODY = 1000
NEAR_DUPLICATE = 0.8


def is_record(key: str) -> bool:
    """Records are m1, m2...; any other key names a setting."""
    return key[0] == "m" and key[1:].isdigit()


def compact(change: list[Any]) -> list[Any]:
    """Every recalled record's salience moves in every experiment, so that change is journaled as bare numbers."""
    key, before, after = change
    bare = is_record(key) and list(after or ()) == ["salience"]
    return [key, before["salience"], after["salience"]] if bare else change


def changes_of(event: Json) -> Iterator[tuple[str, Any, Any]]:
    for key, before, after in event["changes"]:
        bare = isinstance(after, int) and is_record(key)
        yield (key, {"salience": before}, {"salience": after}) if bare else (key, before, after)


def record_terms(record: Record) -> list[str]:
    return words.terms(" ".join([record.gist, record.body[:INDEXED_BODY], record.keywords, *record.files]))


class Memory:
    def __init__(self) -> None:
        self.records: dict[str, Record] = {}
        self.settings: Json = {}  # strategies, knobs and the tuner's state
        self.age = 0  # experiments that this lab has run
        self.changed: dict[str, int] = {}  # path -> the age at which a keep last changed it
        self.unlearned: dict[str, Json] = {}  # experiment -> its reply and what was recalled for it
        self.index = Index()
        self.standing: dict[str, None] = {}  # what a person wrote or locked
        self._by_text: dict[tuple[str, str, str], str] = {}

    def strategy(self, role: str) -> str:
        pinned = self.settings.get(f"pinned.{role}")
        default = "guard" if role == "critic" else "explore"
        return str(pinned["name"] if pinned else self.settings.get(f"strategy.{role}", default))

    def identical(self, kind: str, gist: str, body: str) -> Record | None:
        return self.records.get(self._by_text.get((kind, gist, body), ""))

    def similar(self, gist: str) -> Iterator[Record]:
        """The records in use that say nearly the same."""
        wanted = frozenset(words.terms(gist))
        for number in self.index.sharing(wanted, 12):
            record = self.records.get(f"m{number}")
            if record and record.live and words.overlap(wanted, frozenset(words.terms(record.gist))) >= NEAR_DUPLICATE:
                yield record

    def newest(self, count: int) -> Iterator[Record]:
        names = (f"m{number}" for number in range(len(self.index), max(0, len(self.index) - count), -1))
        return (self.records[name] for name in names if name in self.records)

    def is_stale(self, record: Record) -> bool:
        """Whether a keep has changed the code that it concerns."""
        return any(self.changed.get(path, 0) > record.seen for path in record.files)

    def apply(self, event: Json) -> None:
        if event["type"] == "memory":
            for key, _, after in changes_of(event):
                self._change(key, after)
            for name in event.get("learned", ()):
                self.unlearned.pop(name, None)
        elif event["type"] == "result":
            row = event["experiment"]
            self.age += 1
            self.unlearned[row["id"]] = {"reply": event.get("reply") or {}, "recalled": event.get("recalled") or []}
            if row["status"] in KEPT:
                self.changed.update(dict.fromkeys(row["files"], self.age))
        elif event["type"] == "import":
            self.unlearned.update((row["id"], {}) for row in event["experiments"] if row["status"] != "baseline")

    def _change(self, key: str, after: Any) -> None:
        if not is_record(key):
            self.settings[key] = after
            if after is None:
                del self.settings[key]
            return
        old = self.records.get(key)
        if old:
            self._by_text.pop((old.kind, old.gist, old.body), None)
            self.standing.pop(key, None)
        if after is None:
            del self.records[key]
            return
        record = old._replace(**frozen(after)) if old else Record(key, **frozen(after))
        self._put(record)
        if int(key[1:]) > len(self.index):
            self.index.add(record_terms(record))

    def _put(self, record: Record) -> None:
        self.records[record.id] = record
        self._by_text[record.kind, record.gist, record.body] = record.id
        if record.live and (record.locked or record.author == "person"):
            self.standing[record.id] = None

    def dump(self) -> Json:
        plain = {name: getattr(self, name) for name in ("settings", "age", "changed", "unlearned")}
        return {**plain, "records": list(self.records.values()), "index": self.index.dump()}

    @classmethod
    def load(cls, data: Json) -> Memory:
        memory = cls()
        memory.settings, memory.age, memory.changed = data["settings"], data["age"], data["changed"]
        memory.unlearned, memory.index = data["unlearned"], Index.load(data["index"])
        for row in data["records"]:
            memory._put(_from_row(row))
        return memory


def _from_row(row: list[Any]) -> Record:
    name, kind, gist, body, trust, author, origin, seen, files, evidence, salience, uses, locked, links, *rest = row
    shared = sys.intern
    return Record(
        name, shared(kind), gist, body, shared(trust), shared(author), origin, seen, tuple(map(shared, files)),
        tuple(evidence), salience, uses, locked, tuple(map(tuple, links)), *rest,
    )  # fmt: skip
