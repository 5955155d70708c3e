"""Show where the study stands. It reads the journal, runs nothing and writes nothing."""

from __future__ import annotations

import argparse
import gc
import json
import os
import sys
import time

from autoresearch.lab import folder
from autoresearch.lab.store import Lab
from autoresearch.views import model, terminal

_CLEAR = "\x1b[H\x1b[J"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object, for scripts")
    parser.add_argument("--watch", action="store_true", help="follow the run until it ends")


def main(args: argparse.Namespace) -> int:
    gc.disable()  # the fold makes no cycles, and looking for them among 10,000 rows is slow
    lab = Lab(folder.find(args.repo_root), light=True)
    gc.freeze()
    gc.enable()
    screen = sys.stdout.isatty() and os.environ.get("TERM") != "dumb" and not args.json
    shown = ""
    while True:
        summary = model.status(lab)
        text = (
            json.dumps(summary)
            if args.json
            else terminal.status_screen(lab, summary, screen and not os.environ.get("NO_COLOR"))
        )
        if text != shown:
            gap = "\n" if shown and not args.json else ""
            print(_CLEAR if screen and args.watch else gap, text, sep="", flush=True)
            shown = text
        if not (args.watch and summary["pid"]):
            return 0
        time.sleep(1)
        lab.sync()
