"""The values that one run printed for one metric. The last is the one that counts."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import quantity
from autoresearch.gate.metrics.form import check_count

MAX_RESULTS = 50
_STEP_WORDS = ("epoch", "iter", "round", "step")
_STEP = re.compile(
    r"""
    (?<![\w/])                                  # but not "1s/epoch - 4ms/step"
    (?:epoch|step|iter|iteration|round)
    \W{0,4} (\d{1,15})                          # epoch 3, 'step': 200
    """,
    re.VERBOSE,
)


class Value(NamedTuple):
    """One value of the metric."""

    text: str  # it starts with the number
    step: int | None  # the number of the epoch or step that it belongs to


class Steps:
    """Finds the step number of each line of a log, as the lines come.

    It is on the line itself or, as with Keras's "Epoch 3/50", on an earlier one.
    """

    def __init__(self) -> None:
        self._current: int | None = None
        self._block = ""
        self._searched = 0

    def start_block(self, lower_case_text: str) -> None:
        self._search_up_to(len(self._block))
        self._block = lower_case_text
        self._searched = 0

    def at(self, position: int, lower_case_line: str) -> int | None:
        """The step of the line that is at this position in the block."""
        own = step_of(lower_case_line)
        if own is not None:
            return own
        self._search_up_to(position)
        return self._current

    def _search_up_to(self, end: int) -> None:
        start = self._searched
        self._searched = end
        for word in _STEP_WORDS:
            at = end
            while (at := self._block.rfind(word, start, at)) >= 0:  # far quicker than a pattern, in a long log
                if numbered := _STEP.match(self._block, at):
                    self._current = int(numbered[1])
                    return


def step_of(lower_case_line: str) -> int | None:
    numbered = _STEP.search(lower_case_line)
    return int(numbered[1]) if numbered else None


@dataclass
class Series:
    count: int = 0
    last: Value = Value("", None)
    # The last values that share a step. If there are several, they are different results and not a log.
    results: list[str] = field(default_factory=list)
    shortest_stride: int = 1  # the least that the step number has moved from value to value
    longest_stride: int = 0
    in_step: bool = False  # whether the last step number follows on from those before it

    def add(self, value: Value) -> None:
        self.in_step = False
        if value.step is not None and self.last.step is not None:
            stride = value.step - self.last.step
            is_first_stride = self.count == 1 and stride > 0
            self.in_step = is_first_stride or self.shortest_stride <= stride <= self.longest_stride
            self.shortest_stride = min(self.shortest_stride, stride)
            self.longest_stride = max(self.longest_stride, stride)
        if value.step != self.last.step:
            self.results = []
        self.results.append(value.text)
        del self.results[:-MAX_RESULTS]
        self.count += 1
        self.last = value

    @property
    def unit(self) -> str:
        last = quantity.match(self.last.text)
        return last.unit if last else ""

    def final_value(self, name: str, starting_count: int, starting_unit: str, editable: bool) -> float:
        """The last value in the baseline's unit, if the series is like the baseline's."""
        if self.count == 0:
            raise Unreadable(f"it did not print {name} the way that it did at the baseline")
        check_count(name, self.count, starting_count, log_may_vary=editable or self.in_step)
        last = quantity.parse(self.last.text, name)
        value = last.in_unit(starting_unit)
        if value is None:
            raise Unreadable(
                f"the unit of {name} changed from '{starting_unit}' to '{last.unit}', which cannot be converted"
            )
        return value
