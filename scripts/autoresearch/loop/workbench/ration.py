"""How often builders may run the goal for themselves where a reading is dear."""

from __future__ import annotations

import threading

EVERY = 5  # experiments; so builders add at most a fifth to the night's readings


class Ration:
    """One for the whole run, shared by its workers."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._next_at = 0

    def take(self, experiments_so_far: int) -> bool:
        """Use up the ration, if there is one."""
        with self._lock:
            if experiments_so_far < self._next_at:
                return False
            self._next_at = experiments_so_far + EVERY
            return True
