"""Certify a change and move the branch: journal the intent, swap the ref, journal the result."""

from __future__ import annotations

import time

from autoresearch.errors import LabError
from autoresearch.lab import branches, pins
from autoresearch.loop.experiment import checks, outcome
from autoresearch.loop.experiment.trial import Trial
from autoresearch.loop.run import study
from autoresearch.records import Finding, Json
from autoresearch.rules import verdict
from autoresearch.views.text import number, plain


def keep(trial: Trial) -> None:
    """The caller holds the promotion lock, and the trial's base is the tip."""
    session, lab, git = trial.session, trial.session.lab, trial.session.folder.git
    trial.phase("certify")
    checks.pins(trial)
    tree, finding = session.clone.tree_of(trial.commit), _verdict(trial)
    trial.commit = session.clone.git.commit(tree, trial.base, _message(trial))
    session.clone.bring_back(trial.id, trial.commit, trial.base)
    for wait in (0.2, 1.0, 0.0):  # the user's own git may hold the ref's lock for a moment
        name = lab.state.branch
        if branches.checked_out(git, name) or branches.tip(git, name) != trial.base:
            study.branch_at(lab, session.config, lab.state.line.tip_id)
            session.log.say(f"You have checked out or changed {name}, so the study goes on in {lab.state.branch}.")
        result = {**outcome.event(trial, finding), **_proof(trial, tree, finding)}
        lab.append("intent", result=result)
        if branches.move(git, lab.state.branch, trial.commit, trial.base):
            outcome.finish(session, result)
            return
        time.sleep(wait)
    raise LabError(f"git cannot move {lab.state.branch}; remove its stale .lock file under .git/refs, then resume")


def _verdict(trial: Trial) -> Finding:
    before, after = trial.evidence.line.score, trial.evidence.score
    assert after is not None
    reasons = [f"{number(trial.evidence.before)} -> {number(after.value)}"]
    if fixed := verdict.fixed_tests(before, after):
        reasons.append(f"fixes {verdict.names(fixed)}")
    if fell := verdict.secondary_losses(trial.session.config.secondary_metrics, before, after):
        reasons.append(f"{verdict.names(fell)} got worse")
    return Finding("keep*" if fell else "keep", "gain", "; ".join(reasons), 3 if trial.approves else 2)


def _message(trial: Trial) -> str:
    goal = trial.session.lab.state.baseline.goal
    return (
        f"{plain(trial.description)}\n\n{plain(f'{goal.name}: {_verdict(trial).reason}')}\n\nExperiment: {trial.id}\n"
    )


def _proof(trial: Trial, tree: str, finding: Finding) -> Json:
    evidence, start = trial.evidence, trial.session.lab.state.baseline
    before, after = evidence.line.score, evidence.score
    assert after is not None
    certificate = {
        "base": trial.base,
        "commit": trial.commit,
        "tree": tree,
        "pins": pins.digest(start.pins),
        "goal": vars(start.goal),
        "before": evidence.before,
        "after": after.value,
        "gates_before": before.gates,
        "gates_after": after.gates,
        "fixed": verdict.fixed_tests(before, after),
        "interval": evidence.interval,
        "holdout": "passed" if trial.session.config.holdout_cmd else "none",
        "critic": evidence.critic,
        "level": finding.level,
        "approval": trial.approves,
    }
    return {"score": vars(after), "certificate": certificate}
