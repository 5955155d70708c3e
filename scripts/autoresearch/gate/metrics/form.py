"""What the reader of each form provides."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics.printed import Printed
from autoresearch.records import Case


@dataclass(frozen=True)
class Found:
    """The metric's value, and the other numbers that came with it."""

    value: float
    metrics: dict[str, float] = field(default_factory=dict)  # each in a unit that is the same in every reading


class Form(ABC):
    """How a command gave its metric at the baseline. Every later reading must give it in the same way."""

    kind: ClassVar[str]  # names the form in the journal

    @abstractmethod
    def read(self, printed: Printed, cases: list[Case]) -> Found:
        """Raise `Unreadable` if the output is not in this form."""

    def label(self) -> str:
        """The name that the value is printed under, or "" if it has none."""
        return ""

    def value_unit(self) -> str:
        """The unit of the value, or "" if it has none. Later readings are converted to it."""
        return ""

    def parts(self) -> list[str]:
        """The names of the separate results among `Found.metrics`, none of which may get much worse."""
        return []

    @abstractmethod
    def to_fields(self) -> list[str]:
        """The form as the journal stores it."""

    @classmethod
    @abstractmethod
    def from_fields(cls, fields: list[str]) -> Form:
        """The reverse of `to_fields`."""


def check_count(what: str, count: int, expected: int, log_may_vary: bool) -> None:
    """A log may grow or shrink. A result that was printed once stays single."""
    was_a_log = expected > 1
    if count != expected and not (was_a_log and log_may_vary):
        raise Unreadable(f"it printed {what} {count} times, against {expected} at the baseline; print it once")
