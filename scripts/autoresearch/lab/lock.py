"""One runner per lab, by an OS lock that dies with its holder, and the heartbeat that shows what it is doing."""

from __future__ import annotations

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autoresearch.errors import LabError
from autoresearch.records import Json
from autoresearch.system.files import write_atomic

LOCK = ".runner.lock"
HEARTBEAT = ".heartbeat"


@contextmanager
def hold(lab: Path) -> Iterator[None]:
    with (lab / LOCK).open("a+") as file:
        for _ in range(10):  # `holder` takes the lock for an instant
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                time.sleep(0.02)
        else:
            raise LabError(
                f"another runner (pid {holder(lab)}) is active in this lab; wait for it, or run `autoresearch stop`"
            )
        file.truncate(0)
        file.write(f"{os.getpid()}\n")
        file.flush()
        yield


def holder(lab: Path) -> int | None:
    """The pid of the active runner. The file's content counts only while the lock is held."""
    try:
        with (lab / LOCK).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                pid = file.read().strip()
                return int(pid) if pid.isdigit() else None
    except FileNotFoundError:
        pass
    return None


def beat(lab: Path, phases: dict[str, str]) -> None:
    write_atomic(
        lab / HEARTBEAT,
        json.dumps({"pid": os.getpid(), "host": os.uname().nodename, "t": time.time(), "phases": phases}),
    )


def last_beat(lab: Path) -> Json:
    """{"pid", "host", "t", "phases": {experiment id: phase}}, or {} before the first run."""
    try:
        found: Json = json.loads((lab / HEARTBEAT).read_text())
    except (FileNotFoundError, ValueError):
        return {}
    return found
