"""Verbs that judge run on the lab's own engine, so that updating the skill cannot change a study."""

from __future__ import annotations

import argparse
import os
import sys

from autoresearch.errors import LabError
from autoresearch.lab import folder
from autoresearch.scaffold import engine


def enter(args: argparse.Namespace) -> folder.Folder:
    """Returns only inside the lab's engine; any other hands this command over to it."""
    found = folder.find(args.repo_root)
    found.require_lab()
    if not engine.is_own(found.path):
        if not (found.path / "engine" / "autoresearch" / "cli.py").exists():
            raise LabError("the lab has lost its engine; run `autoresearch upgrade`")
        os.execv(sys.executable, command(found, args.argv))
    return found


def command(found: folder.Folder, argv: list[str]) -> list[str]:
    start = "import sys; sys.path[0] = sys.argv.pop(1); from autoresearch.cli import main; sys.exit(main())"
    return [sys.executable, "-B", "-c", start, str(found.path / "engine"), *argv]
