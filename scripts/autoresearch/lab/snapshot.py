"""The cached fold of the journal, so that start-up replays only the newest events. It is safe to delete."""

from __future__ import annotations

import json
import zlib
from pathlib import Path

from autoresearch import __version__
from autoresearch.lab.journal import Position
from autoresearch.records import Json
from autoresearch.system.files import write_atomic

NAME = ".snapshot"


def save(lab: Path, at: Position, digest: str, parts: list[Json]) -> None:
    """One part a line, so that `status` need not parse the memory."""
    lines = [json.dumps(part, separators=(",", ":")) + "\n" for part in parts]
    sums = [zlib.crc32(line.encode()) for line in lines]
    head = {"engine": __version__, "at": vars(at), "digest": digest, "sums": sums}
    write_atomic(lab / NAME, "".join([json.dumps(head) + "\n", *lines]))


def load(lab: Path, count: int) -> tuple[Position, str, list[Json]] | None:
    """The first `count` parts, or None if the file is missing, damaged or from another engine."""
    try:
        with (lab / NAME).open("rb") as file:
            head, parts = json.loads(file.readline()), []
            if head["engine"] != __version__:
                return None
            for expected in head["sums"][:count]:
                line = file.readline()
                if zlib.crc32(line) != expected:
                    return None
                parts.append(json.loads(line))
            return Position(**head["at"]), head["digest"], parts
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
