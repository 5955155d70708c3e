"""`go test -json`. Subtests and their parents all count, as they do for Go."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from autoresearch.records import Json
from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, TestRun
from autoresearch.stacks.reports.tally import MAX_MESSAGE, Tally

SIGN = re.compile(r'\{"(?:Time|ImportPath)":"[^"]*","Action":')
OUTCOMES = {"pass": PASSED, "fail": FAILED, "skip": SKIPPED}
ENDED_EARLY = "the test binary ended outside Go's test runner"  # printed by the Go stack's wrapper


@dataclass
class _Package:
    tests: dict[str, str] = field(default_factory=dict)  # "" while it runs
    output: dict[str, str] = field(default_factory=dict)  # by test; "" is the package's own
    outcome: str = ""
    closed: bool = False  # the runner printed its last line
    void: bool = False

    def take(self, action: str, test: str, text: str) -> None:
        if action in ("output", "build-output"):
            self.closed |= not test and text in ("PASS\n", "FAIL\n")
            self.void |= ENDED_EARLY in text
            if not text.startswith(("=== ", "--- ")):
                self.output[test] = (self.output.get(test, "") + text)[:MAX_MESSAGE]
        elif action == "run":
            self.tests.setdefault(test, "")
        elif action in OUTCOMES and not test:
            self.outcome = OUTCOMES[action]
        elif action in OUTCOMES and self.tests.get(test) in ("", PASSED):  # of two results, the worse stands
            self.tests[test] = OUTCOMES[action]
            if action == "pass":
                self.output.pop(test, None)


def read(lines: Iterable[str]) -> TestRun:
    packages: dict[str, _Package] = {}
    for event in _events(lines):
        name = str(event.get("Package") or event.get("ImportPath", "")).partition(" ")[0]
        package = packages.setdefault(name, _Package())
        package.take(str(event.get("Action")), str(event.get("Test", "")), str(event.get("Output", "")))
    tally = Tally()
    for name, package in sorted(packages.items()):
        _record(name, package, tally)
    return tally.result()


def _events(lines: Iterable[str]) -> Iterator[Json]:
    for line in lines:
        if SIGN.match(line):
            try:
                yield json.loads(line)
            except json.JSONDecodeError:
                continue  # cut short; a test whose result is missing counts as failed


def _record(name: str, package: _Package, tally: Tally) -> None:
    tests = {} if package.void else package.tests
    for test, outcome in tests.items():
        tally.add(f"{name}: {test}", outcome or FAILED, package.output.get(test, ""))
    if package.tests and (package.void or not package.closed or not package.outcome):
        tally.complete = False
    if package.outcome == FAILED and all(outcome in (PASSED, SKIPPED) for outcome in tests.values()):
        tally.fail_to_load(name, f"{name}: ", package.output.get("", ""))
