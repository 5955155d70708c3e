from __future__ import annotations

import argparse
import signal
import sys
from contextlib import nullcontext

from autoresearch.errors import LabError, UsageError
from autoresearch.lab import branches, config, folder
from autoresearch.lab.clone import Clone
from autoresearch.lab.store import Lab
from autoresearch.loop.run import study
from autoresearch.records import Baseline, Json
from autoresearch.scaffold import create
from autoresearch.views.files import Publisher
from autoresearch.views.terminal import lab_summary
from autoresearch.views.text import number, plain

_FLAGS = ("goal", "metric_cmd", "metric_name", "direction", "edit", "test_cmd", "setup_cmd", "holdout_cmd")


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--yes", "-y", action="store_true", help="do not ask")
    add("--restart", action="store_true", help="archive the lab that is there, and start again")
    add("--goal", choices=config.GOALS, type=str.lower, help="what to improve (default: tests)")
    add("--metric", dest="metric_cmd", metavar="CMD", help="a command that prints the number to improve")
    add("--metric-name", metavar="NAME", help="which of the numbers that it prints")
    way = parser.add_mutually_exclusive_group()
    for direction in config.DIRECTIONS:
        way.add_argument(f"--{direction}", dest="direction", action="store_const", const=direction)
    add("--edit", action="append", metavar="GLOB", help="the only files that may change (repeatable)")
    add("--test-cmd", metavar="CMD", help="in place of the detected one")
    add("--setup", dest="setup_cmd", metavar="CMD", help="prepares a tree; it may use the network")
    add("--holdout", dest="holdout_cmd", metavar="CMD", help="a hidden check on would-be keeps")


def say(text: str) -> None:
    print("\n".join(plain(line) for line in text.split("\n")), flush=True)


def main(args: argparse.Namespace) -> int:
    found = folder.find(args.repo_root)
    chosen = {key: getattr(args, key) for key in _FLAGS if getattr(args, key) is not None}
    _check(chosen)
    if found.journal.exists() and not args.restart:
        print(lab_summary(Lab(found, light=True)))
        print(f"A lab is here already{', so the flags were not applied' if chosen else ''}.")
        print("Go on with `autoresearch resume`, or archive it and start again with `autoresearch init --restart`.")
        return 0
    if (found.path / "results.tsv").exists() and not args.restart:
        raise UsageError(
            f"{found.path} is from an earlier tool; open it with `autoresearch upgrade`, or give --restart"
        )
    restart = args.restart and any(path.exists() for path in (found.journal, found.config))
    settings, notes = create.plan(found, chosen, reuse=not restart)
    _show(found, settings, notes)
    if not args.yes and sys.stdin.isatty() and input("Create the lab? [Y/n] ").strip().lower() not in ("", "y", "yes"):
        raise LabError("nothing was created")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-made lab is removed
    with create.archived(found, say) if restart else nullcontext():
        create.create(found, settings, say, begin)
    return 0


def _check(chosen: Json) -> None:
    if "metric_cmd" in chosen and "direction" not in chosen and chosen.get("goal", "tests") == "tests":
        raise UsageError("--metric needs a direction; add --minimize or --maximize")
    if "metric_cmd" not in chosen and ("metric_name" in chosen or "direction" in chosen):
        raise UsageError("--metric-name, --minimize and --maximize describe --metric CMD; add that, or leave them out")


def _show(found: folder.Folder, settings: config.Config, notes: list[str]) -> None:
    say(f"Stack: {settings.language or 'none detected'}")
    for key in (*create.COMMANDS, "metric_cmd", "holdout_cmd"):
        if getattr(settings, key):
            print(f"  {key[:-4]:<8} {plain(getattr(settings, key))}")
    for note in notes:
        say(f"Note: {note}")
    dirty = (
        " Your uncommitted changes are not part of it, and stay as they are."
        if found.git("status", "--porcelain")
        else ""
    )
    say(f"The study starts from the last commit, {branches.head(found.git)[:7]}.{dirty}")


def begin(clone: Clone, start: Baseline) -> None:
    """Write the journal's first events, and report the baseline."""
    lab = Lab.create(clone.folder, clone.lab_id)
    study.record_baseline(lab, clone, start, "", "baseline")
    Publisher(lab).rebuild()
    score, goal, tests = start.score, start.goal, start.reference.get("tests", {})
    say(f"Baseline: {goal.name} {number(score.value)}, to {'minimize' if goal.minimize else 'maximize'}")
    print(
        "  "
        + ", ".join(
            f"{name.upper()} {'absent' if value is None else f'{value:.3f}'}" for name, value in score.tiers.items()
        )
    )
    if tests:
        print(f"  {sum(outcome == 'passed' for outcome in tests.values())} of {len(tests)} tests pass")
    for name in score.failing[:5]:
        print(f"  failing: {plain(name)}")
    print("Created .lab/, which git ignores.")
