"""Which commit and branch a run starts from, and when that takes a new baseline."""

from __future__ import annotations

import time
from collections.abc import Callable

from autoresearch.errors import LabError
from autoresearch.gate import baseline
from autoresearch.gate.bench import Bench
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import branches, pins
from autoresearch.lab.clone import Clone
from autoresearch.lab.config import Config
from autoresearch.lab.state import Baseline, dump_baseline
from autoresearch.lab.store import Lab
from autoresearch.loop.briefing import learn
from autoresearch.records import KEPT, Experiment
from autoresearch.rules.verdict import names
from autoresearch.views.text import number


def record_baseline(lab: Lab, clone: Clone, start: Baseline, branch: str, why: str) -> None:
    clone.bring_back(start.id, start.commit, start.commit)
    parent = lab.state.line.tip_id if branch else ""
    row = Experiment(
        start.id, round(time.time(), 3), "baseline", why, branch=branch, parent=parent, commit=start.commit,
        composite=start.score.composite, metric=start.score.value, duration_s=round(start.seconds, 2),
    )  # fmt: skip
    lab.append("baseline", experiment=vars(row), baseline=dump_baseline(start))


def branch_at(lab: Lab, config: Config, origin: str, forked: bool = False) -> None:
    """Start a branch at a baseline or a keep, and make it the current one."""
    state, git = lab.state, lab.folder.git
    with lab.transaction():
        row = start = state.experiments[origin]
        while start.status in KEPT:
            start = state.experiments[start.parent]
        if origin == state.line.tip_id:
            score = vars(state.line.score)
        else:
            score = lab.keep_event(origin)["score"] if row.status in KEPT else vars(state.baselines[origin].score)
        name = branches.free_name(git, config.branch_prefix, state.lines)
        # The ref comes first: a journaled branch that is missing would read as deleted by the user.
        if not branches.move(git, name, row.commit, ""):
            raise LabError(f"git cannot create the branch {name}; choose another branch_prefix")
        lab.append("branch", name=name, origin=origin, baseline=start.id, score=score, forked=forked)


def starting_point(lab: Lab, clone: Clone) -> tuple[str, bool, str]:
    """The commit to go on from, whether it needs a new branch, and why it is not simply the tip."""
    git, state, line = lab.folder.git, lab.state, lab.state.line
    head = branches.head(git)
    if not line.name:
        return head, True, "HEAD has moved since the baseline"
    tip = branches.tip(git, line.name)
    if not tip:
        return head, True, f"{line.name} was deleted"
    if line.forked and tip == line.start:
        return tip, False, ""
    first = state.experiments[line.origin]
    while first.status in KEPT:
        first = state.experiments[first.parent]
    if tip == first.commit:
        return (tip, False, "") if head == tip else (head, True, "HEAD has moved, and nothing was kept yet")
    final = state.finalized.get("commit") if state.finalized.get("source") == tip else None
    for merged in filter(None, (tip, final)):
        if git.is_ancestor(merged, head) or (head != first.commit and clone.contains(first.commit, merged, head)):
            return head, True, f"the changes of {line.name} are in HEAD"
    return tip, False, f"you changed {line.name}"


def settle(lab: Lab, judge: Evaluator, say: Callable[[str], None]) -> None:
    """Leave the lab with a branch whose tip has a score from this very judge."""
    state, clone = lab.state, judge.clone
    commit, new_branch, why = starting_point(lab, clone)
    moved, changed = commit != state.line.tip, pins.differing(state.baseline.pins, judge.pins.judge)
    if moved or changed:
        reason = why if moved else f"the judge changed ({names(changed)})"
        say(f"Measuring a new baseline, since {reason}. No gain is claimed for that.")
        start, _ = baseline.measure(Bench(judge), state.next_id(), commit)
        if moved:
            learn.note_reverted(lab, [row.id for row in state.keeps() if _reverted(clone, row, commit)])
        record_baseline(lab, clone, start, "" if new_branch else state.branch, f"new baseline: {reason}")
        say(f"Baseline: {start.goal.name} {number(start.score.value)}")
    if new_branch:
        branch_at(lab, judge.config, state.line.tip_id)


def _reverted(clone: Clone, keep: Experiment, commit: str) -> bool:
    """Its change is absent if it can be made again and that alters something. A conflict proves nothing."""
    return clone.replay(keep.base, keep.commit, commit) not in ("", clone.tree_of(commit))
