"""The declarations that lean_probe.lean lists. A theorem passes if it rests on no `sorry` and no new axiom."""

from __future__ import annotations

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from autoresearch.records import Json
from autoresearch.stacks.base import FAILED, PASSED, TestRun
from autoresearch.stacks.reports.tally import Tally

# Lean's own axioms, other than the three that all of classical mathematics uses.
UNTRUSTED = ("sorryAx", "Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler")
PRIVATE = re.compile(r"^_private\..*?\.0\.")
STATED = re.compile(r"\b(?:theorem|lemma)\s+((?:«[^»]*»|[^\s:({\[⦃])+)")


def read(lines: Iterable[str], source: Callable[[str], str], granted: Collection[str] | None) -> TestRun:
    """`source` gives a module's text. `granted` is the `assumed` of the study's start, or None at the start."""
    entries = [json.loads(line) for line in lines]
    by_name = {entry["name"]: entry for entry in entries}
    users: dict[str, list[str]] = defaultdict(list)
    for entry in entries:
        for used in {*entry["type_uses"], *entry["value_uses"], *entry["parts"]}:
            users[used].append(entry["name"])
    axioms = {name: name for name in UNTRUSTED if name in users}
    axioms.update({entry["name"]: _identity(entry, by_name) for entry in entries if entry["kind"] == "axiom"})
    assumed = sorted(set(axioms.values()) - {"sorryAx"})
    allowed = set(assumed if granted is None else granted)
    tainted = _resting_on([name for name, identity in axioms.items() if identity not in allowed], users)
    # Lean also makes theorems of its own, such as a definition's equations; those come and go with the code.
    stated = {module: _stated(source(module)) for module in {entry["module"] for entry in entries}}
    tally = Tally()
    for entry in sorted(entries, key=lambda entry: (entry["name"], entry["module"])):
        if entry["kind"] == "theorem" and entry["name"].rpartition(".")[2] in stated[entry["module"]]:
            cause = tainted.get(entry["name"])
            why = "its proof rests on " + ("`sorry`" if cause == "sorryAx" else f"the new axiom {cause}")
            tally.add(_identity(entry, by_name), FAILED if cause else PASSED, why)
    return replace(tally.result(), assumed=assumed)


def _stated(text: str) -> set[str]:
    return {name.rstrip(".").rpartition(".")[2] for name in STATED.findall(text)}


def _resting_on(axioms: list[str], users: dict[str, list[str]]) -> dict[str, str]:
    """Each declaration that depends on one of the axioms -> that axiom."""
    causes, waiting = {name: name for name in axioms}, list(axioms)
    while waiting:
        used = waiting.pop()
        for user in users.get(used, ()):
            if user not in causes:
                causes[user] = causes[used]
                waiting.append(user)
    return causes


def _identity(entry: Json, by_name: dict[str, Json]) -> str:
    """The name and a digest of what it claims, so that a weaker statement is another test.

    The claim includes the project's predicates that it is phrased in, but not its functions, which may improve.
    """
    digests, seen, waiting = [entry["type"]], set(), list(entry["type_uses"])
    while waiting:
        used = by_name.get(waiting.pop())
        if used and used["is_claim"] and used["name"] not in seen:
            seen.add(used["name"])
            for part in (used, *(by_name[name] for name in used["parts"])):
                digests += [part["type"], part["value"]]
                waiting += [*part["type_uses"], *part["value_uses"]]
    return f"{PRIVATE.sub('', entry['name'])} [{hashlib.sha256(' '.join(digests).encode()).hexdigest()[:8]}]"
