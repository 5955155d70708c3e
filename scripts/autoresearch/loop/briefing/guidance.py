"""What an agent is asked and what it is reminded of: the search and the memory, applied to an open lab."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from autoresearch.lab.store import Lab
from autoresearch.memory import strategies
from autoresearch.memory.evidence import gist_of, outcome_of
from autoresearch.memory.recall import Hit, Recall
from autoresearch.memory.sanitise import defuse, fence, inert, line
from autoresearch.memory.store import Memory
from autoresearch.records import Experiment, Json, Topic
from autoresearch.replies import Idea
from autoresearch.search import signals, topics
from autoresearch.search.program import hypotheses

LAST_FEW = 5
_CONTRAST_ON = {"contradiction", "alternating"}


@dataclass(frozen=True)
class Recalled:
    text: str
    ids: list[str]
    why: Json


def chance(lab: Lab) -> random.Random:
    """Seeded by the lab's id and age, both in the journal, so that every choice can be replayed."""
    return random.Random(f"{lab.state.id}:{lab.search.age}")


def wants_ideas(lab: Lab, program: str) -> str:
    """What to ask the researcher, or "". The asking is journaled, so no second worker asks too."""
    with lab.transaction():
        question = topics.question(lab.search, hypotheses(program), "consecutive_discards" in lab.state.signals)
        if question:
            lab.append("ask")
        return question


def add_ideas(lab: Lab, ideas: Sequence[Idea]) -> None:
    """`ideas` come best first. A queue gives its newest first."""
    texts = [line(" ".join(filter(None, [idea.description, _because(idea)])), 600) for idea in ideas]
    if texts:
        lab.append("ideas", source="researcher", ideas=[{"text": text, "origin": "researcher"} for text in texts[::-1]])


def _because(idea: Idea) -> str:
    return f"({idea.rationale})" if idea.rationale else ""


def pick_topic(lab: Lab, program: str) -> Topic:
    with lab.mutex:
        state = lab.state
        busy = {entry.topic.key for entry in state.unfinished.values()}
        topic = topics.listed(lab.search, hypotheses(program), busy)
        if not topic:
            weak = topics.weak_spots(state.current.score, state.baseline.goal)
            topic = topics.choose(lab.search, weak, busy, "consecutive_discards" in state.signals, chance(lab))
        return replace(topic, text=defuse(topic.text), steer=signals.steering(state.signals))


def strategy_of(memory: Memory, role: str, budget_tight: bool = False) -> strategies.Strategy:
    pinned = memory.settings.get(f"pinned.{role}", {})
    return strategies.resolve(memory.strategy(role), pinned.get("set"), budget_tight)


def recall(lab: Lab, role: str, query: str, budget_tight: bool = False) -> Recalled:
    """An empty query brings the newest records. Nothing is journaled."""
    with lab.mutex:
        strategy, intents = strategy_of(lab.memory, role, budget_tight), strategies.ROLE_INTENTS[role]
        if role != "critic" and _CONTRAST_ON & lab.state.signals.keys():
            intents = (*intents, "contrast")
        query = "" if role == "researcher" else query  # it is asked in general words, which no record is about
        hits = Recall(lab.memory, query, strategy, fill=role != "critic").pack(intents)
        last = lab.state.recent(2 if strategy.gists else LAST_FEW) if role == "builder" and strategy.history else []
        why = {
            "query": line(query),
            "strategy": lab.memory.strategy(role) + "+distill" * budget_tight,
            "knobs": {name: strategies.knob(lab.memory.settings, name) for name in strategies.KNOBS},
            "records": [explain(hit) for hit in hits],
        }
    return Recalled(_text(hits, last), [hit.record.id for hit in hits], why)


def explain(hit: Hit) -> Json:
    shown = {name: getattr(hit.record, name) for name in ("id", "kind", "trust", "origin", "gist", "body")}
    return {**shown, "intent": hit.intent, "score": hit.score, "factors": hit.factors}


def _text(hits: Sequence[Hit], last: Sequence[Experiment]) -> str:
    parts = [
        "\n".join([f"{strategies.INTENTS[intent].title}:", *(hit.text for hit in group)])
        for intent, group in groupby(hits, lambda hit: hit.intent)
    ]
    if last:
        rows = (f"{row.id} {_short(gist_of(row), 110)} => {_short(outcome_of(row), 70)}" for row in last)
        parts.append("\n".join(["The last experiments:", *rows]))
    return fence("\n\n".join(parts)) if parts else ""


def _short(text: str, size: int) -> str:
    cut = inert(text).encode()[:size].decode(errors="ignore")
    return cut if cut == inert(text) else cut + "..."
