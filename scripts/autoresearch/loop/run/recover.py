"""After a kill: settle what the journal left open, from the refs."""

from __future__ import annotations

from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import branches
from autoresearch.lab.store import Lab
from autoresearch.loop.briefing import learn
from autoresearch.system.files import remove

MAX_TRIES = 4  # a change that keeps taking the runner down with it is given up


def recover(lab: Lab, judge: Evaluator) -> list[str]:
    """Returns the keeps that had reached the branch. A committed change stays in flight, to be judged."""
    state, clone, found = lab.state, judge.clone, []
    if judge.launcher:
        judge.launcher.cancel_strays()
    for scratch in clone.cache.glob("scratch-*"):
        remove(scratch)
    for name, flight in list(state.flight.items()):
        (clone.common / "refs/autoresearch" / state.id / f"{name}.lock").unlink(missing_ok=True)
        row = flight.get("intent", {}).get("experiment")
        if row:
            (clone.common / "refs/heads" / f"{row['branch']}.lock").unlink(missing_ok=True)
        tip = branches.tip(lab.folder.git, row["branch"]) if row else ""
        if tip and lab.folder.git.is_ancestor(row["commit"], tip):
            lab.append("result", **flight["intent"])
            found.append(name)
        elif not flight.get("commit") or not clone.git.resolve(flight["commit"]):
            lab.append("void", id=name)
        elif not state.run["end"] and state.run["seq"] not in flight["deaths"]:
            lab.append("retry", id=name)
    learn.catch_up(lab)
    return found
