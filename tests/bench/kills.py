"""100 SIGKILLs at seeded random moments, each followed by `resume`; then 30 more with four workers."""

import sys
import tempfile
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parents[2] / name) for name in ("tests", "scripts")]
from e2e import kills  # noqa: E402
from e2e.harness import Study  # noqa: E402

if __name__ == "__main__":
    for count, workers in ((100, 1), (30, 4)):
        with tempfile.TemporaryDirectory() as scratch:
            result = kills.torment(Study(Path(scratch)), count, seed=count, workers=workers)
        print(f"{workers} workers: {result}; nothing lost or duplicated", flush=True)
