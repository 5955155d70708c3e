#!/usr/bin/env python3
"""`autoresearch report`, under the original tool's name for it. It also scores the checkout, unless told not to."""

import sys

from autoresearch.cli import main

if __name__ == "__main__":
    sys.exit(main(["report", "--live-eval", *sys.argv[1:]]))
