"""What every reader shares: plain lines in, a `TestRun` with unique ids out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from autoresearch.stacks.base import PASSED, TestRun
from autoresearch.system.process import ProcessResult

COLOUR = re.compile(r"\x1b(?:\[[0-9;]*[A-Za-z]|\(B)")
MAX_LINE = 4000  # no line of a report is longer; this bounds the time that a regex can take
MAX_MESSAGE = 1000
MAX_MESSAGES = 200
MAX_TESTS = 200_000  # past it a run counts as incomplete, so that a flood of lines cannot fill memory


def plain_lines(ran: ProcessResult, root: Path | None = None) -> Iterator[str]:
    """The output without colours, and with paths under `root` made relative so that ids are equal between trees."""
    prefix = f"{root}/"
    for line in ran.stdout.lines():
        text = line[:MAX_LINE]
        text = COLOUR.sub("", text) if "\x1b" in text else text
        yield text.replace(prefix, "") if root else text


class Tally:
    def __init__(self) -> None:
        self.tests: dict[str, str] = {}
        self.unloaded: dict[str, str] = {}
        self.messages: dict[str, str] = {}
        self.complete = True
        self._seen: Counter[str] = Counter()

    def add(self, name: str, outcome: str, message: str = "") -> str:
        """Record a test and return its id. A repeated name is numbered, so that a pass never hides a failure."""
        if len(self.tests) >= MAX_TESTS:
            self.complete = False
            return name
        test = name
        while test in self.tests:
            self._seen[name] += 1
            test = f"{name} #{self._seen[name] + 1}"
        self.tests[test] = outcome
        if outcome != PASSED:
            self.explain(test, message)
        return test

    def fail_to_load(self, name: str, prefix: str, message: str = "") -> None:
        self.unloaded[name] = prefix
        self.explain(name, message)

    def explain(self, name: str, text: str) -> None:
        """Add a line to why `name` did not pass."""
        known = self.messages.get(name, "")
        if text.strip() and len(known) < MAX_MESSAGE and (known or len(self.messages) < MAX_MESSAGES):
            self.messages[name] = f"{known}\n{COLOUR.sub('', text[:MAX_LINE])}".strip()[:MAX_MESSAGE]

    def result(self) -> TestRun:
        return TestRun(self.tests, self.unloaded, self.messages, self.complete)
