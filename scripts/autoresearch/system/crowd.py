"""Which of the judge's commands run at the same time. Two that use one file, database or port disturb each other."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from autoresearch.system.machine_lock import MachineLock


class _Own(threading.local):
    wants_solitude = False
    overlaps = 0


class Crowd:
    """Its lock is held for one command at a time and inside all others, so it never waits for a builder."""

    def __init__(self) -> None:
        self.is_disturbed = False  # once this is set, every command runs alone
        self._lock = MachineLock()
        self._mutex = threading.Lock()
        self._running = 0
        self._begun = 0
        self._own = _Own()

    @property
    def overlaps(self) -> int:
        """How many of this thread's commands have run beside another thread's."""
        return self._own.overlaps

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Within this, each of this thread's commands runs while no other does."""
        wanted_before = self._own.wants_solitude
        self._own.wants_solitude = True
        try:
            yield
        finally:
            self._own.wants_solitude = wanted_before

    @contextmanager
    def command(self) -> Iterator[None]:
        is_alone = self.is_disturbed or self._own.wants_solitude
        with self._lock.alone() if is_alone else self._lock.shared():
            with self._mutex:
                joined_others = self._running > 0
                self._running += 1
                self._begun += 1
                number = self._begun
            try:
                yield
            finally:
                with self._mutex:
                    self._running -= 1
                    if joined_others or self._begun > number:
                        self._own.overlaps += 1
