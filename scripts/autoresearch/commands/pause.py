"""`pause` is short for `mode pause`."""

from __future__ import annotations

import argparse

from autoresearch.commands import mode


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(mode="pause")


main = mode.main
