"""100 SIGKILLs at seeded random moments, each followed by `resume`; then 30 more with four workers.

Then 30 and 20 with a noisy metric, so that provisional changes and proofs are in flight. Name `exact` or `noisy` to
run only those.
"""

import sys
import tempfile
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parents[2] / name) for name in ("tests", "scripts")]
from e2e import kills  # noqa: E402
from e2e.harness import Study  # noqa: E402

RUNS = [("exact", 100, 1), ("exact", 30, 4), ("noisy", 30, 1), ("noisy", 20, 4)]  # the metric, kills, workers

if __name__ == "__main__":
    for kind, count, workers in RUNS:
        if sys.argv[1:] in ([], [kind]):
            with tempfile.TemporaryDirectory() as scratch:
                result = kills.torment(Study(Path(scratch)), count, seed=count, workers=workers, noisy=kind == "noisy")
            print(f"{kind}, {workers} workers: {result}; nothing lost or duplicated", flush=True)
