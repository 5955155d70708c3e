"""The JSON report of jest, which vitest writes too."""

from __future__ import annotations

import os
from pathlib import Path

from autoresearch.records import Json
from autoresearch.stacks.base import FAILED, PASSED, SKIPPED
from autoresearch.stacks.reports.tally import Tally

OUTCOMES = {"passed": PASSED, "failed": FAILED}


def read(report: Json, root: Path, tally: Tally) -> None:
    for suite in report["testResults"]:
        file = os.path.relpath(suite["name"], root)
        results = suite["assertionResults"]
        for result in results:
            name = " > ".join([file, *filter(None, result["ancestorTitles"]), result["title"]])
            tally.add(name, OUTCOMES.get(result["status"], SKIPPED), "\n".join(result["failureMessages"] or ()))
        if suite["status"] == "failed" and all(result["status"] != "failed" for result in results):
            tally.fail_to_load(file, f"{file} > ", suite["message"])
    tally.complete &= not report.get("wasInterrupted")
