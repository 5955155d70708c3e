"""`pytest -v`, for a wrapper such as tox that keeps the Python stack's probe out."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, TestRun
from autoresearch.stacks.reports.tally import Tally

SIGN = re.compile(r"=+ test session starts =+$")
RESULT = re.compile(r"(\S+::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *\d+%\])?$")
SECTION = re.compile(r"=+ (?:FAILURES|ERRORS|PASSES|warnings summary|short test summary info) =+$")
SUMMARY = re.compile(r"=+ (.*) in \d[\d.]*s(?: \(.*\))? =+$")
UNLOADED = re.compile(r"_+ ERROR collecting (\S+) _+$")
OUTCOMES = {"PASSED": PASSED, "XPASS": PASSED, "FAILED": FAILED, "ERROR": FAILED, "SKIPPED": SKIPPED, "XFAIL": SKIPPED}


def read(lines: Iterable[str]) -> TestRun | None:
    """None when the run ended but named no test, as without `-v`."""
    tally, words, listing, summary = Tally(), Counter[str](), False, None
    for line in lines:
        if SIGN.match(line) and not tally.tests:
            listing = True
        elif SECTION.match(line):
            listing = False  # what follows quotes the tests' own output
        elif listing and (match := RESULT.match(line)):
            words[match[2]] += 1
            if match[2] == "ERROR" and match[1] in tally.tests:
                tally.tests[match[1]] = FAILED  # in its teardown
            else:
                tally.add(match[1], OUTCOMES[match[2]])
        elif match := UNLOADED.match(line):
            tally.fail_to_load(match[1], f"{match[1]}::")
        elif match := SUMMARY.match(line):
            summary = {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", match[1])}
    if summary is not None and not tally.tests and not tally.unloaded:
        return None
    if summary is None or any(summary.get(word.lower(), 0) != words[word] for word in ("PASSED", "FAILED")):
        return TestRun(complete=False)
    return tally.result()
