from __future__ import annotations

import argparse
import math
import re
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path

from autoresearch.commands import own_engine
from autoresearch.errors import LabError, UsageError
from autoresearch.lab import lock
from autoresearch.lab.folder import Folder
from autoresearch.system import process

MAX_WORKERS = 64
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(text: str) -> float:
    parts = re.findall(r"(\d+(?:\.\d+)?)([smhd])", text.lower())
    if not parts or "".join(map("".join, parts)) != text.lower():
        raise argparse.ArgumentTypeError(f'"{text}" is no duration; write it like 8h, 90m or 1h30m')
    return sum(float(amount) * _UNITS[unit] for amount, unit in parts)


def _number(kind: Callable[[str], float], least: float, most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most or math.isinf(kind(text)):
            raise argparse.ArgumentTypeError(
                f"must be at least {least}" + (f" and at most {most}" if most < math.inf else "")
            )
        return kind(text)

    return number


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--max-iterations", type=_number(int, 0), metavar="N", help="experiments in this invocation (default 50)")
    span = parser.add_mutually_exclusive_group()
    span.add_argument("--for", dest="seconds", type=duration, metavar="8h", help="start experiments for this long")
    span.add_argument("--forever", action="store_true", help="no iteration or stall limit")
    add("--budget-usd", type=_number(float, 0.01), metavar="X", help="the most that this run may spend")
    add("--workers", type=_number(int, 1, MAX_WORKERS), metavar="N", help="builders side by side (default 1)")
    add("--dry-run", action="store_true", help="only ask what would be tried; writes nothing")
    add("--detach", action="store_true", help="run in the background")
    add("--accept-changes", action="store_true", help="accept a change to the judge made during the last run")


def main(args: argparse.Namespace) -> int:
    if args.dry_run and args.detach:
        raise UsageError("--dry-run writes no log, so it cannot be detached; leave out one of the two")
    folder = own_engine.enter(args)
    if args.detach:
        return _detach(folder, [word for word in args.argv if word != "--detach"])
    from autoresearch.loop.run import (
        dry,  # not needed by the process that hands over
        runner,  # not needed by the process that hands over
    )
    from autoresearch.loop.shared import limits  # not needed by the process that hands over

    request = limits.Request(
        args.max_iterations, args.seconds, args.budget_usd, args.workers, args.forever,
        args.argv[0] == "resume", args.accept_changes,
    )  # fmt: skip
    return dry.run(folder, request) if args.dry_run else runner.run(folder, request)


def _detach(folder: Folder, argv: list[str]) -> int:
    """Waits for the first heartbeat, so that a run which cannot start says so here and not only in its log."""
    from autoresearch.loop.shared import log

    if pid := lock.holder(folder.path):
        raise LabError(f"another runner (pid {pid}) is active in this lab; wait for it, or run `autoresearch stop`")
    path = log.new_path(folder.path)
    offset = path.stat().st_size if path.exists() else 0
    child = process.detach(own_engine.command(folder, argv), Path.cwd(), path)
    deadline = time.monotonic() + 30
    while child.poll() is None and lock.last_beat(folder.path).get("pid") != child.pid and time.monotonic() < deadline:
        time.sleep(0.05)
    print(
        path.read_bytes()[offset:].decode(errors="replace"), end="", file=sys.stderr if child.returncode else sys.stdout
    )
    if child.returncode is not None:
        return child.returncode
    print(f"Running in the background as pid {child.pid}.")
    print(f"Watch: `autoresearch status --watch`, `autoresearch dashboard`, or `tail -f {shlex.quote(str(path))}`")
    print("Stop:  `autoresearch stop`")
    return 0
