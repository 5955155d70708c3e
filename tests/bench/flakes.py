"""With five tests that each fail 5% of the time, all of 25 real gains are kept, and no change that breaks one is."""

import sys
import tempfile
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parents[2] / name) for name in ("tests", "scripts")]
from e2e.flaky_suite import FlakyStudy, breaks  # noqa: E402
from e2e.harness import score, statuses  # noqa: E402

GAINS = 25


def main():
    with tempfile.TemporaryDirectory() as scratch:
        study = FlakyStudy(Path(scratch)).begin(rate=0.05)
        runs = study.scratch / "runs"
        runs_before = runs.stat().st_size
        kept = statuses(study.run(*(score(11 + n) for n in range(GAINS)))).count("keep")
        print(f"real gains kept: {kept} of {GAINS}, in {runs.stat().st_size - runs_before} runs of the suite")
        print(f"repair calls: {len(study.calls('repair'))}; named as flaky: {study.status()['flaky']}")
        wrong = statuses(study.run(*(breaks(test, 100 + test) for test in range(1, 6)))).count("keep")
        print(f"changes that always break a test, kept: {wrong} of 5")
    return kept < GAINS or wrong > 0


if __name__ == "__main__":
    sys.exit(main())
