"""Time that leaves out any stretch in which this machine slept or this process was frozen."""

from __future__ import annotations

import time

_LONGEST_GAP_S = 1.0  # between two readings of a process that is running


class Stopwatch:
    """Read it several times a second. A longer gap between two readings is taken for a sleep.

    No clock of the OS will do: the monotonic one stops for a closed laptop, but not for a paused container or VM.
    """

    def __init__(self) -> None:
        self.longest_sleep_s = 0.0
        self._awake_s = 0.0
        self._monotonic = time.monotonic()
        self._wall = time.time()

    def read(self) -> float:
        """Return the seconds for which this process has been awake."""
        monotonic = time.monotonic()
        wall = time.time()
        step = monotonic - self._monotonic
        gap = max(step, wall - self._wall)
        awake = min(step, _LONGEST_GAP_S)
        self._awake_s += awake
        if gap > _LONGEST_GAP_S:
            self.longest_sleep_s = max(self.longest_sleep_s, gap - awake)
        self._monotonic = monotonic
        self._wall = wall
        return self._awake_s
