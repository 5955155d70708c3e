"""Keep a Mac from falling asleep while the lab works."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def kept_awake() -> Iterator[None]:
    """The display may still sleep, and closing the lid of a laptop on battery still suspends it."""
    caffeinate = shutil.which("caffeinate") if sys.platform == "darwin" else None
    if caffeinate is None:
        yield
        return
    # -i prevents sleep when idle, -s any sleep on mains power, and -w lets go even if this process is killed.
    with subprocess.Popen(
        [caffeinate, "-i", "-s", "-w", str(os.getpid())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as helper:
        try:
            yield
        finally:
            helper.terminate()
