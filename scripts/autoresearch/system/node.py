"""The far end of a launcher: run a folder's jobs in order, and leave their results in that folder.

Launchers mangle quoting, prefix output and drop exit codes, so the two ends speak through files alone.
"""

from __future__ import annotations

import json
import os
import shutil
import signal
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

from autoresearch.errors import Cancelled
from autoresearch.records import Json
from autoresearch.system import isolate, process
from autoresearch.system.files import write_atomic

# The request is renamed as it goes from one state to the next.
REQUEST, RUNNING, ENDED = "request", "running", "ended"
WANTED = "wanted"  # the runner deletes this file to cancel
RESULT = "result"

# SIGCONT means that the job was suspended, which has spoilt its timings.
_LOST_ON = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGCONT)
_SETTLE_S = 0.25


def listing(folder: Path) -> list[str]:
    """The folder's files. NFS may answer for one name from its cache, but opening a folder asks the server."""
    try:
        return os.listdir(folder)
    except OSError:  # deleted, which NFS reports as a stale handle
        return []


def main(place: str) -> None:
    folder = Path(place)
    for number in _LOST_ON:
        signal.signal(number, lambda *_: process.cancel.set())
    try:
        (folder / REQUEST).rename(folder / RUNNING)
    except FileNotFoundError:  # withdrawn, or taken by another task of the same job
        return
    threading.Thread(target=_watch, args=(folder,), daemon=True).start()
    try:
        with suppress(Cancelled), process.guarded(uuid.uuid4().hex):
            _serve(folder)
    finally:
        with suppress(FileNotFoundError):
            (folder / RUNNING).rename(folder / ENDED)


def _watch(folder: Path) -> None:
    while WANTED in listing(folder):
        time.sleep(0.25)
    process.cancel.set()


def _serve(folder: Path) -> None:
    jobs = json.loads((folder / RUNNING).read_text())
    results = [_run(job, folder / str(index)) for index, job in enumerate(jobs)]
    # A scheduler signals a job's processes one by one: the command may have died of it before we are told.
    time.sleep(_SETTLE_S)
    if not process.cancel.is_set():
        write_atomic(folder / RESULT, json.dumps(results))


def _run(job: Json, stem: Path) -> Json:
    env = {name: value for name, value in {**os.environ, **job["env"]}.items() if value is not None}
    argv = isolate.offline(job["argv"]) if job["offline"] else job["argv"]
    ran = process.run(argv, job["cwd"], job["timeout"], env)
    for suffix, output in ((".out", ran.stdout), (".err", ran.stderr)):
        output.file.seek(0)
        with stem.with_suffix(suffix).open("wb") as file:
            shutil.copyfileobj(output.file, file)
    return {"code": ran.code, "seconds": ran.seconds, "timed_out": ran.timed_out}
