"""What the built-in gates of one eval share."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from autoresearch.errors import Unreadable
from autoresearch.lab.config import Config
from autoresearch.records import Json
from autoresearch.rules.secrets import mask
from autoresearch.stacks.base import Stack, Tree
from autoresearch.system.process import NOT_FOUND, ProcessResult

T = TypeVar("T")

NOTE_LINES, NOTE_WIDTH = 12, 240
_NOT_INSTALLED = re.compile(r"(?m): No module named [\w.]+$|^error: Failed to spawn|^Command not found")


@dataclass(eq=False)
class Context:
    config: Config
    stack: Stack
    tree: Tree
    reference: Json  # the baseline's facts; the baseline itself starts empty and fills them in
    at_baseline: bool
    metrics: dict[str, float] = field(default_factory=dict)
    failing: list[str] = field(default_factory=list)
    added_failing: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unmeasured: dict[str, str] = field(default_factory=dict)  # gate -> why

    def start(self, key: str, now: T) -> T:
        """The baseline's value of a fact."""
        value: T = self.reference.setdefault(key, now)
        return value

    def warn(self, text: str) -> None:
        if self.at_baseline:
            self.reference.setdefault("warnings", []).append(text)

    def note(self, title: str, lines: Iterable[str] = ()) -> None:
        """Tell the builder what fails now."""
        shown = [f"  {one_line(line)}" for line in lines]
        more = [f"  and {len(shown) - NOTE_LINES} more"] if len(shown) > NOTE_LINES else []
        self.notes.append("\n".join([title, *shown[:NOTE_LINES], *more]))

    @cached_property
    def sources(self) -> dict[str, str]:
        return {path: self.tree.read(path) for path in self.tree.paths if path.endswith(self.stack.suffixes)}


def one_line(text: str) -> str:
    return " ".join(mask(re.sub(r"\x1b\[[\d;]*\w", "", text[:2000])).split())[:NOTE_WIDTH]


def last_lines(ran: ProcessResult) -> list[str]:
    return [line for line in ran.tail().splitlines() if line.strip()][-NOTE_LINES:] or [f"exit code {ran.code}"]


def require_tool(ran: ProcessResult, key: str) -> None:
    if ran.code in (NOT_FOUND - 1, NOT_FOUND) or (ran.code and _NOT_INSTALLED.search(ran.tail(300))):
        said = one_line(last_lines(ran)[-1])
        raise Unreadable(f"{key} cannot start ({said}); install the tool, or change {key} in .lab/config.json")
