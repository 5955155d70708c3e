from __future__ import annotations

import argparse

from autoresearch.errors import UsageError
from autoresearch.lab import folder
from autoresearch.lab.store import Lab
from autoresearch.records import Experiment
from autoresearch.views.text import block, number, plain


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", metavar="ID", help="only this one")


def held(lab: Lab, name: str) -> Experiment:
    """The held change with this id."""
    if name.lower() not in lab.state.held:
        raise UsageError(f"{name} is not held; the held changes are: {', '.join(lab.state.held) or 'none'}")
    return lab.state.experiments[name.lower()]


def main(args: argparse.Namespace) -> int:
    lab = Lab(folder.find(args.repo_root), light=True)
    rows = [held(lab, name) for name in ([args.id] if args.id else lab.state.held)]
    for row in rows:
        approved = lab.state.held[row.id] == "approved"
        print(f"{row.id}  {plain(row.description)}\nHeld: {plain(row.reason)}")
        if row.metric is None or row.delta is None:
            print("Scores: none, as it was not run")
        else:
            against = f"{row.delta:+.4g} against {row.parent}"
            print(f"Scores: {number(row.metric)} ({against}), composite {number(row.composite)}")
        print(block(lab.folder.git.patch(row.base, row.commit).decode(errors="replace")))
        decide = f"`autoresearch approve {row.id}` or `autoresearch reject {row.id} --reason TEXT`"
        print(f"{'Approved; the next experiment judges it.' if approved else decide}\n")
    if not rows:
        print("No change is held.")
    for path in [] if args.id else sorted((lab.folder.path / "runs").glob("*/proposal.md"))[-10:]:
        print(f"Proposal from {path.parent.name}: {plain(path.read_text(errors='replace'))}")
    return 0
