"""One change to the memory, and how a `memory` event of the journal spells it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from autoresearch.events import MemoryChanged


class Change(NamedTuple):
    """`key` is a record's id or a setting's name.

    For a record, `before` and `after` hold the fields that differ. For a setting they are its values.
    Either is None on the side where the record or setting does not exist.
    """

    key: str
    before: Any
    after: Any

    @property
    def is_of_record(self) -> bool:
        return self.key.startswith("m") and self.key[1:].isdigit()

    def to_journal(self) -> list[Any]:
        """Every recalled record's salience moves in every experiment, so that change is written as bare numbers."""
        if self.is_of_record and self.after and list(self.after) == ["salience"]:
            return [self.key, self.before["salience"], self.after["salience"]]
        return list(self)


def changes_of(event: MemoryChanged) -> Iterator[Change]:
    for entry in event.changes:
        change = Change(*entry)
        if isinstance(change.after, int) and change.is_of_record:
            change = Change(change.key, before={"salience": change.before}, after={"salience": change.after})
        yield change
