"""The cached fold of the journal, so that start-up replays only the newest events. It is safe to delete."""

from __future__ import annotations

import json
import zlib
from pathlib import Path

from autoresearch.lab.journal import Position
from autoresearch.records import Json
from autoresearch.system.files import PACKAGE, write_atomic

NAME = ".snapshot"


def _engine() -> int:
    """Changes with the code that folds, so that no other engine takes this fold for its own."""
    folds = [
        PACKAGE / "records.py",
        PACKAGE / "lab/state.py",
        *PACKAGE.glob("memory/*.py"),
        *PACKAGE.glob("search/*.py"),
    ]
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folds)))


def save(lab: Path, at: Position, digest: str, parts: list[Json]) -> None:
    """One part a line, so that `status` need not parse the memory."""
    lines = [json.dumps(part, separators=(",", ":")) + "\n" for part in parts]
    sums = [zlib.crc32(line.encode()) for line in lines]
    head = {"engine": _engine(), "at": vars(at), "digest": digest, "sums": sums}
    write_atomic(lab / NAME, "".join([json.dumps(head) + "\n", *lines]))


def load(lab: Path, count: int) -> tuple[Position, str, list[Json]] | None:
    """The first `count` parts, or None if the file is missing, damaged or from another engine."""
    try:
        with (lab / NAME).open("rb") as file:
            head, parts = json.loads(file.readline()), []
            if head["engine"] != _engine():
                return None
            for expected in head["sums"][:count]:
                line = file.readline()
                if zlib.crc32(line) != expected:
                    return None
                parts.append(json.loads(line))
            return Position(**head["at"]), head["digest"], parts
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
