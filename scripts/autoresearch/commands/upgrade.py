from __future__ import annotations

import argparse

from autoresearch.commands import init
from autoresearch.lab import folder
from autoresearch.scaffold import upgrade


def configure(parser: argparse.ArgumentParser) -> None:
    """`upgrade` has no flags of its own."""


def main(args: argparse.Namespace) -> int:
    found = folder.find(args.repo_root)
    if found.config.exists() and not found.journal.exists():
        upgrade.from_original(found, init.say, init.begin)
    else:
        found.require_lab()
        upgrade.swap_engine(found, init.say)
    return 0
