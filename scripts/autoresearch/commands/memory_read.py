"""The `memory` verbs that only read, and how records and changes are shown to a person."""

from __future__ import annotations

import argparse
import json
from collections import Counter
from typing import Any

from autoresearch.lab.store import Lab
from autoresearch.loop.briefing import guidance
from autoresearch.memory import strategies
from autoresearch.memory.draft import Draft
from autoresearch.memory.recall import Recall
from autoresearch.memory.record import CONFIDENCE, Record
from autoresearch.memory.store import changes_of, is_record
from autoresearch.records import Json
from autoresearch.views import text

_SHOWN = 6  # changes of one event
_BOOKKEEPING = {"salience", "uses", "seen"}


def overview(lab: Lab, args: argparse.Namespace) -> None:
    memory = lab.memory
    counts = Counter(record.trust for record in memory.records.values())
    pinned = {role: " (pinned)" * (f"pinned.{role}" in memory.settings) for role in strategies.ROLES}
    rows = {
        "Records": [f"{counts[trust]:,} {trust}" for trust in reversed(CONFIDENCE) if counts[trust]] or ["none yet"],
        "Strategies": [f"{role} {memory.strategy(role)}{mark}" for role, mark in pinned.items()],
        "Knobs": [f"{name} {strategies.knob(memory.settings, name):g}" for name in strategies.KNOBS],
        "Safe mode": ["on" if memory.settings.get("safe_mode") else "off"],
    }
    for label, parts in rows.items():
        print(f"{label:<11} {', '.join(parts)}")
    print("`autoresearch memory --help` lists the verbs.")


def listing(lab: Lab, args: argparse.Namespace) -> None:
    chosen = (record for record in lab.memory.records.values() if args.kind in (None, record.kind))
    rows = [_row(record) for record in chosen if record.trust == args.trust or (record.live and not args.trust)]
    print("\n".join(rows) or "No such records.")


def _row(record: Record) -> str:
    said = text.plain(record.gist) + (f" => {text.clip(record.body, 80)}" if record.body else "")
    said = "[locked] " * record.locked + said
    return f"{record.id:<6} {record.kind:<10} {record.trust:<10} {record.origin or '-':<8} {said}"


def show(lab: Lab, args: argparse.Namespace) -> None:
    record = Draft(lab.memory, "person").get(args.ids[0])
    others = lab.memory.records.values()
    inbound = [f"{other.id} {relation} it" for other in others for relation, to in other.links if to == record.id]
    rows = {
        "Kind": f"{record.kind} ({record.layer})",
        "Trust": record.trust + ", locked" * record.locked,
        "Note": record.note,
        "From": ", ".join(filter(None, [record.author, record.origin])),
        "Evidence": ", ".join(record.evidence),
        "Files": ", ".join(record.files) + " (changed since)" * lab.memory.is_stale(record),
        "Links": ", ".join([*(" ".join(link) for link in record.links), *inbound]),
        "Use": f"cited {text.count(record.uses, 'time')}, salience {record.salience / 100:.2f}",
    }
    print(f"{record.id}  {text.plain(record.gist)}")
    for label, value in rows.items():
        if value:
            print(f"  {label:<9} {text.plain(value)}")
    if record.body:
        print(f"\n{text.block(record.body)}")


def recall(lab: Lab, args: argparse.Namespace) -> None:
    """Unproven records are shown too, as to the researcher: a person can judge them by their label."""
    hits = Recall(lab.memory, args.query, strategies.Strategy(unproven=True, floor=0.15)).pack([args.intent])
    if args.json:
        print(json.dumps({"query": args.query, "intent": args.intent, "records": list(map(guidance.explain, hits))}))
    else:
        print("\n".join(f"{hit.score:.2f}  {_row(hit.record)}" for hit in hits) or "Nothing on record matches.")


def log(lab: Lab, args: argparse.Namespace) -> None:
    for event in lab.events():
        if event["type"] == "memory":
            lines = _changes(event)
            more = [f"and {len(lines) - _SHOWN} more"] if len(lines) > _SHOWN else []
            about = " ".join([event["op"], *event.get("learned", ())[:1], event.get("why", "")]).strip()
            print(f"{event['seq']:>6}  {text.timestamp(event['t'])}  {event.get('by', 'lab')}: {about}")
            print("".join(f"          {text.clip(line, 110)}\n" for line in lines[:_SHOWN] + more), end="")


def written(event: Json) -> None:
    if not event:
        print("That is so already; nothing was written.")
        return
    for line in _changes(event):
        print(text.plain(line))
    print(f"`autoresearch undo {event['seq']}` takes it back.")


def _changes(event: Json) -> list[str]:
    return [f"{key} {said}" for key, before, after in changes_of(event) if (said := _change(key, before, after))]


def _change(key: str, before: Any, after: Any) -> str:
    if not is_record(key):
        return f"{_value(before)} -> {_value(after)}"
    if before is None:
        return f"added: {after['kind']}, {after.get('trust', 'untrusted')}: {after['gist']}"
    if after is None:
        return f"removed: {before['gist']}"
    return "; ".join(
        f"{name}: {_value(before[name])} -> {_value(after[name])}" for name in after if name not in _BOOKKEEPING
    )


def _value(value: Any) -> str:
    if value in (None, "", []):
        return "none"
    return value if isinstance(value, str) else json.dumps(value)
