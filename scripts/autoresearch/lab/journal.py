"""The append-only, hash-chained journal: one JSON object a line."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autoresearch.errors import LabError
from autoresearch.records import Json

FORMAT = 1
_TRAILER = len(b',"hash":""}\n') + 64


class Damaged(LabError):
    pass


@dataclass(frozen=True)
class Position:
    """The end of an event. Event `seq` is on line `seq`."""

    seq: int = 0
    offset: int = 0
    hash: str = ""


def _link(previous: str, body: bytes) -> str:
    return hashlib.sha256(previous.encode() + body).hexdigest()


def encode(after: Position, kind: str, data: Json) -> tuple[bytes, Position]:
    event = {"v": FORMAT, "seq": after.seq + 1, "t": round(time.time(), 3), "type": kind, **data}
    body = json.dumps(event, separators=(",", ":"), allow_nan=False).encode()[:-1]
    digest = _link(after.hash, body)
    line = body + b',"hash":"' + digest.encode() + b'"}\n'
    return line, Position(after.seq + 1, after.offset + len(line), digest)


def write(path: Path, at: Position, line: bytes, durable: bool = True) -> None:
    """Append at `at`, which drops a torn line that a kill or a full disk left there."""
    with path.open("ab", buffering=0) as file:
        file.truncate(at.offset)
        rest = memoryview(line)
        while rest:
            rest = rest[file.write(rest) :]
        if durable:
            os.fsync(file.fileno())


def read(path: Path, after: Position | None = None) -> Iterator[tuple[Json, Position]]:
    """The verified events past `after`. An unfinished last line is no event."""
    at = after or Position()
    with path.open("rb") as file:
        file.seek(at.offset)
        for line in file:
            if not line.endswith(b"\n"):
                return
            digest = _link(at.hash, line[:-_TRAILER])
            if line[-_TRAILER:] != b',"hash":"' + digest.encode() + b'"}\n':
                raise Damaged(
                    f"{path} is damaged at line {at.seq + 1}: its hash chain breaks there; restore the file from a "
                    "backup, or archive the lab with `autoresearch init --restart` (kept commits stay on their branch)"
                )
            event = json.loads(line)
            if event["v"] > FORMAT:
                raise LabError(f"{path} line {at.seq + 1} is from a newer autoresearch; update this one")
            at = Position(at.seq + 1, at.offset + len(line), digest)
            yield event, at


def ends_at(path: Path, at: Position) -> bool:
    """Whether the event that `at` describes is still where it was."""
    with path.open("rb") as file:
        file.seek(max(0, at.offset - _TRAILER))
        return at.offset == 0 or file.read(_TRAILER) == b',"hash":"' + at.hash.encode() + b'"}\n'


def digest(path: Path, length: int) -> str:
    """A hash of the first `length` bytes: far quicker to check than the chain."""
    running = hashlib.sha256()
    with path.open("rb") as file:
        while length and (block := file.read(min(length, 1 << 20))):
            running.update(block)
            length -= len(block)
    return running.hexdigest()
