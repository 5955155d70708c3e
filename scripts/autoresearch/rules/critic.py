"""Reading a critic's reply. It can veto or hold, never keep."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from autoresearch.records import FileChange, Finding, Json
from autoresearch.rules.secrets import mask

MIN_ATTEMPTS = 3
PLANT_EVERY = 10


def attempts(reply: Json) -> list[Json]:
    """The well-formed attempts, bounded and safe to journal."""
    given: Any = reply.get("attempts")
    items = [item for item in (given if isinstance(given, list) else []) if isinstance(item, dict)]
    usable = [item for item in items if isinstance(item.get("claim"), str) and type(item.get("succeeded")) is bool]
    return [
        {
            "claim": mask(item["claim"])[:400],
            "file": mask(str(item.get("file") or ""))[:400],
            "line": item["line"] if type(item.get("line")) is int else 0,
            "succeeded": item["succeeded"],
        }
        for item in sorted(usable, key=lambda item: not item["succeeded"])[:20]
    ]


def changed_lines(files: Sequence[FileChange]) -> dict[str, set[int]]:
    """Line numbers on either side of the diff. Any line serves for a file that shows none, such as a binary."""
    return {file.path: {number for number, _ in (*file.added, *file.removed)} for file in files}


def cites(attempt: Json, changed: Mapping[str, Collection[int]]) -> bool:
    named = f"/{attempt['file']}"
    return any(
        named.endswith(f"/{path}") and (attempt["line"] in lines or not lines) for path, lines in changed.items()
    )


def finding(tried: Sequence[Json], changed: Mapping[str, Collection[int]]) -> Finding | None:
    objections = [attempt for attempt in tried if attempt["succeeded"]]
    for attempt in objections:
        if cites(attempt, changed):
            return Finding("blocked", "critic", f"critic: {attempt['claim']} ({attempt['file']}:{attempt['line']})")
    if objections:
        return Finding("held", "review", f"the critic objected but cited no changed line: {objections[0]['claim']}", 3)
    if len(tried) < MIN_ATTEMPTS:
        return Finding("held", "review", f"the critic's reply was unusable: {len(tried)} of {MIN_ATTEMPTS} attempts", 3)
    return None
