"""The memory's settings: strategies, knobs and the tuner's progress.

The journal keeps each under a key, so that `undo` can take any of them back:

    strategy.ROLE   the strategy that the last events called for
    pinned.ROLE     a person's choice of strategy, which overrides that
    knob.NAME       a knob's value, once the tuner has moved it
    trial           the step that the tuner is trying
    arm.STEP        how a step has done in its trials
    tuned           the study's age when the last trial ended
    consolidated    the study's age at the last consolidation
    safe_mode       true while strategies and knobs are frozen
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from autoresearch.memory import strategies
from autoresearch.memory.strategies import KNOBS, Strategy
from autoresearch.records import Json


@dataclass(frozen=True)
class KnobTrial:
    """One step on one knob, while the tuner tries it."""

    arm: str  # the knob and the direction, such as "relevance+"
    was: float | None  # the knob's setting before the trial
    at: int  # the study's age when the trial began
    reward: float  # of the experiments just before it

    @property
    def knob(self) -> str:
        return self.arm[:-1]

    @property
    def value(self) -> float:
        """What the knob is tried at."""
        limits = KNOBS[self.knob]
        start = limits.start if self.was is None else self.was
        step = limits.step if self.arm.endswith("+") else -limits.step
        return round(start + step, 4)

    @property
    def is_in_range(self) -> bool:
        return _is_knob_value(self.knob, self.value)


class ArmResults(NamedTuple):
    """How one step has done in its trials. A trial that did exactly as well as before is neither won nor lost."""

    trials: int = 0
    gain: float = 0.0
    wins: int = 0
    losses: int = 0


@dataclass
class Settings:
    values: Json = field(default_factory=dict)

    def put(self, key: str, value: Any) -> None:
        """None removes the setting."""
        if value is None:
            del self.values[key]
        else:
            self.values[key] = value

    @property
    def safe_mode(self) -> bool:
        return bool(self.values.get("safe_mode"))

    @property
    def consolidated_at(self) -> int:
        return int(self.values.get("consolidated", 0))

    @property
    def tuned_at(self) -> int:
        return int(self.values.get("tuned", 0))

    @property
    def trial(self) -> KnobTrial | None:
        fields = self.values.get("trial")
        return KnobTrial(**fields) if fields else None

    def arm_results(self, arm: str) -> ArmResults:
        return ArmResults(*self.values.get(f"arm.{arm}", ()))

    def knob(self, name: str) -> float:
        """The knob's settled value, whatever is on trial."""
        return float(self.values.get(f"knob.{name}", KNOBS[name].start))

    def knob_in_use(self, name: str) -> float:
        """The value that recall uses now."""
        trial = self.trial
        if trial and trial.knob == name:
            return trial.value
        return self.knob(name)

    def is_pinned(self, role: str) -> bool:
        return f"pinned.{role}" in self.values

    def automatic_strategy(self, role: str) -> str:
        """The name of the strategy that the last events called for."""
        default = "guard" if role == "critic" else "explore"
        return str(self.values.get(f"strategy.{role}", default))

    def strategy_name(self, role: str) -> str:
        if self.is_pinned(role):
            return str(self.values[f"pinned.{role}"]["name"])
        return self.automatic_strategy(role)

    def strategy(self, role: str) -> Strategy:
        parameters = self.values[f"pinned.{role}"]["set"] if self.is_pinned(role) else {}
        return strategies.derive(self.strategy_name(role), parameters)


def is_frozen_by_safe_mode(key: str) -> bool:
    return key.startswith(("strategy.", "pinned.", "knob."))


def is_allowed(key: str, value: Any) -> bool:
    """Whether the key is a listed setting and the value lies in its range. None, which removes it, always does."""
    group, _, name = key.partition(".")
    if group not in _CHECKS:
        return False
    return value is None or _CHECKS[group](name, value)


def _is_strategy(role: str, name: Any) -> bool:
    return role in strategies.ROLES and name in strategies.STRATEGIES


def _is_pin(role: str, pin: Any) -> bool:
    for parameter, value in pin["set"].items():
        if parameter not in strategies.PARAMETERS or strategies.clamp(parameter, value) != value:
            return False
    return _is_strategy(role, pin["name"])


def _is_knob_value(name: str, value: Any) -> bool:
    return name in KNOBS and bool(KNOBS[name].low <= value <= KNOBS[name].high)


def _is_arm(arm: str, _results: Any) -> bool:
    return arm[:-1] in KNOBS


def _is_trial(_name: str, fields: Any) -> bool:
    trial = KnobTrial(**fields)
    return trial.knob in KNOBS and trial.is_in_range


def _is_on(_name: str, value: Any) -> bool:
    return value is True


def _is_age(_name: str, value: Any) -> bool:
    return bool(value >= 0)


_CHECKS: dict[str, Callable[[str, Any], bool]] = {
    "strategy": _is_strategy,
    "pinned": _is_pin,
    "knob": _is_knob_value,
    "arm": _is_arm,
    "trial": _is_trial,
    "tuned": _is_age,
    "consolidated": _is_age,
    "safe_mode": _is_on,
}
