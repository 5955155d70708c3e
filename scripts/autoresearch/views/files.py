"""The lab's derived files. They are written from the journal, and never read back as facts."""

from __future__ import annotations

import os
from pathlib import Path
from time import monotonic

from autoresearch.errors import UsageError
from autoresearch.lab.folder import Folder
from autoresearch.lab.store import Lab
from autoresearch.records import Experiment
from autoresearch.system.files import remove, signature, write_atomic
from autoresearch.views import markdown, tables

_PAGES = {
    "eval-report.md": markdown.eval_report,
    "branches.md": markdown.branches,
    "dead-ends.md": markdown.dead_ends,
    "parking-lot.md": markdown.parking_lot,
}
_REST = 200  # times as long as the last refresh took, so that refreshing takes 0.5% of a run at most


class Publisher:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._results = _Ledger(lab.folder.path / "results.tsv")
        self._log = _Ledger(lab.folder.path / "log.md")
        self._written: set[str] = set()
        self._due = 0.0

    def add(self, experiment: Experiment) -> None:
        """Append the row of an experiment that has been journaled."""
        with self._lab.mutex:
            if not self._results.content:
                self.rebuild()
            if experiment.id not in self._written:
                self._results.append(tables.line(experiment))
                self._log.append(markdown.log_line(experiment))
                self._written.add(experiment.id)

    def refresh(self, force: bool = False) -> None:
        with self._lab.mutex:
            began = monotonic()
            if force or began >= self._due:
                for name, render in _PAGES.items():
                    path = self._lab.folder.path / name
                    _clear_impostor(path)
                    write_atomic(path, render(self._lab))
                self._due = began + (monotonic() - began) * _REST

    def rebuild(self) -> None:
        with self._lab.mutex:
            rows = self._lab.state.experiments
            self._results.restore(tables.table(rows.values()))
            self._log.restore(markdown.LOG_HEAD + "".join(map(markdown.log_line, rows.values())))
            self._written = set(rows)
            self.refresh(force=True)

    def intact(self) -> bool:
        """Whether results.tsv is as it was last written."""
        with self._lab.mutex:
            return not self._results.content or self._results.intact()


class _Ledger:
    """A file that grows in place, so that `tail -f` can follow it."""

    def __init__(self, path: Path) -> None:
        self.path, self.content = path, bytearray()
        self._signature: tuple[int, ...] | None = None

    def intact(self) -> bool:
        if signature(self.path) == self._signature:
            return True
        return _is_ordinary(self.path) and self._read(len(self.content) + 1) == self.content

    def append(self, text: str) -> None:
        intact, data = self.intact(), text.encode()
        _clear_impostor(self.path)
        with self.path.open("ab") as file:
            file.write(data)
        self.content += data
        self._signature = signature(self.path) if intact else None  # a new row must not hide someone's edit

    def restore(self, text: str) -> None:
        """Append what is missing. Only a file that says something else is written again from the top."""
        wanted = text.encode()
        _clear_impostor(self.path)
        with self.path.open("ab") as file:
            found = self._read(len(wanted) + 1)
            if not wanted.startswith(found):
                found = b""
                file.truncate(0)
            file.write(wanted[len(found) :])
        self.content, self._signature = bytearray(wanted), signature(self.path)

    def _read(self, limit: int) -> bytes:
        with self.path.open("rb") as file:
            return file.read(limit)


def _is_ordinary(path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and os.access(path, os.R_OK | os.W_OK)


def _clear_impostor(path: Path) -> None:
    """Writing through a link would change another file, and writing to a pipe would hang."""
    if not _is_ordinary(path) or path.stat().st_nlink > 1:
        remove(path)


def write_output(folder: Folder, path: Path, text: str) -> None:
    """Write a file that the user named, unless it belongs to the lab or to git."""
    target = path.expanduser().resolve()
    inside = [
        home
        for home in (folder.path, folder.git.git_dir)
        if any(parent.exists() and parent.samefile(home) for parent in target.parents)
    ]
    is_output = target.suffix in (".html", ".csv") or target.name in ("eval-report.md", "report.md")
    is_free = inside == [folder.path] and target.parent.samefile(folder.path) and (is_output or not target.exists())
    if inside and not is_free:
        raise UsageError(f"{path} is among the files of {inside[0].name}/, which must not be overwritten; name another")
    try:
        path.expanduser().write_bytes(text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}; name another file") from None
