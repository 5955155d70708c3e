#!/usr/bin/env python3
"""`autoresearch init`, under the original tool's name for it."""

import sys

from autoresearch.cli import main

if __name__ == "__main__":
    sys.exit(main(["init", *sys.argv[1:]]))
