"""Readers of other tools' output, one module per format.

A test format is accepted only if it names every test: a bare count cannot say which test was lost.
"""

from __future__ import annotations

from pathlib import Path

from autoresearch.stacks.base import TestRun
from autoresearch.stacks.reports import cargo, gotest, pytest_text, tap, unittest_text
from autoresearch.stacks.reports.findings import read_findings
from autoresearch.stacks.reports.tally import plain_lines
from autoresearch.system.process import ProcessResult

__all__ = ["read_findings", "read_tests"]

# Each module has `SIGN`, a line that only its tool prints, and `read(lines) -> TestRun | None`.
TEXT_FORMATS = (pytest_text, cargo, gotest, unittest_text, tap)


def read_tests(ran: ProcessResult, root: Path) -> TestRun | None:
    """The tests that an unknown command printed. The first sign decides: a runner speaks before its tests do."""
    for line in plain_lines(ran, root):
        for report in TEXT_FORMATS:
            if report.SIGN.match(line):
                run: TestRun | None = report.read(plain_lines(ran, root))
                return run
    return None
