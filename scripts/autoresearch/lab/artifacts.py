"""`artifacts/ID/`: the files that a kept change's measurement wrote, such as a checkpoint, under a cap on disk use.

The files are copied as soon as a change may be kept, because the checks that follow reuse its tree. They are dropped
again if it is refused.
"""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autoresearch.lab.config import Config
from autoresearch.lab.folder import Folder
from autoresearch.lab.state import State
from autoresearch.lab.worktree import WorkTree
from autoresearch.records import BUILT_ON, KEPT, Experiment
from autoresearch.rules import globs
from autoresearch.system.files import remove

_MEGABYTE = 1 << 20
_SMALL_SHARE = 0.01  # of the cap


@dataclass(frozen=True, order=True)
class _Saved:
    """The order is that of pruning: the oldest first, but small files last, so curves outlast checkpoints."""

    is_small: bool
    saved_ns: int
    size: int
    path: Path


def home(folder: Folder, experiment: str) -> Path:
    return folder.path / "artifacts" / experiment


def files(folder: Folder, experiment: str) -> list[Path]:
    """What is saved of one experiment."""
    return _files_under(home(folder, experiment))


def save(folder: Folder, config: Config, tree: WorkTree, experiment: str) -> str:
    """Copy what the last measurement wrote into the tree. Returns what the user should know of that, or ""."""
    if not config.artifacts:
        return ""
    project = tree.path / config.project_dir
    written = _written(tree, project, config.artifacts)
    if not written:
        return f"nothing that its measurement wrote matches `artifacts` ({', '.join(config.artifacts)})"
    target = home(folder, experiment)
    remove(target)
    room = config.artifacts_max_mb * _MEGABYTE or float("inf")
    too_large = []
    for source in sorted(written, key=lambda path: path.stat().st_size):
        name = source.relative_to(project)
        room -= source.stat().st_size
        if room < 0:
            too_large.append(str(name))
            continue
        try:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target / name)
        except OSError as error:  # a full disk must not cost the change itself
            remove(target)
            return f"its artifacts could not be saved: {error.strerror}"
    if too_large:
        return f"{too_large[0]} was not saved, as it does not fit in artifacts_max_mb ({config.artifacts_max_mb:g})"
    return ""


def settle(folder: Folder, max_mb: float, state: State, row: Experiment) -> None:
    """An experiment has ended. Its files stay if it is kept or provisional, and older ones make room for them."""
    own = home(folder, row.id)
    if not own.parent.is_dir():
        return
    if row.settles:
        _take_over(folder, state.experiments[row.settles], row)
    if row.status not in BUILT_ON:
        remove(own)
    elif max_mb:
        needed = {state.current.tip_id, state.incumbent.id, *state.unfinished}
        _prune(own.parent, max_mb * _MEGABYTE, needed)


def _take_over(folder: Folder, provisional: Experiment, row: Experiment) -> None:
    """The files go to the row that lands the change, unless they came from code that has a refused change in it."""
    saved = home(folder, provisional.id)
    if not saved.is_dir():
        return
    if row.status in KEPT and folder.git.succeeds("diff-tree", "--quiet", provisional.commit, row.commit):
        remove(home(folder, row.id))
        saved.rename(home(folder, row.id))
    else:
        remove(saved)


def _written(tree: WorkTree, project: Path, patterns: list[str]) -> list[Path]:
    """The matching files that are newer than the tree's reset. A link is left out, as it could lead anywhere."""
    reset_ns = (tree.path / ".git").stat().st_mtime_ns
    found = []
    for name in tree.git.fields("ls-files", "-z", "--others", "--modified"):
        path = tree.path / name
        if project not in path.parents or not globs.matches(str(path.relative_to(project)), patterns):
            continue
        if path.is_file() and not path.is_symlink() and path.stat().st_ctime_ns >= reset_ns:
            found.append(path)
    return found


def _prune(top: Path, max_bytes: float, needed: set[str]) -> None:
    """The files of the `needed` experiments count towards the cap, but are never removed."""
    total = 0
    removable = []
    for path in _files_under(top):
        with suppress(FileNotFoundError):  # another worker is replacing its own
            stat = path.stat()
            total += stat.st_size
            if path.relative_to(top).parts[0] not in needed:
                removable.append(_Saved(stat.st_size < _SMALL_SHARE * max_bytes, stat.st_mtime_ns, stat.st_size, path))
    for file in sorted(removable):
        if total <= max_bytes:
            return
        file.path.unlink()
        total -= file.size
        with suppress(OSError):  # not empty yet
            os.removedirs(file.path.parent)


def _files_under(top: Path) -> list[Path]:
    return sorted(path for path in top.rglob("*") if path.is_file())
