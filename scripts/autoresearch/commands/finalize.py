"""Measure the gain afresh, and write a clean branch."""

from __future__ import annotations

import argparse

from autoresearch.commands import own_engine
from autoresearch.commands.console import say
from autoresearch.loop.finalize.finalizer import Finalizer
from autoresearch.loop.night.pending import prove_outside_a_run
from autoresearch.loop.run.exclusive import exclusive


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--branch", metavar="NAME", help="default: the study's branch, with -final")


def main(args: argparse.Namespace) -> int:
    repo = own_engine.enter(args)
    with exclusive(repo) as (lab, evaluator):
        prove_outside_a_run(lab, evaluator)
        Finalizer(lab, evaluator, say).run(args.branch)
    return 0
