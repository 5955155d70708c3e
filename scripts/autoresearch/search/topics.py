"""The next topic: the user's list first, then whichever source has paid best."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence

from autoresearch.memory.sanitise import claim, line
from autoresearch.records import Goal, Score, Topic
from autoresearch.rules import cases
from autoresearch.search import bandit
from autoresearch.search.state import Search, key_of

ASK_EVERY = 8  # experiments
MAX_HYPOTHESIS = 2000
QUEUES = ("follow_up", "parked", "researcher", "belief")
_STALLED = "The last experiments were all discarded. Propose changes in a different direction from those."
_DRY = "The lab has run out of topics. Propose the changes most likely to improve the goal."


def listed(search: Search, hypotheses: Sequence[str], busy: Collection[str] = ()) -> Topic | None:
    for text in hypotheses:
        key = key_of(text)
        if key not in search.tried and key not in busy:
            return Topic("hypothesis", line(text, MAX_HYPOTHESIS), key)
    return None


def question(search: Search, hypotheses: Sequence[str], stalled: bool) -> str:
    """What to ask the researcher, or "" when it is not due."""
    if search.asked_at is not None and search.age < search.asked_at + ASK_EVERY:
        return ""
    has_list = listed(search, hypotheses) is not None
    if stalled and not (has_list and search.waiting("researcher")):
        return _STALLED
    return "" if search.age < ASK_EVERY or has_list or any(map(search.waiting, QUEUES)) else _DRY


def choose(search: Search, weak: Sequence[str], busy: Collection[str], stalled: bool, chance: random.Random) -> Topic:
    """`busy` holds the keys that other workers have."""
    offers = {source: _queued(search, source, busy) for source in QUEUES}
    if stalled and offers["researcher"]:
        return offers["researcher"]
    free = [Topic("weakest", text, key_of(text)) for text in weak if key_of(text) not in busy]
    if free:
        offers = {"weakest": free[search.arms.get("weakest", [0])[0] % len(free)], **offers}
    available = {source: topic for source, topic in offers.items() if topic} | {"builder": Topic()}
    return available[bandit.choose({source: search.arms.get(source, (0, 0)) for source in available}, chance)]


def _queued(search: Search, source: str, busy: Collection[str]) -> Topic | None:
    """The newest, as it was thought of with the most known."""
    ideas = search.waiting(source)
    return next((Topic(source, ideas[key]["text"], key) for key in reversed(ideas) if key not in busy), None)


def weak_spots(score: Score, goal: Goal) -> list[str]:
    """The worst slices, and the weakest gate where the gates decide. Under a goal metric they are only guards."""
    found = []
    gates = {name: value for name, value in score.gates.items() if value < 1} if goal.name == "composite" else {}
    name = min(gates, key=lambda gate: gates[gate], default="goal")
    if gates and score.failing:  # each one fixed earns a keep, whatever its gate scores
        found.append(line(f"Make a failing test pass: {', '.join(score.failing[:3])}"))
    if gates and not (name == "tests" and score.failing):
        found.append(line(f'Raise the weakest gate, "{name}", which scores {gates[name]:.3g}.'))
    for part in cases.slices(score.cases[name], goal.minimize)[:3] if score.cases.get(name) else ():
        found.append(line(f'Improve the weak slice "{part.label}": its {part.count} cases average {part.mean:.3g}.'))
    return list(filter(claim, found))  # a label or a test's name is a program's text
