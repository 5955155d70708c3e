"""Find and end every process that a job started, wherever it went.

A job's processes inherit a mark in their environment, so they are found after `setsid`, after their parent
has died, and by a later runner. Run as a script, this ends a mark's processes when its stdin closes.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

MARKS = "AUTORESEARCH_JOBS"


def _table() -> Iterator[tuple[int, int, int, bytes]]:
    """(pid, parent, process group, environment) of every live process."""
    if sys.platform == "darwin":
        listing = subprocess.run(["ps", "-axEww", "-o", "pid=,ppid=,pgid=,stat=,command="], capture_output=True)
        for line in listing.stdout.splitlines():
            fields = line.split(None, 4)
            if len(fields) == 5 and not fields[3].startswith(b"Z"):
                yield int(fields[0]), int(fields[1]), int(fields[2]), fields[4]
        return
    for name in filter(str.isdigit, os.listdir("/proc")):
        fields = _read(f"/proc/{name}/stat").rpartition(b")")[2].split()
        if fields and fields[0] != b"Z" and fields[2] != b"0":  # group 0 is the kernel's
            yield int(name), int(fields[1]), int(fields[2]), _read(f"/proc/{name}/environ")


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:  # gone already, or another user's
        return b""


def members(mark: str, group: int = -1) -> set[int]:
    """The processes that carry the mark or are in the group, with their descendants and groups."""
    table = [row for row in _table() if row[0] != os.getpid()]
    found = {pid for pid, _, pgid, environ in table if pgid == group or mark.encode() in environ}
    while more := {pid for pid, parent, pgid, _ in table if parent in found or pgid in found} - found:
        found |= more
    return found


def _send(pids: set[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def end(mark: str, group: int = -1, grace: float = 1.0) -> None:
    """SIGTERM first, so that git drops its lock files, and SIGKILL for what outlasts the grace."""
    found = members(mark, group)
    _send(found, signal.SIGTERM)
    start = time.monotonic()
    while found and time.monotonic() - start < grace + 5:
        time.sleep(0.01)
        found = (found & {row[0] for row in _table()}) | members(mark, group)
        if time.monotonic() - start > grace:
            _send(found, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.read()
    end(sys.argv[1])
