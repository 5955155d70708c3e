"""Every benchmark, in turn; or those that are named. Run it on a quiet machine, with the test requirements."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    "loop", "status", "long_study", "recall", "eval_overhead", "real_projects", "noise", "metric", "report_memory",
    "finalize", "flakes", "isolation", "kills", "soak",
)  # fmt: skip

if __name__ == "__main__":
    missed = []
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        missed += [name] * bool(subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode)
    sys.exit(f"missed a target: {', '.join(missed)}" if missed else 0)
