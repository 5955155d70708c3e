"""One trial at a time of one step on one recall knob. It writes through a draft, so nothing else is in its reach."""

from __future__ import annotations

import random
from collections.abc import Sequence

from autoresearch.memory.draft import Draft
from autoresearch.memory.strategies import KNOBS, knob
from autoresearch.records import KEPT, Experiment
from autoresearch.search import bandit

TRIAL = 5  # experiments
WARM_UP = 10
_REWARDS = {"near_miss": 0.25, "repeat": -0.5}


def tune(draft: Draft, recent: Sequence[Experiment], chance: random.Random) -> str:
    """End the trial that is due, or begin one. Returns what was done."""
    trial, age = draft.setting("trial"), draft.memory.age
    if not trial:
        return _begin(draft, _reward(recent), chance) if age >= WARM_UP else ""
    if age < trial["at"] + TRIAL:
        return ""
    gain, arm = _reward(recent) - trial["reward"], trial["arm"]
    pulls, total = draft.setting(f"arm.{arm}") or (0, 0.0)
    draft.settings.update({"trial": None, f"arm.{arm}": [pulls + 1, round(total + gain, 4)]})
    if gain <= 0:
        draft.settings[f"knob.{arm[:-1]}"] = trial["was"]
    return f"{arm} {'rolled back' if gain <= 0 else 'stays'}"


def _reward(recent: Sequence[Experiment]) -> float:
    return sum(1.0 if row.status in KEPT else _REWARDS.get(row.cause, 0.0) for row in recent[-TRIAL:]) / TRIAL


def _begin(draft: Draft, reward: float, chance: random.Random) -> str:
    moves = {}
    for name, limits in KNOBS.items():
        for sign, step in (("+", limits.step), ("-", -limits.step)):
            value = round(knob(draft.memory.settings, name) + step, 4)
            if limits.low <= value <= limits.high:
                moves[name + sign] = value
    arm = bandit.choose({arm: draft.setting(f"arm.{arm}") or (0, 0.0) for arm in moves}, chance)
    key = f"knob.{arm[:-1]}"
    draft.settings["trial"] = {"arm": arm, "was": draft.setting(key), "at": draft.memory.age, "reward": reward}
    draft.settings[key] = moves[arm]
    return f"{arm} on trial"
