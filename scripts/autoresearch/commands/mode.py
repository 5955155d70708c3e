from __future__ import annotations

import argparse

from autoresearch.commands.person import require_person
from autoresearch.lab import folder
from autoresearch.lab.store import Lab
from autoresearch.rules import modes
from autoresearch.views.text import plain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("mode", nargs="?", choices=modes.MODES, help="`normal` lifts what a person can lift")


def main(args: argparse.Namespace) -> int:
    lab = Lab(folder.find(args.repo_root), light=True)
    if args.mode:
        require_person()
    with lab.transaction():
        if args.mode == "normal":
            for cause in [cause for cause in lab.state.modes if cause in (*modes.MODES, "tamper", "critic")]:
                lab.append("lift", cause=cause, by="person")
        elif args.mode:  # a mode set by hand is its own cause
            lift = "`autoresearch resume`" if args.mode == "pause" else "`autoresearch mode normal`"
            lab.append("mode", cause=args.mode, mode=args.mode, why="set by hand", lift=lift, until=None, by="person")
    now = modes.current(lab.state.modes)
    print(plain(f"Mode {now.mode}" + (f": {now.why}. Lifted by: {now.lift}." if now.why else ".")))
    return 0
