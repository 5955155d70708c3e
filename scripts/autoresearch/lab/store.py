"""An open lab: the journal's fold, and the one way to append to it."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from autoresearch.lab import journal, snapshot, state
from autoresearch.lab.folder import Folder
from autoresearch.lab.journal import Position
from autoresearch.records import Json
from autoresearch.system.files import locked

if TYPE_CHECKING:
    from autoresearch.memory.store import Memory
    from autoresearch.search.state import Search

# Lost to a power cut, these are redone or err on the safe side. The next flush takes them along.
_CAN_WAIT = ("start", "settle", "memory", "signals", "review", "outside")


class Lab:
    """`light` has no `memory` or `search` and trusts the snapshot: enough to show a status quickly."""

    memory: Memory
    search: Search

    def __init__(self, folder: Folder, light: bool = False) -> None:
        folder.require_lab()
        self.folder, self.light = folder, light
        self.state, self.at = state.State(), Position()
        self.mutex = threading.RLock()  # held by whoever reads the fold while workers run
        self._depth = 0
        parts = self._restore()
        if not light:
            self._load_learning(parts)
        self._saved = self.at.seq
        self.sync()

    @classmethod
    def create(cls, folder: Folder, lab_id: str) -> Lab:
        folder.journal.touch(exist_ok=False)
        lab = cls(folder)
        lab.append("lab", id=lab_id)
        return lab

    def _restore(self) -> list[Json]:
        """The snapshot's other parts, if it fits the journal."""
        path, cached = self.folder.journal, snapshot.load(self.folder.path, 1 if self.light else 3)
        if cached is None:
            return []
        at, digest, parts = cached
        if not journal.ends_at(path, at) or not (self.light or journal.digest(path, at.offset) == digest):
            return []
        self.at, self.state = at, state.load(parts[0])
        return parts[1:]

    def _load_learning(self, parts: list[Json]) -> None:
        from autoresearch.memory.store import Memory  # slow to import, and `status` has no use for them
        from autoresearch.search.state import Search

        self.memory, self.search = (Memory.load(parts[0]), Search.load(parts[1])) if parts else (Memory(), Search())

    def _fold(self, event: Json, at: Position) -> None:
        self.state.apply(event, self.at.offset)
        if not self.light:
            self.memory.apply(event)
            self.search.apply(event)
        self.at = at

    def sync(self) -> None:
        """Take in what other processes have appended."""
        with self.mutex:
            for event, at in journal.read(self.folder.journal, self.at):
                self._fold(event, at)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Decide and append on the newest state, with every other thread and process held off."""
        with self.mutex:
            self._depth += 1
            try:
                if self._depth > 1:
                    yield
                else:
                    with locked(self.folder.path):
                        self.sync()
                        yield
            finally:
                self._depth -= 1

    def append(self, kind: str, /, **data: Any) -> Json:
        """Journal one event and fold it. Events from a person's command carry `by="person"`."""
        with self.transaction():
            line, at = journal.encode(self.at, kind, data)
            self._write(line, durable=kind not in _CAN_WAIT or "by" in data)
            event: Json = json.loads(line)
            self._fold(event, at)
            return event

    def _write(self, line: bytes, durable: bool) -> None:
        journal.write(self.folder.journal, self.at, line, durable)

    def events(self) -> Iterator[Json]:
        """Every event from the first, with the chain verified."""
        return (event for event, _ in journal.read(self.folder.journal))

    def keep_event(self, experiment: str) -> Json:
        """The `result` event of a keep, which has its score and certificate."""
        with self.folder.journal.open("rb") as file:
            file.seek(self.state.certificates[experiment])
            event: Json = json.loads(file.readline())
            return event

    def save_snapshot(self, only_if_stale: bool = False) -> None:
        with self.mutex:
            behind = self.at.seq - self._saved
            if self.light or behind <= (max(500, self.at.seq // 100) if only_if_stale else 0):
                return
            digest = journal.digest(self.folder.journal, self.at.offset)
            parts = [state.dump(self.state), self.memory.dump(), self.search.dump()]
            snapshot.save(self.folder.path, self.at, digest, parts)
            self._saved = self.at.seq
