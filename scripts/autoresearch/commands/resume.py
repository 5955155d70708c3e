from __future__ import annotations

import argparse

from autoresearch.commands import run
from autoresearch.commands.person import require_person
from autoresearch.lab import folder, lock
from autoresearch.lab.store import Lab

configure = run.configure


def main(args: argparse.Namespace) -> int:
    """Lifts a pause set by hand, unless it starts a runner with --forever: that may be the OS restarting it."""
    found = folder.find(args.repo_root)
    lab = Lab(found, light=True)
    if "pause" in lab.state.modes and not args.dry_run and (lock.holder(found.path) or not args.forever):
        require_person()
        lab.append("lift", cause="pause", by="person")
        if lock.holder(found.path):
            print("The pause is lifted, and the active runner goes on.")
            return 0
    return run.main(args)
