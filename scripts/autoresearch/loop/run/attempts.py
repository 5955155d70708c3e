"""Where the next experiment comes from: a change that a kill left unjudged, an approved one, or a new topic."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace

from autoresearch import events
from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.loop.experiment.evidence import Attempt
from autoresearch.records import Topic
from autoresearch.replies import BuilderReply


def start(lab: Lab, topic: Topic, approves: str = "") -> Attempt:
    name = lab.state.next_id()
    lab.record(events.Started(name, topic, approves))
    return Attempt(name, topic, approves)


def unjudged(state: State, running: Container[str]) -> Attempt | None:
    for experiment in state.unfinished.values():
        if experiment.built and experiment.id not in running:
            return _with_change(Attempt(experiment.id, experiment.topic, experiment.approves), experiment.built)
    return None


def approved(lab: Lab) -> Attempt | None:
    state = lab.state
    taken = {experiment.approves for experiment in state.unfinished.values()}
    for name, review in state.held.items():
        if review == "approved" and name not in taken:
            held = state.experiments[name]
            attempt = start(lab, Topic("approval"), approves=name)
            built = events.Built(attempt.id, held.base, held.commit, BuilderReply(held.description), recalled=[])
            lab.record(built)
            return _with_change(attempt, built)
    return None


def _with_change(attempt: Attempt, built: events.Built) -> Attempt:
    return replace(attempt, base=built.base, commit=built.commit, reply=built.reply, recalled=built.recalled)
