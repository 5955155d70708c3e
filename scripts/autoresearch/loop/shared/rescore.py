"""Measure the incumbent again. Drift refreshes its score, never the study's start."""

from __future__ import annotations

import time
from dataclasses import replace

from autoresearch.errors import LabError, Unreadable
from autoresearch.loop.shared.session import Session, Worker
from autoresearch.records import Json, Score
from autoresearch.rules import noise, verdict

EVERY = 10
FRESH_FOR = 600  # seconds, or the time of 20 evals if that is longer


def due(session: Session) -> bool:
    state = session.lab.state
    since = len(state.experiments) - state.rescored_at
    return since >= EVERY or ("crashes" in state.signals and since >= 3) or state.stale or session.doubted


def is_old(session: Session) -> bool:
    """Whether the incumbent's score is too old for one reading to be kept against it."""
    state = session.lab.state
    return time.time() - state.measured_t > FRESH_FOR * max(1.0, state.baseline.seconds / 30)


def set_aside(session: Session, tests: list[str]) -> None:
    session.lab.append("flaky", tests=tests)
    session.log.say(f"Set aside as flaky, since the result flips on unchanged code: {verdict.names(tests)}")


def run(session: Session, worker: Worker) -> None:
    lab = session.lab
    with session.promotion:
        old, goal = lab.state.line.score, lab.state.baseline.goal
        was_stale, session.doubted = lab.state.stale, False
        score = _measure(session, worker)
        if score.failing != old.failing and not was_stale:
            # Tests that fail twice over were broken by the machine, not by chance: they stay in the study.
            flips = set(score.failing) ^ set(_measure(session, worker).failing) | set(old.failing) - set(score.failing)
            if flips:
                set_aside(session, sorted(flips))
                was_stale, score = True, _measure(session, worker)
        event: Json = {}
        if noise.drifted(goal, old.value, score.value) or was_stale or score.failing != old.failing:
            event["score"] = vars(score)
        if noise.drifted(goal, old.value, score.value) and not was_stale:
            event["drift"] = {"before": old.value, "after": score.value}
            session.log.say(f"Drift: unchanged code now scores {score.value:.6g}, not {old.value:.6g}.")
        lab.append("rescore", **event)
        if "drift" in event and not goal.noisy and (again := _measure(session, worker).value) != score.value:
            now_noisy(session, [old.value, score.value, again])


def now_noisy(session: Session, readings: list[float]) -> None:
    goal = replace(session.lab.state.baseline.goal, noisy=True, noise=noise.spread(readings))
    session.lab.append("rescore", goal=vars(goal))
    session.log.say(f"{goal.name} is noisy after all; changes are now measured in pairs.")


def _measure(session: Session, worker: Worker) -> Score:
    state, turns = session.lab.state, session.judge.turns
    worker.bench.use(state.baseline)
    for _ in range(2):
        try:
            with turns.alone() if state.baseline.goal.noisy else turns.shared():
                return worker.bench.score(state.line.tip)
        except Unreadable as error:
            problem = error
    raise LabError(f"the incumbent itself fails now: {str(problem).rstrip('.')}; mend that, then resume")
