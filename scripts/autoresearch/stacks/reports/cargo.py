"""`cargo test`. Stable Rust has no machine format, so each binary's lines must agree with its header and summary."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, TestRun
from autoresearch.stacks.reports.tally import MAX_MESSAGE, Tally

SIGN = re.compile(r" +Finished `?test`? |error: could not compile `")
TARGET = re.compile(r" +Running (?:unittests )?(.+) \(.*/(.+)-[0-9a-f]{16}\)$| +Doc-tests (\S+)$")
HEADER = re.compile(r"running (\d+) tests?$")
RESULT = re.compile(r"test (\S+|\S+ - .*?\(line \d+\))(?: - [a-z ]+)? \.\.\. (ignored|FAILED)?")
DETAIL = re.compile(r"---- (.+) stdout ----$")
SUMMARY = re.compile(r"test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored")
DOC_LINE = re.compile(r" ?\(line (\d+)\)$")
OUTCOMES = {None: PASSED, "FAILED": FAILED, "ignored": SKIPPED}


@dataclass
class _Target:
    """One test binary, or one crate's doctests, which may come in several batches."""

    name: str
    announced: int = -1
    results: dict[str, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    summed: Counter[str] = field(default_factory=Counter)
    listing_failures: bool = False
    detail: str = ""
    failed: bool = False  # by cargo's word, which comes from the exit code

    def take(self, line: str) -> None:
        if match := HEADER.match(line):
            self.announced = max(self.announced, 0) + int(match[1])
        elif len(self.results) < self.announced and " ... " in line and (match := RESULT.search(line)):
            # A test's own output can come between the dots and `ok`; the list of failures settles it.
            self.results.setdefault(match[1], OUTCOMES[match[2]])
        elif match := SUMMARY.match(line):
            self.summed.update(dict(zip((PASSED, FAILED, SKIPPED), map(int, match.groups()))))
            self.listing_failures = False
        elif line == "failures:":
            self.listing_failures, self.detail = True, ""
        elif line.startswith(("error: test failed", "error: doctest failed")):
            self.failed = True
        elif (match := DETAIL.match(line)) and match[1] in self.results:
            self.detail = match[1]
        elif self.detail:
            self.details[self.detail] = f"{self.details.get(self.detail, '')}\n{line}"[:MAX_MESSAGE]
        elif self.listing_failures and line.strip() in self.results:
            self.results[line.strip()] = FAILED

    def agrees(self) -> bool:
        counts = Counter(self.results.values())
        return len(self.results) == self.announced and counts == +self.summed and self.failed == (FAILED in counts)


def read(lines: Iterable[str]) -> TestRun:
    tally, target, first_error = Tally(), None, ""
    for line in lines:
        if match := TARGET.match(line):
            _record(target, tally)
            target = _Target(f"doctests ({match[3]})" if match[3] else f"{match[1]} ({match[2]})")
        elif target:
            target.take(line)
        elif line.startswith("error: could not compile"):
            tally.fail_to_load("cargo test", "", first_error)
        elif (first_error or line.startswith("error")) and len(first_error) < MAX_MESSAGE:
            first_error += f"{line}\n"
    _record(target, tally)
    return tally.result()


def _record(target: _Target | None, tally: Tally) -> None:
    if target is None:
        return
    if target.announced < 0:  # `harness = false`: the exit code is all that it has
        tally.add(target.name, FAILED if target.failed else PASSED)
    elif target.agrees():
        for name in sorted(target.results, key=_source_order):
            tally.add(f"{target.name}: {DOC_LINE.sub('', name)}", target.results[name], target.details.get(name, ""))
    else:
        tally.complete = False
        tally.fail_to_load(target.name, f"{target.name}: ", "it ended early, or its results and summary disagree")


def _source_order(name: str) -> tuple[str, int]:
    """Doctests finish in any order and move with every edit, so those of one item are numbered by position."""
    match = DOC_LINE.search(name)
    return (name[: match.start()], int(match[1])) if match else (name, 0)
