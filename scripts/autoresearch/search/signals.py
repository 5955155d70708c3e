"""Convergence signals: when each fires, and what it tells the builder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from autoresearch.memory.evidence import gist_of, is_measured, outcome_of
from autoresearch.memory.sanitise import fence, line
from autoresearch.records import KEPT, Experiment, Goal

PLATEAU_KEEPS, PLATEAU_GAIN = 5, 0.005
_DISCARDS = ("discard", "interesting", "inconclusive", "blocked")


@dataclass(frozen=True)
class Study:
    """What the signals look at."""

    rows: Sequence[Experiment]  # the last few on this branch and baseline, oldest first
    keeps: Sequence[Experiment]  # the last few that lead to the tip, oldest first
    goal: Goal
    twin: Experiment | None  # an earlier experiment that the last one repeats
    leader: Experiment | None  # the tip of another branch, if it is ahead of this one
    ceiling: str
    has_elsewhere: bool


def _last(study: Study, count: int, test: Callable[[Experiment], object]) -> bool:
    return len(study.rows) >= count and all(map(test, study.rows[-count:]))


def _consecutive_discards(study: Study) -> str:
    return "none of the last 5 experiments was kept" * _last(study, 5, lambda row: row.status in _DISCARDS)


def _plateau(study: Study) -> str:
    keeps = study.keeps[-PLATEAU_KEEPS:]
    if len(keeps) < PLATEAU_KEEPS or keeps[0].metric is None:
        return ""
    start = keeps[0].metric - (keeps[0].delta or 0.0)
    gain = sum(study.goal.gain(0.0, row.delta or 0.0) for row in keeps)
    return f"the last {PLATEAU_KEEPS} keeps gained under {PLATEAU_GAIN:.1%} in all" * (gain < PLATEAU_GAIN * abs(start))


def _same_area(study: Study) -> str:
    if not (study.has_elsewhere and _last(study, 3, lambda row: row.files)):
        return ""
    shared = set.intersection(*(set(row.files) for row in study.rows[-3:]))
    return line(f"the last 3 experiments all changed {min(shared)}") if shared else ""


def _alternating(study: Study) -> str:
    kept = [row.status in KEPT for row in study.rows[-4:] if row.status in (*KEPT, *_DISCARDS)]
    return "keeps and discards alternate" * (kept in ([True, False] * 2, [False, True] * 2))


def _timeouts(study: Study) -> str:
    return "the last 2 experiments timed out" * _last(study, 2, lambda row: row.status == "timeout")


def _crashes(study: Study) -> str:
    return "the last 3 experiments crashed" * _last(study, 3, lambda row: row.status == "crash")


def _repeated_idea(study: Study) -> str:
    twin = study.twin
    return f'{study.rows[-1].id} repeats {twin.id}, "{gist_of(twin)}", which ended {outcome_of(twin)}' if twin else ""


def _contradiction(study: Study) -> str:
    if not _last(study, 1, lambda row: row.cause == "contradiction"):
        return ""
    return f'{study.rows[-1].id}, "{gist_of(study.rows[-1])}", did the opposite of its prediction'


def _branch_stagnant(study: Study) -> str:
    if not (study.leader and _last(study, 3, lambda row: row.status in _DISCARDS and is_measured(row))):
        return ""
    return (
        f'{study.leader.branch} is ahead, after "{gist_of(study.leader)}"; '
        f"`autoresearch fork {study.leader.id}` continues from there"
    )


# name -> (its detail, or "" when it is quiet; what the builder is told)
SIGNALS: dict[str, tuple[Callable[[Study], str], str]] = {
    "consecutive_discards": (_consecutive_discards, "This direction is not paying. Try a different kind of change."),
    "plateau": (_plateau, "Small steps have stopped paying. Read the code afresh and look for a structural change."),
    "same_area": (_same_area, "Work on another file this time, unless the topic needs this one."),
    "alternating": (_alternating, "Change one isolated variable, so that the result has one cause."),
    "timeouts": (_timeouts, "Make a cheaper change: quicker to write, and quicker to run."),
    "crashes": (_crashes, "Find out why the last changes crashed before you edit, and keep the change small."),
    "repeated_idea": (_repeated_idea, "That idea was tried before. Do not try it again unchanged."),
    "contradiction": (_contradiction, "An assumption was wrong. Work out which one before you build on it."),
    "branch_stagnant": (_branch_stagnant, "Another branch of the study is ahead. What worked there may work here."),
    "ceiling": (lambda study: study.ceiling, ""),
}


def check(study: Study) -> dict[str, str]:
    details = {name: detect(study) for name, (detect, _) in SIGNALS.items()}
    return {name: detail for name, detail in details.items() if detail}


def steering(signals: Mapping[str, str]) -> list[str]:
    return [f"{advice}\n{fence(signals[name])}" for name, (_, advice) in SIGNALS.items() if advice and name in signals]
