#!/usr/bin/env python3
"""`autoresearch VERB`, from a clone."""

import sys

from autoresearch.cli import main

if __name__ == "__main__":
    sys.exit(main())
