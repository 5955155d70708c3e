"""The lab's branches in the user's repo. Each move is a compare-and-swap."""

from __future__ import annotations

import itertools
import time
from collections.abc import Container
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.system.git import Git


def tip(git: Git, name: str) -> str:
    return git.resolve(f"refs/heads/{name}")


def checked_out(git: Git, name: str) -> bool:
    """In any worktree. One that is rebasing or bisecting the branch shows as detached, but will return to it."""
    if f"branch refs/heads/{name}" in git("worktree", "list", "--porcelain").split("\n"):
        return True
    common = Path(git("rev-parse", "--path-format=absolute", "--git-common-dir"))
    notes = (
        folder / note
        for folder in (common, *common.glob("worktrees/*"))
        for note in ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")
    )
    return any(
        note.is_file() and note.read_text(errors="replace").strip() in (name, f"refs/heads/{name}") for note in notes
    )


def move(git: Git, name: str, new: str, old: str) -> bool:
    """False if the branch is not at `old`; an empty `old` creates it."""
    return git.succeeds("update-ref", "-m", "autoresearch", f"refs/heads/{name}", new, old)


def free_name(git: Git, prefix: str, used: Container[str]) -> str:
    """`PREFIX/YYYYMMDD`, with a suffix if that is taken."""
    if tip(git, prefix):  # git cannot have both a branch `a` and a branch `a/b`
        return unused(git, f"{prefix}-{time.strftime('%Y%m%d')}", used)
    return unused(git, f"{prefix}/{time.strftime('%Y%m%d')}", used)


def unused(git: Git, stem: str, used: Container[str] = ()) -> str:
    names = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
    return next(name for name in names if name not in used and not git("for-each-ref", f"refs/heads/{name}"))


def head(git: Git) -> str:
    commit = git.resolve("HEAD")
    if not commit:
        raise UsageError("the repo has no commit yet; commit the code that the study should start from")
    return commit
