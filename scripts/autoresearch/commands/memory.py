"""See and correct what the lab has learned."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from dataclasses import replace

from autoresearch.commands import memory_read
from autoresearch.commands.person import require_person
from autoresearch.errors import UsageError
from autoresearch.lab import folder
from autoresearch.lab.store import Lab
from autoresearch.loop.briefing import learn
from autoresearch.memory import operations, strategies
from autoresearch.memory.draft import Draft
from autoresearch.memory.record import CONFIDENCE, LAYERS, RELATIONS
from autoresearch.memory.sanitise import visible

Verb = Callable[[Lab, argparse.Namespace], None]


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="op", metavar="VERB")
    parser.set_defaults(act=memory_read.overview)

    def verb(name: str, about: str, act: Verb = _operate, ids: int | str = 0) -> argparse.ArgumentParser:
        one = verbs.add_parser(name, help=about, description=about)
        one.add_argument("--repo-root", metavar="DIR", default=argparse.SUPPRESS, help="the repo")
        one.set_defaults(act=act)
        if ids:
            one.add_argument("ids", metavar="ID", nargs=ids, type=str.lower, help="a record, such as m12")
        return one

    one = verb("list", "list the records in use", memory_read.listing)
    one.add_argument("--kind", choices=LAYERS, type=str.lower)
    one.add_argument("--trust", choices=CONFIDENCE, type=str.lower)
    verb("show", "show a record in full", memory_read.show, 1)
    one = verb("recall", "show the records that a query brings up", memory_read.recall)
    one.add_argument("query", metavar="QUERY")
    one.add_argument("--intent", choices=strategies.INTENTS, type=str.lower, default="verify")
    one.add_argument("--json", action="store_true", help="with each score's parts")
    verb("log", "list the changes, with the numbers that `undo` takes", memory_read.log)
    one = verb("remember", "add a record")
    one.add_argument("text", metavar="TEXT", type=_text)
    one.add_argument("--kind", choices=LAYERS, type=str.lower, default="fact")
    one.add_argument("--body", type=visible, default="", help="longer detail")
    verb("promote", "raise trust by one step", ids="+")
    for name, about in _WITH_REASON.items():
        verb(name, about, ids="+").add_argument("--reason", dest="text", metavar="TEXT", type=_text, default="")
    verb("lock", "keep records as they are, and in the prompts", ids="+")
    verb("unlock", "free locked records", ids="+").add_argument("--force", action="store_true", help="required")
    one = verb("link", "relate two records", ids=1)
    one.add_argument("relation", choices=RELATIONS, type=str.lower)
    one.add_argument("target", metavar="OTHER", type=str.lower)
    verb("split", "replace a record by its parts", ids=1).add_argument("parts", metavar="TEXT", nargs="+", type=_text)
    verb("rethink", "add a counter-hypothesis", ids=1).add_argument("text", metavar="TEXT", type=_text)
    one = verb("strategy", "pin a role's strategy; `auto` lets it follow events again", _pin)
    one.add_argument("role", choices=strategies.ROLES, type=str.lower)
    one.add_argument("name", choices=[*strategies.STACKS, "auto"], type=str.lower)
    one.add_argument("--set", metavar="NAME=NUMBER", action="append", default=[], help=", ".join(strategies.PARAMETERS))
    verb("safe-mode", "freeze strategies and knobs", _safe_mode).add_argument("switch", choices=("on", "off"))


_WITH_REASON = {
    "demote": "lower trust by one step",
    "expire": "set records aside until new evidence revives them",
    "forget": "retire records for good",
}


def main(args: argparse.Namespace) -> int:
    if args.act in (_operate, _pin, _safe_mode):
        require_person()
    args.act(Lab(folder.find(args.repo_root)), args)
    return 0


def _text(given: str) -> str:
    return visible(" ".join(given.split()))


def _operate(lab: Lab, args: argparse.Namespace) -> None:
    given = {
        name: getattr(args, name) for name in ("text", "body", "kind", "relation", "target", "parts") if name in args
    }
    request = operations.Request(args.op, **given)
    with lab.transaction():
        draft = Draft(lab.memory, "person", force=getattr(args, "force", False))
        for name in dict.fromkeys(getattr(args, "ids", [""])):
            operations.perform(draft, replace(request, id=name))
        memory_read.written(learn.write(lab, draft, args.op))


def _pin(lab: Lab, args: argparse.Namespace) -> None:
    pin = {"name": args.name, "set": dict(map(_parameter, args.set))}
    if args.name == "auto" and args.set:
        raise UsageError("--set needs a built-in strategy to start from, not auto")
    _set(lab, f"pinned.{args.role}", None if args.name == "auto" else pin, "strategy")


def _parameter(given: str) -> tuple[str, float]:
    name, _, text = given.lower().partition("=")
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if name not in strategies.PARAMETERS or math.isnan(value):
        raise UsageError(f"--set takes NAME=NUMBER, with a name from {', '.join(strategies.PARAMETERS)}; not {given!r}")
    return name, strategies.clamp(name, value)


def _safe_mode(lab: Lab, args: argparse.Namespace) -> None:
    _set(lab, "safe_mode", args.switch == "on" or None, "safe-mode")


def _set(lab: Lab, key: str, value: object, op: str) -> None:
    with lab.transaction():
        draft = Draft(lab.memory, "person")
        draft.settings[key] = value
        memory_read.written(learn.write(lab, draft, op))
