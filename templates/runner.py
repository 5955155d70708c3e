#!/usr/bin/env python3
"""`autoresearch run` for this lab, on the lab's own copy of the engine."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.dont_write_bytecode = True
    lab = Path(__file__).absolute().parent
    sys.path[0] = str(lab / "engine")
    from autoresearch.cli import main

    sys.exit(main(["run", "--repo-root", str(lab.parent), *sys.argv[1:]]))
