from __future__ import annotations

import argparse

from autoresearch.commands import own_engine
from autoresearch.commands.init import say
from autoresearch.loop.finalize import Finalizer
from autoresearch.loop.run.exclusive import exclusive


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--branch", metavar="NAME", help="default: the study's branch, with -final")


def main(args: argparse.Namespace) -> int:
    with exclusive(own_engine.enter(args)) as (lab, evaluator):
        Finalizer(lab, evaluator, say).run(args.branch)
    return 0
