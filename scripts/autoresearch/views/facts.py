"""A summary in words. The terminal, the report and the page all show these same facts."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from autoresearch.records import Status
from autoresearch.views.summary import CriticRecord, Summary
from autoresearch.views.text import change, clip, count, local_time, money, number, signed

LISTED = 3  # items of each list, so that `status` stays on one screen


class Fact(NamedTuple):
    """One labelled line. A line with an empty label continues the one above it."""

    label: str
    text: str


def of_study(summary: Summary) -> Iterator[Fact]:
    yield Fact("State", _state(summary))
    yield Fact("Mode", _mode(summary))
    if summary.tampered:
        paths = ", ".join(summary.tampered[:5])
        yield Fact("Changed", f"the judge changed during a run: {paths}; undo it, or accept it")
    yield goal(summary)
    yield Fact("Branch", summary.branch or "none until the first run")
    yield score(summary)
    yield from paired(summary)
    yield experiments(summary)
    yield from last(summary)
    yield from listed("Signals", [f"{name}: {why}" for name, why in summary.signals.items()], most=10)
    yield from held(summary)
    yield from _to_be_judged(summary)
    if summary.drift:
        moved = change(summary.drift.before, summary.drift.after)
        yield Fact("Drift", f"the same code, measured again, moved {moved}")
    if summary.critic.reviews or summary.critic.planted:
        yield Fact("Critic", _critic(summary.critic))
    yield Fact("Spend", f"{money(summary.spend.usd)} at list price, {count(summary.spend.tokens, 'token')}")
    if summary.dead_ends:
        yield Fact("Dead ends", f"{len(summary.dead_ends):,}, in .lab/dead-ends.md")
    yield Fact("Next", summary.next_command)


def listed(label: str, items: Sequence[str], rest: str = "", most: int = LISTED) -> Iterator[Fact]:
    """Yield the first items under one label. `rest` says where the others can be seen."""
    for index, item in enumerate(items[:most]):
        yield Fact(label if index == 0 else "", item)
    if len(items) > most:
        yield Fact("", f"and {len(items) - most:,} more {rest}")


def goal(summary: Summary) -> Fact:
    if not summary.scores:
        return Fact("Goal", "not set")
    aim = summary.scores.goal
    direction = "lower" if aim.minimize else "higher"
    noise = ", noisy" if aim.noisy else ""
    return Fact("Goal", f"{aim.name}, {direction} is better{noise}")


def score(summary: Summary) -> Fact:
    scores = summary.scores
    if not scores:
        return Fact("Score", "no baseline was measured")
    if not scores.keeps:
        return Fact("Score", f"baseline {number(scores.baseline)}; nothing kept yet")
    return Fact("Score", f"{change(scores.baseline, scores.best)}, baseline to best in {count(scores.keeps, 'keep')}")


def paired(summary: Summary) -> Iterator[Fact]:
    """The baseline and the best were read at different times, so drift can hide or feign a noisy gain."""
    scores = summary.scores
    if scores and scores.keeps and scores.goal.noisy:
        yield Fact("In pairs", f"{signed(scores.deltas)} in all, from each keep measured beside its parent")


def tally(counts: Mapping[Status, int]) -> str:
    """Return, for example, ": 1 keep, 2 discard", or "" if there is nothing to count."""
    parts = [f"{amount:,} {status}" for status, amount in counts.items() if amount and status != "baseline"]
    return f": {', '.join(parts)}" if parts else ""


def experiments(summary: Summary) -> Fact:
    imported = f"; also {summary.imported:,} imported" if summary.imported else ""
    return Fact("Experiments", f"{summary.experiments:,}{tally(summary.counts)}{imported}")


def last(summary: Summary) -> Iterator[Fact]:
    if row := summary.last:
        yield Fact("Last", f"{row.id} {row.status}: {clip(row.description, 100)}")


def held(summary: Summary) -> Iterator[Fact]:
    waiting = [one.row for one in summary.held if one.review == "waiting"]
    items = [f"{row.id} {clip(row.description, 50)} ({clip(row.reason, 80)})" for row in waiting]
    return listed("Held", items, rest="in `autoresearch review`")


def _to_be_judged(summary: Summary) -> Iterator[Fact]:
    approved = [one.row.id for one in summary.held if one.review == "approved"]
    interrupted = [name for name in summary.unjudged if name not in summary.activity.phases]
    if approved or interrupted:
        when = "" if summary.activity.pid else " (by the next run)"
        yield Fact("To be judged", ", ".join(approved + interrupted) + when)


def _state(summary: Summary) -> str:
    activity = summary.activity
    if activity.state == "ready":
        return "ready: never run"
    if not activity.pid:
        return f"{activity.state}: {activity.ended or 'the runner was killed'}"
    text: str = activity.state
    if activity.state == "waiting" and summary.restriction.until:
        text += f" until {local_time(summary.restriction.until)}"
    text += f" (pid {activity.pid})"
    if activity.phases:
        text += ": " + ", ".join(f"{experiment} {phase}" for experiment, phase in activity.phases.items())
    return text


def _mode(summary: Summary) -> str:
    restriction = summary.restriction
    if restriction.mode == "normal":
        return "normal"
    text = f"{restriction.mode}: {restriction.why}"
    if restriction.until and summary.activity.state != "waiting":  # a waiting state gives the time itself
        text += f" (until {local_time(restriction.until)})"
    return f"{text}; lifted by: {restriction.lift}"


def _critic(critic: CriticRecord) -> str:
    reviews = count(critic.reviews, "review")
    if not critic.planted:
        return f"{reviews}; no flaw planted yet"
    return f"{reviews}; caught {critic.caught} of {count(critic.planted, 'planted flaw')}"
