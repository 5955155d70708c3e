#!/usr/bin/env python3
"""Print the detected stack as JSON. It writes nothing."""

import sys

from autoresearch.cli import main

if __name__ == "__main__":
    sys.exit(main(["detect", *sys.argv[1:]]))
