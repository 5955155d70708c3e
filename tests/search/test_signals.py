import pytest

from memory import labs
from memory.labs import filler, result, setting

lab = labs.lab

K, D, T, C = "keep", "discard", "timeout", "crash"


@pytest.mark.parametrize(
    ("signal", "statuses", "stack"),
    [
        ("consecutive_discards", [D, "interesting", D, "blocked", D], "crisis"),
        ("alternating", [K, D, K, D], "exploit"),
        ("alternating", [D, K, D, K], "exploit"),
        ("timeouts", [T, T], "explore"),
        ("crashes", [C, C, C], "debug"),
        ("same_area", [D, K, D], "exploit"),
    ],
)
def test_a_signal_fires_at_its_count_and_clears(lab, signal, statuses, stack):
    for at, status in enumerate(statuses):
        assert signal not in lab.state.signals
        result(lab, f"c{at}", status)
    assert signal in lab.state.signals
    assert lab.memory.strategy("builder") == stack
    result(lab, "other", "held", files=["other.py"])
    assert lab.state.signals == {}


@pytest.mark.parametrize(("delta", "fires"), [(-0.8, True), (-1.0, False)])
def test_a_plateau_is_under_half_a_percent_in_five_keeps(lab, delta, fires):
    for at in range(5):
        assert "plateau" not in lab.state.signals
        result(lab, f"c{at}", K, delta=delta)
    assert ("plateau" in lab.state.signals, lab.memory.strategy("researcher") == "recon") == (fires, fires)


def knobs(lab):
    return {key: value for key, value in lab.memory.settings.items() if key.startswith("knob.")}


@pytest.mark.parametrize(("before", "during", "left"), [(K, D, {}), (D, K, {"knob.relevance": 0.2})])
def test_a_trial_stays_only_if_it_did_better(lab, before, during, left):
    for at in range(10):
        result(lab, f"c{at}", before)
    assert knobs(lab) == {"knob.relevance": 0.2}
    for at in range(5):
        result(lab, f"d{at}", during)
    assert knobs(lab) == left
    assert lab.memory.settings["arm.relevance+"] == [1, 1.0 if left else -1.0]


def test_low_risk_freezes_the_tuner_and_safe_mode_the_strategies_too(lab):
    lab.append("mode", cause="hand", mode="low_risk", why="", lift="", until=None)
    filler(lab, 12)
    assert (knobs(lab), lab.memory.strategy("builder")) == ({}, "crisis")
    lab.append("lift", cause="hand")
    setting(lab, "safe_mode", True)
    result(lab, "gain", K)
    assert (knobs(lab), lab.memory.strategy("builder")) == ({}, "crisis")
    setting(lab, "safe_mode", None)
    result(lab, "gain again", K)
    assert (len(knobs(lab)), lab.memory.strategy("builder")) == (1, "exploit")
