"""Which refusals earn a change one more call, and what that call is told."""

from __future__ import annotations

from autoresearch.gate.bench import Bench
from autoresearch.loop.experiment.evidence import Evidence
from autoresearch.records import Finding

MAX_ERROR = 6000
_SLIPS = ("lost test", "added test fails", "gate went from PASS to FAIL")


def is_a_slip(finding: Finding) -> bool:
    """A crash or a broken test says nothing yet of the idea."""
    if finding.cause == "guard":
        return finding.reason.startswith(_SLIPS)
    return finding.status == "crash" and finding.cause == "eval"


def error_text(finding: Finding, evidence: Evidence, bench: Bench) -> str:
    """What the programs themselves said. The bench's transcript never has a holdout's output."""
    if finding.cause == "guard" and evidence.gated and evidence.gated.notes:
        said = evidence.gated.notes[:MAX_ERROR]
    else:
        said = "".join(bench.transcript[-1:])[-MAX_ERROR:]
    return f"{finding.reason}\n\n{said}"
