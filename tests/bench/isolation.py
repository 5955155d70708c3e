"""What going offline and the sandbox add to the time of one command.

python tests/bench/isolation.py
"""

import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from autoresearch.system import isolate, process  # noqa: E402

RUNS = 200
TARGET_MS = 15


def main():
    if problem := isolate.offline_problem() or isolate.sandbox_problem():
        sys.exit(problem)
    plain = ("true",)
    wrapped = {"offline": isolate.offline(plain), "sandbox": isolate.sandboxed(plain, "/", [], [], [], False)}
    added = {
        name: statistics.median(milliseconds(argv) - milliseconds(plain) for _ in range(RUNS))
        for name, argv in wrapped.items()
    }
    for name, value in added.items():
        print(f"{name}: {value:.1f} ms added, median of {RUNS} (target: at most {TARGET_MS})")
    return int(max(added.values()) > TARGET_MS)


def milliseconds(argv):
    return process.run(argv, "/", 30).seconds * 1000


if __name__ == "__main__":
    sys.exit(main())
