#!/usr/bin/env python3
"""`autoresearch eval-gen`, under the original tool's name for it."""

import sys

from autoresearch.cli import main

if __name__ == "__main__":
    sys.exit(main(["eval-gen", *sys.argv[1:]]))
