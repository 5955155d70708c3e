"""What the journal proves: every outside call and approval, and a certificate for every commit of a branch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from autoresearch.codec import encode
from autoresearch.lab import branches
from autoresearch.lab.store import Lab
from autoresearch.records import Json

KINDS = ("agent", "notify", "launcher", "approval")


def trail(events: Iterable[Json]) -> list[Json]:
    """A call that never settled shows its reservation, which is what it was charged."""
    entries: dict[int, Json] = {}
    for event in events:
        if event["type"] == "reserve":
            facts = {key: event[key] for key in ("id", "role", "model", "prompt", "usd", "tokens", "level", "approval")}
            entries[event["seq"]] = {"t": event["t"], "kind": "agent", **facts, "outcome": "unsettled"}
        elif event["type"] == "settle":
            entry = entries[event["call"]]
            entry.update(
                {key: event[key] for key in ("usd", "tokens", "outcome")}, model=event["model"] or entry["model"]
            )
        elif event["type"] == "outside":
            entries[event["seq"]] = {
                key: event[key] for key in ("t", "kind", "event", "seconds", "outcome") if key in event
            }
        elif event["type"] in ("approve", "reject"):
            facts = {key: event[key] for key in ("id", "commit", "reason") if key in event}
            entries[event["seq"]] = {"t": event["t"], "kind": "approval", **facts, "outcome": event["type"]}
    return list(entries.values())


def uncertified(lab: Lab) -> Iterator[tuple[str, str]]:
    """(branch, commit) for each commit that is no certified keep, and that no baseline took as the user's own."""
    state, git = lab.state, lab.folder.git
    proofs = [lab.keep_event(name) for name in state.certificates]
    proofs += [encode(experiment.intent) for experiment in state.unfinished.values() if experiment.intent]
    certified = {" ".join(proof["certificate"][key] for key in ("commit", "tree", "base")) for proof in proofs}
    for line in state.branches.values():
        tip = branches.tip(git, line.name) if line.name else ""
        if not tip:
            continue
        # A baseline taken at the tip, because the judge changed, vouches for nothing before it.
        theirs = [row.commit for row in map(state.experiments.__getitem__, state.baselines) if row.branch == line.name]
        kept = {facts.split()[0] for facts in certified}
        known = [line.start, *(commit for commit in theirs if commit not in kept)]
        for facts in git("log", "--format=%H %T %P", tip, "--not", *known, "--").splitlines():
            if facts not in certified:
                yield line.name, facts.split()[0]
