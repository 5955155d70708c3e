"""The goals that a study can have, and everything that differs between them. To add a goal, add a row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

# "tiers": the composite of the four tiers. "eval": a `METRIC name=` line of the eval. "command": `metric_cmd`.
Source = Literal["tiers", "eval", "command"]


@dataclass(frozen=True)
class GoalKind:
    name: str
    source: Source
    brief: str  # the first line of a new program.md
    hint: str = ""  # for the builder. It may name a config key in braces.
    minimize: bool = False
    best_possible: float | None = None
    timed: bool = False  # so it is noisy, and only the starting tests are timed
    rewards_added_tests: bool = False

    @property
    def is_composite(self) -> bool:
        return self.source == "tiers"

    @property
    def is_command(self) -> bool:
        return self.source == "command"

    @property
    def can_be_noisy(self) -> bool:
        """The others are counts, which need no repeated readings and cannot be too good to be true."""
        return self.timed or self.is_command


_NAMED = (
    GoalKind(
        name="tests",
        source="tiers",
        brief="Make the failing tests and checks pass by mending the code.",
        hint="A keep takes a rise of {keep_threshold:g}, or one failing starting test that now passes.",
    ),
    GoalKind(
        name="coverage",
        source="eval",
        brief="Raise coverage with tests that check real behaviour.",
        hint="Only added tests that assert something earn credit, so leave the source as it is.",
        best_possible=100.0,
        rewards_added_tests=True,
    ),
    GoalKind(
        name="lint",
        source="eval",
        brief="Remove the linter's findings by mending their causes.",
        hint="It is the number of findings. A new comment that silences one cancels any gain.",
        minimize=True,
        best_possible=0.0,
    ),
    GoalKind(
        name="types",
        source="eval",
        brief="Remove the type checker's findings by mending their causes.",
        hint="It is the number of findings. A new comment that silences one cancels any gain.",
        minimize=True,
        best_possible=0.0,
    ),
    GoalKind(
        name="size",
        source="eval",
        brief="Make the project smaller without changing what it does.",
        minimize=True,
    ),
    GoalKind(
        name="speed",
        source="eval",
        brief="Make the code faster without changing what it does.",
        hint="It is the time in seconds that the starting tests take.",
        minimize=True,
        timed=True,
    ),
)
GOALS = {kind.name: kind for kind in _NAMED}

# With `metric_cmd` the command gives the number, and the named goal only suggests its name and direction.
COMMAND = GoalKind(
    name="command",
    source="command",
    brief="Improve {metric_name}, as printed by `{metric_cmd}`, and break nothing.",
    hint="It is measured by `{metric_cmd}`.",
)
