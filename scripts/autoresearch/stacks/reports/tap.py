"""The Test Anything Protocol. Any program can print `ok`, so the lines must match their numbers and the plan."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, TestRun
from autoresearch.stacks.reports.tally import MAX_TESTS, Tally

SIGN = re.compile(r"TAP version \d+$|1\.\.\d+$|(?:not )?ok 1(?: |$)")
RESULT = re.compile(r"((?:    )*)(not )?ok (\d+)(?: -)?(?: (.*))?$")
PLAN = re.compile(r"((?:    )*)1\.\.(\d+)(?: #.*)?$")
DIRECTIVE = re.compile(r"(?i)(?:^| )# (skip|todo|time=).*")
Result = tuple[str, str]


class _Level:
    """The results at one depth of nesting."""

    def __init__(self) -> None:
        self.results: list[Result] = []
        self.count = 0
        self.planned: int | None = None


def read(lines: Iterable[str]) -> TestRun:
    """Several streams may follow one another, as under `make check`."""
    levels: dict[int, _Level] = {}
    tally, sound, block_end = Tally(), True, ""
    for line in lines:
        if block_end:
            block_end = "" if line == block_end else block_end
        elif line.strip() == "---" and line.startswith(" "):
            block_end = line.replace("---", "...")  # YAML, which quotes the test's own text
        elif match := PLAN.match(line) or RESULT.match(line):
            depth = len(match[1]) // 4
            if depth == 0 and 0 in levels and levels[0].count == levels[0].planned:
                _record(levels.pop(0), tally)
            level = levels.setdefault(depth, _Level())
            if match.re is PLAN:
                sound &= level.planned is None
                level.planned = int(match[2])
            else:
                sound &= _add(match, level, levels.pop(depth + 1, None))
        elif line.startswith("Bail out!"):
            sound = False
        if not sound:
            break
    last = levels.get(0, _Level())
    if not sound or last.count != last.planned:
        return TestRun(complete=False)
    _record(last, tally)
    return tally.result()


def _add(match: re.Match[str], level: _Level, children: _Level | None) -> bool:
    """Record a result, or the subtests that it closes. False if the numbers are wrong."""
    text = match[4] or ""
    directive = DIRECTIVE.search(text)
    name = (text[: directive.start()] if directive else text).strip() or f"test {match[3]}"
    outcome = SKIPPED if directive and directive[1] != "time=" else FAILED if match[2] else PASSED
    inner = children.results if children else []
    level.results += [(f"{name} > {child}", result) for child, result in inner]
    if not inner or (outcome == FAILED and all(result != FAILED for _, result in inner)):
        level.results.append((name, outcome))
    level.count += 1
    in_order = int(match[3]) == level.count <= MAX_TESTS
    return in_order and (children is None or children.count == children.planned)


def _record(level: _Level, tally: Tally) -> None:
    for name, outcome in level.results:
        tally.add(name, outcome)
