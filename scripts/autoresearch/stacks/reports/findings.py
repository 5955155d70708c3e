"""The default text of linters, type checkers and compilers. They differ only in where a finding's place stands."""

from __future__ import annotations

import re

from autoresearch.stacks.base import Findings
from autoresearch.stacks.reports.tally import plain_lines
from autoresearch.system.process import ProcessResult

SHOWN = 20
ONE_LINE = re.compile(
    r" *(?:vet: )?[^\s:|][^:|]*\.\w+(?::\d+){1,2}(?::| -) (?!note:|information:)"  # flake8, mypy, go vet, gcc...
    r"|\S[^:|]*\(\d+,\d+\): error TS"  # tsc
)
UNDER_ITS_FILE = re.compile(r" +(?:\d+:\d+ +(?:error|warning)|[✖⚠] +\d+:\d+) ")  # eslint, xo
UNDER_ITS_TITLE = re.compile(r" *--> (.+:\d+:\d+)$")  # ruff, clippy
# Findings after which the tool checks less, so that its count falls.
CUT_SHORT = re.compile(
    r"invalid-syntax|SyntaxError:| E999 | E902 |\[syntax\]|\(syntax-error\)|Parsing error|^vet: "
    r"|error\[E\d+\]|error: (?:expected|unexpected|this file contains|mismatched closing)|error TS1(?:0\d|1[0-6]|43)\d"
)
GAVE_UP = re.compile(r"ruff failed$|Oops! Something went wrong|Found \d+ errors? .*\(errors prevented further checking")


def read_findings(ran: ProcessResult) -> Findings | None:
    """None when the output holds no finding, which leaves the exit code to decide."""
    count, shown, complete, title = 0, list[str](), not ran.timed_out, ""
    for line in plain_lines(ran):
        finding = _finding(line, title)
        if finding or GAVE_UP.match(line):
            count += bool(finding)
            complete = complete and bool(finding) and not CUT_SHORT.search(finding)
            if len(shown) < SHOWN:
                shown.append(finding[:300] or line)
        elif line[:1].strip():
            title = line
    return Findings(count, complete, shown) if shown else None


def _finding(line: str, title: str) -> str:
    """`title` is the last line before it that was not indented."""
    if match := UNDER_ITS_TITLE.match(line):
        return "" if title.startswith(("note", "help")) else f"{match[1]}: {title}"
    if UNDER_ITS_FILE.match(line):
        return f"{title}: {' '.join(line.split())}"
    return line.strip() if ONE_LINE.match(line) else ""
