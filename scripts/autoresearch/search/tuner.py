"""Tries one step on one recall knob at a time, and moves the knob only when many trials agree that the step helps.

A trial compares a few experiments made with the step against as many just before it, made without. One trial
proves nothing, so it only counts as a win or a loss. The tuner writes through a draft, so it can reach nothing but
the knobs.
"""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from autoresearch.memory.draft import Draft
from autoresearch.memory.settings import ArmResults, KnobTrial
from autoresearch.memory.strategies import KNOBS
from autoresearch.records import BUILT_ON, Experiment
from autoresearch.search import bandit

TRIAL_LENGTH = 5  # experiments
WARM_UP = 10  # experiments before the first trial
# A step that helps is taken to win this share of its trials, where a useless one wins half.
HELPFUL_WIN_RATE = 0.8
# The results must be this many times likelier if the step helps. However long a study runs, a useless step gets
# there with a chance of at most one in this many (Ville's inequality).
NEEDED_ODDS = 300
_REWARD_BY_CAUSE = {"near_miss": 0.25, "repeat": -0.5}


def tune(draft: Draft, recent: Sequence[Experiment], chance: random.Random) -> str:
    """End the trial that is due, or begin one. Returns what was done, or "" for nothing."""
    settings = draft.memory.settings
    age = draft.memory.age
    trial = settings.trial
    if trial:
        is_over = age >= trial.at + TRIAL_LENGTH
        return _end(draft, trial, _reward(recent)) if is_over else ""
    # The experiments that a trial is compared with must lie outside the last trial.
    if age >= max(WARM_UP, settings.tuned_at + TRIAL_LENGTH):
        return _begin(draft, _reward(recent), chance)
    return ""


def _reward(recent: Sequence[Experiment]) -> float:
    total = 0.0
    for row in recent[-TRIAL_LENGTH:]:
        total += 1.0 if row.status in BUILT_ON else _REWARD_BY_CAUSE.get(row.cause, 0.0)
    return total / TRIAL_LENGTH


def _begin(draft: Draft, reward: float, chance: random.Random) -> str:
    trials = {}
    arms = {}
    for knob in KNOBS:
        for direction in "+-":
            trial = KnobTrial(knob + direction, was=draft.setting(f"knob.{knob}"), at=draft.memory.age, reward=reward)
            if trial.is_in_range:
                results = draft.memory.settings.arm_results(trial.arm)
                trials[trial.arm] = trial
                arms[trial.arm] = bandit.Arm(pulls=results.trials, reward=results.gain)
    chosen = bandit.choose(arms, chance)
    draft.settings["trial"] = vars(trials[chosen])
    return f"{chosen} on trial"


def _end(draft: Draft, trial: KnobTrial, reward: float) -> str:
    results = _with_one_more(draft.memory.settings.arm_results(trial.arm), gain=reward - trial.reward)
    draft.settings["trial"] = None
    draft.settings["tuned"] = draft.memory.age
    if not _is_convincing(results):
        draft.settings[f"arm.{trial.arm}"] = list(results)
        draft.settings[f"knob.{trial.knob}"] = trial.was  # the first release moved the knob itself for a trial
        return f"{trial.arm} rolled back"
    draft.settings[f"knob.{trial.knob}"] = trial.value
    for direction in "+-":  # a further step has to prove itself afresh
        draft.settings[f"arm.{trial.knob}{direction}"] = None
    return f"{trial.arm} stays"


def _with_one_more(results: ArmResults, gain: float) -> ArmResults:
    results = results._replace(trials=results.trials + 1, gain=round(results.gain + gain, 4))
    if gain > 0:
        return results._replace(wins=results.wins + 1)
    if gain < 0:
        return results._replace(losses=results.losses + 1)
    return results


def _is_convincing(results: ArmResults) -> bool:
    """A sequential sign test."""
    for_a_win = math.log(HELPFUL_WIN_RATE / 0.5)
    for_a_loss = math.log((1 - HELPFUL_WIN_RATE) / 0.5)
    return results.wins * for_a_win + results.losses * for_a_loss >= math.log(NEEDED_ODDS)
