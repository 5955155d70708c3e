"""Records shared by every layer. Their fields are JSON types, so the journal stores them as they are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypedDict

Json = dict[str, Any]

STATUSES = (
    "baseline", "keep", "keep*", "discard", "interesting", "inconclusive", "blocked", "held", "crash", "timeout",
)  # fmt: skip
KEPT = ("keep", "keep*")


class Case(TypedDict):
    id: str
    score: float
    slices: dict[str, str]


@dataclass(frozen=True)
class Goal:
    """The one scalar that earns a keep."""

    name: str = "composite"
    minimize: bool = False
    noisy: bool = False
    noise: float = 0.0  # standard deviation of one reading, in the scalar's units

    def gain(self, before: float, after: float) -> float:
        """Positive when `after` is better."""
        return before - after if self.minimize else after - before


@dataclass(frozen=True)
class Reading:
    """What one run of a metric command said."""

    value: float
    metrics: dict[str, float] = field(default_factory=dict)
    cases: list[Case] = field(default_factory=list)
    shape: list[str] = field(default_factory=list)  # what the value was made from; later readings must match


@dataclass(frozen=True)
class Score:
    """All that is known of one commit: the gate's result and the deciding scalar."""

    value: float
    composite: float
    gates: dict[str, float] = field(default_factory=dict)
    tiers: dict[str, float | None] = field(default_factory=dict)  # "t1".."t4"; None is absent
    passing: dict[str, bool] = field(default_factory=dict)  # the GATE lines
    failing: list[str] = field(default_factory=list)  # starting tests that do not pass
    added_failing: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    cases: dict[str, list[Case]] = field(default_factory=dict)  # by gate; the goal's are under "goal"
    shape: list[str] = field(default_factory=list)  # of the goal's reading
    notes: str = ""  # what fails now, in the tools' own words


@dataclass(frozen=True)
class Topic:
    """What the builder is asked to try. An empty text leaves the choice to it."""

    source: str = "builder"
    text: str = ""
    key: str = ""  # lets the search mark it as tried
    steer: list[str] = field(default_factory=list)  # instructions that follow from signals


@dataclass(frozen=True)
class Experiment:
    """One row of the study."""

    id: str
    time: float
    status: str
    description: str
    reason: str = ""
    branch: str = ""
    parent: str = ""  # id of the incumbent that it was judged against
    base: str = ""  # that incumbent's commit
    commit: str = ""
    composite: float | None = None
    metric: float | None = None  # the deciding scalar, when it was measured
    delta: float | None = None  # metric minus the incumbent's, so its sign depends on the direction
    duration_s: float = 0.0
    cost_usd: float = 0.0
    files: list[str] = field(default_factory=list)
    patch: str = ""  # digest of the change, equal for equal edits of equal files
    source: str = ""  # the topic's source, or "import" for history that this lab never measured
    # Why it ended so. One of: gain, no_change, repeat, no_gain, near_miss, contradiction, guard, noise,
    # tamper, scope, rule, holdout, critic, review, quota, conflict, agent, eval, gave_up.
    cause: str = ""
    level: int = 1
    approves: str = ""  # the held experiment that this one replays


@dataclass(frozen=True)
class FileChange:
    """One file of a real diff. Text is None on the side where the file does not exist."""

    path: str
    old: str | None
    new: str | None
    old_mode: str = "100644"
    new_mode: str = "100644"
    added: tuple[tuple[int, str], ...] = ()  # (line number in `new`, text)
    removed: tuple[tuple[int, str], ...] = ()  # (line number in `old`, text)


@dataclass(frozen=True)
class Finding:
    """A reason not to keep a change."""

    status: str
    cause: str  # as Experiment.cause
    reason: str
    level: int = 1
    measure_first: bool = False  # a hold that is safe to run, and so applies only to a would-be keep


@dataclass(frozen=True)
class Job:
    """One command of the judge, runnable here or through a launcher."""

    argv: tuple[str, ...]
    cwd: str
    env: Mapping[str, str]
    timeout: float
