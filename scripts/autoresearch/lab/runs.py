"""`runs/ID/`: each experiment's prompt, reply and output, under a cap on disk use."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path

from autoresearch.lab.folder import Folder
from autoresearch.rules.secrets import mask
from autoresearch.system.files import write_atomic

FOR_A_PERSON = ("why.md", "proposal.md")  # never pruned


class Runs:
    def __init__(self, folder: Folder, max_mb: float) -> None:
        self.folder, self.cap = folder, max_mb * (1 << 20)
        self._size: float | None = None
        self._lock = threading.Lock()

    def save(self, experiment: str, name: str, text: str) -> None:
        with self._lock:
            write_atomic(self.folder.run_dir(experiment) / name, mask(text))
            if self.cap:
                self._size = None if self._size is None else self._size + len(text.encode(errors="replace"))
                if self._size is None or self._size > self.cap:
                    self._size = self._prune()

    def _prune(self) -> float:
        """Oldest first, and down to four fifths so that it is seldom needed. Returns the size that is left."""
        folders = [entry.path for entry in os.scandir(self.folder.path / "runs") if entry.is_dir()]
        entries = (entry for folder in folders for entry in os.scandir(folder) if entry.name not in FOR_A_PERSON)
        files = sorted(
            (entry.stat().st_mtime_ns, entry.stat().st_size, entry.path) for entry in entries if entry.is_file()
        )
        total = sum(size for _, size, _ in files)
        for _, size, path in files if total > self.cap else ():
            if total <= 0.8 * self.cap:
                break
            os.unlink(path)
            total -= size
            with suppress(OSError):  # not empty yet
                Path(path).parent.rmdir()
        return total
