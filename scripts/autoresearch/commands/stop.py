from __future__ import annotations

import argparse
import os
import signal
import time
from contextlib import suppress

from autoresearch.errors import LabError
from autoresearch.lab import folder, lock

PATIENCE = 60


def configure(parser: argparse.ArgumentParser) -> None:
    """`stop` has no flags of its own."""


def main(args: argparse.Namespace) -> int:
    found = folder.find(args.repo_root)
    found.require_lab()
    pid = lock.holder(found.path)
    if pid is None:
        print("No runner is active.")
        return 0
    beat = lock.last_beat(found.path)
    if beat.get("pid") == pid and beat["host"] != os.uname().nodename:  # a shared disk
        raise LabError(f"the runner is on the machine {beat['host']}; run `autoresearch stop` there")
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + PATIENCE
    while lock.holder(found.path) == pid:
        if time.monotonic() > deadline:
            raise LabError(f"the runner (pid {pid}) has not ended after {PATIENCE} s; `kill -9 {pid}` loses nothing")
        time.sleep(0.05)
    print("Stopped. `autoresearch status` shows the result, and `autoresearch resume` goes on.")
    return 0
