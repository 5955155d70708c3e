import random

import pytest

from autoresearch.events import MemoryChanged
from autoresearch.memory.draft import Draft
from autoresearch.memory.store import Memory
from autoresearch.memory.strategies import KNOBS
from autoresearch.records import Experiment
from autoresearch.search import tuner

KEEP = Experiment("exp", 0, "keep", "", cause="gain")
MISSES = [Experiment("exp", 0, "discard", "", cause=cause) for cause in ("no_gain", "no_gain", "near_miss", "repeat")]


def night(length, seed, keep_rate, memory=None):
    """The knobs that had moved at any time. `keep_rate` is given the memory."""
    memory = memory or Memory()
    chance = random.Random(seed)
    rows = []
    moved = {}
    for _ in range(length):
        rows.append(KEEP if chance.random() < keep_rate(memory) else chance.choice(MISSES))
        memory.age += 1
        draft = Draft(memory, "lab")
        tuner.tune(draft, rows, chance)
        memory.apply(MemoryChanged("tune", [change.to_journal() for change in draft.changes()]))
        for name, knob in KNOBS.items():
            if memory.settings.knob(name) != knob.start:
                moved[name] = memory.settings.knob(name)
    return moved


@pytest.mark.parametrize("keep_rate", [lambda _: 0.1, lambda _: 0.5, lambda memory: 20 / (30 + memory.age)])
def test_no_knob_moves_on_a_random_history(keep_rate):
    assert [night(1000, seed, keep_rate) for seed in range(15)] == [{}] * 15


def test_a_step_that_really_helps_is_taken_and_no_other():
    def keep_rate(memory):
        return 0.7 if memory.settings.knob_in_use("half_life") > 150 else 0.1

    assert [night(1000, seed, keep_rate) for seed in range(3)] == [{"half_life": 200}] * 3


def test_a_trial_that_the_first_release_began_is_rolled_back():
    memory = Memory()
    trial = {"arm": "relevance+", "was": None, "at": 0, "reward": 0.0}
    memory.settings.values.update({"trial": trial, "knob.relevance": 0.2, "arm.relevance+": [3, 0.4]})
    assert memory.settings.knob_in_use("relevance") == 0.2
    night(tuner.TRIAL_LENGTH, 0, lambda _: 1, memory)
    assert memory.settings.knob_in_use("relevance") == KNOBS["relevance"].start
