"""The gate on the programs that the project declares."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from autoresearch.gate.builtin.context import Context, last_lines
from autoresearch.system.process import ProcessResult

HELP_SECONDS = 30
MAX_PROGRAMS = 8

_CRASH = re.compile(
    r"""
      ^Traceback            # Python
    | ^panic:               # Go
    | panicked[ ]at         # Rust
    | ^\s+at[ ].*:\d+:\d+   # Node:    at main (cli.js:3:9)
    """,
    re.MULTILINE | re.VERBOSE,
)
_LACKS_DEPENDENCY = re.compile(r"No module named|Cannot find (module|package)")
_LONG_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]+")


def entry_points(context: Context) -> float | None:
    """Each program must answer `--help`, and still name the options that it named at the start."""
    answers = _ask_for_help(context)
    judged = {name: _options(ran) for name, ran in answers.items() if _can_be_judged(ran)}
    starting = context.reference.setdefault("programs", judged)
    if unanswered := [name for name in answers if name not in starting]:
        context.warn(f"no answer to --help from {', '.join(unanswered)}, which the gate therefore leaves out")
    scores = [_score(context, name, answers.get(name), options) for name, options in starting.items()]
    return sum(scores) / len(scores) if scores else None


def _ask_for_help(context: Context) -> dict[str, ProcessResult]:
    declared = context.stack.entry_points(context.tree)
    if context.at_baseline:
        names = list(declared)[:MAX_PROGRAMS]
    else:
        names = [name for name in context.reference["programs"] if name in declared]
    answers = {}
    for name in names:
        tree = replace(context.tree, deadline=time.monotonic() + HELP_SECONDS)
        answers[name] = tree.run(declared[name])
    return answers


def _can_be_judged(ran: ProcessResult) -> bool:
    """A program that crashes is the project's to mend. One that has no help, or lacks a dependency, is not."""
    said = ran.tail()
    if ran.ok:
        return bool(said)
    return bool(_CRASH.search(said)) and not _LACKS_DEPENDENCY.search(said)


def _options(ran: ProcessResult) -> list[str]:
    if not ran.ok:
        return []
    return sorted(set(_LONG_OPTION.findall(ran.stdout.tail())))


def _score(context: Context, name: str, ran: ProcessResult | None, starting_options: Sequence[str]) -> float:
    if ran is None or not ran.ok or not ran.tail():
        why = last_lines(ran) if ran else ["it is no longer declared"]
        context.note(f"{name} does not answer --help:", why)
        return 0.0
    lost = sorted(set(starting_options) - set(_options(ran)))
    if lost:
        context.note(f"{name} has lost options:", lost)
    return 1 - len(lost) / (len(starting_options) + 1)
