"""The real diff between two commits, as records for the rules."""

from __future__ import annotations

import hashlib
import io
import re
from dataclasses import dataclass

from autoresearch.records import FileChange
from autoresearch.system.git import Git

MAX_FILES = 5000
MAX_BYTES = 50 << 20
MAX_TEXT = 4 << 20  # a larger file is known by its blob alone, like a binary one
ABSENT, SUBMODULE = "000000", "160000"
Lines = tuple[tuple[int, str], ...]


class TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    path: str
    old_mode: str
    new_mode: str
    old: str
    new: str


def entries(git: Git, base: str, commit: str) -> list[Entry]:
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", base, commit)
    return [Entry(path, *facts[1:].split()[:4]) for facts, path in zip(fields[::2], fields[1::2])]


def digest(changed: list[Entry]) -> str:
    return hashlib.sha256(ascii(changed).encode()).hexdigest()[:16]


def changes(git: Git, base: str, commit: str, changed: list[Entry]) -> list[FileChange]:
    if len(changed) > MAX_FILES:
        raise TooLarge(f"the change touches {len(changed):,} files, past the limit of {MAX_FILES:,}")
    sides = [side for entry in changed for side in ((entry.old_mode, entry.old), (entry.new_mode, entry.new))]
    texts = _texts(git, sorted({blob for mode, blob in sides if mode not in (ABSENT, SUBMODULE)}))
    hunks = _hunks(git.raw("diff-tree", "-p", "-U0", "--no-renames", "--full-index", base, commit))
    result = []
    for entry in changed:
        none = "0" * len(entry.old)  # git shows a change of type as a removal and an addition
        split = (hunks.get((none, entry.new), ((), ()))[0], hunks.get((entry.old, none), ((), ()))[1])
        old = None if entry.old_mode == ABSENT else texts.get(entry.old, f"\0{entry.old}")
        new = None if entry.new_mode == ABSENT else texts.get(entry.new, f"\0{entry.new}")
        lines = hunks.get((entry.old, entry.new), split)
        result.append(FileChange(entry.path, old, new, entry.old_mode, entry.new_mode, *lines))
    return result


def _texts(git: Git, blobs: list[str]) -> dict[str, str]:
    listing = git("cat-file", "--batch-check=%(objectsize)", stdin="".join(f"{blob}\n" for blob in blobs).encode())
    sizes = dict(zip(blobs, map(int, listing.split())))
    if sum(sizes.values()) > MAX_BYTES:
        raise TooLarge(f"the changed files hold {sum(sizes.values()) >> 20} MB, past the limit of {MAX_BYTES >> 20} MB")
    wanted = [blob for blob in blobs if sizes[blob] <= MAX_TEXT]
    stream = io.BytesIO(git.raw("cat-file", "--batch", stdin="".join(f"{blob}\n" for blob in wanted).encode()))
    texts = {}
    for blob in wanted:
        stream.readline()
        content = stream.read(sizes[blob] + 1)[:-1]
        if b"\0" not in content[:8000]:  # git's own test for binary content
            texts[blob] = content.decode(errors="surrogateescape")
    return texts


def _hunks(patch: bytes) -> dict[tuple[str, str], tuple[Lines, Lines]]:
    """(old blob, new blob) -> (added lines, removed lines). Blobs need no unquoting, as paths would."""
    found = {}
    for section in ("\n" + patch.decode(errors="surrogateescape")).split("\ndiff --git ")[1:]:
        head, *hunks = section.split("\n@@ ")
        blobs = re.search(r"^index (\w+)\.\.(\w+)", head, re.MULTILINE)
        added: list[tuple[int, str]] = []
        removed: list[tuple[int, str]] = []
        for hunk in hunks:
            header, *lines = hunk.split("\n")
            old_at, new_at = (int(side[1:].split(",")[0]) for side in header.split(" ")[:2])
            removed += enumerate((line[1:] for line in lines if line.startswith("-")), old_at)
            added += enumerate((line[1:] for line in lines if line.startswith("+")), new_at)
        if blobs:
            found[blobs[1], blobs[2]] = (tuple(added), tuple(removed))
    return found
