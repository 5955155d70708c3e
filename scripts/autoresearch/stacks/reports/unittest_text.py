"""`python -m unittest -v`, for a wrapper that keeps the Python stack's probe out."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, TestRun
from autoresearch.stacks.reports.tally import Tally

SIGN = re.compile(r"(\w+) \((\w+(?:\.\w+)+)\)(?: \.\.\. |$)")
PROBLEM = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(([\w.]+)\)")
SKIP = re.compile(r"(?:^| \.\.\. )(?:skipped ['\"].*|expected failure)$")
RAN = re.compile(r"Ran (\d+) tests? in ")
VERDICT = re.compile(r"(OK|FAILED)(?: \(.*\))?$")
LOADER = "unittest.loader._FailedTest."


def read(lines: Iterable[str]) -> TestRun:
    """A test passed if it was announced and the closing list of problems does not name it."""
    tally, current, announced, ran, verdict = Tally(), "", 0, -1, ""
    for line in lines:
        if match := SIGN.match(line):
            announced += 1
            current = tally.add(_name(match), PASSED)
        if match := PROBLEM.match(line):
            tally.tests[_name(match)], current = FAILED, ""
        elif current and SKIP.search(line):
            tally.tests[current] = SKIPPED
        elif match := RAN.match(line):
            ran = int(match[1])
        elif match := VERDICT.match(line):
            verdict = match[1]
    if ran != announced or verdict != ("FAILED" if FAILED in tally.tests.values() else "OK"):
        return TestRun(complete=False)
    for test in [test for test in tally.tests if test.startswith(LOADER)]:
        del tally.tests[test]
        tally.fail_to_load(test[len(LOADER) :], "")
    return tally.result()


def _name(match: re.Match[str]) -> str:
    """Before Python 3.11 the brackets hold only the class."""
    method, owner = match[1], match[2]
    return owner if owner.endswith(f".{method}") else f"{owner}.{method}"
