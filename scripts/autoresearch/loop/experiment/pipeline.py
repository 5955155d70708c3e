"""One experiment, from the builder's call to its row. Any step may end it with a `Veto`."""

from __future__ import annotations

from autoresearch.errors import TimedOut, Unreadable
from autoresearch.loop.experiment import build, checks, critic, measure, outcome, promote
from autoresearch.loop.experiment.trial import Trial, Veto
from autoresearch.records import Finding


def run(trial: Trial) -> None:
    try:
        if not trial.commit:  # an approved change, or one that a kill left unjudged, has its commit
            build.change(trial)
        judge(trial)
        with trial.session.promotion:
            if checks.base_moved(trial):
                judge(trial)
            promote.keep(trial)
    except Veto as veto:
        outcome.record(trial, veto.finding)
    except Unreadable as error:
        outcome.record(trial, Finding("timeout" if isinstance(error, TimedOut) else "crash", "eval", str(error)))


def judge(trial: Trial) -> None:
    """Cheapest first. Only the goal earns a keep; every other step can only veto or hold."""
    checks.pins(trial)
    checks.move_to_tip(trial)
    checks.inspect(trial)
    measure.gate(trial)
    measure.goal(trial)
    measure.confirm(trial)
    measure.holdout(trial)
    checks.pins(trial)
    if checks.base_moved(trial):  # another worker won meanwhile: save the critic for the replay
        return
    critic.review(trial)
    checks.holds(trial)
