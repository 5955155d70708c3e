"""A study guarded by five tests that each fail by chance. The chances are seeded by the number of runs so far."""

import shlex
import sys

from e2e.harness import BY_SCORE, SCORE, Study

SUITE = """
import os, random, sys
folder, rate = sys.argv[1], float(sys.argv[2])
with open(f"{folder}/runs", "a") as runs:
    runs.write("x")
    chance = random.Random(runs.tell())
planned = open(f"{folder}/planned").read().split()  # for each of the next runs, the tests that fail in it
open(f"{folder}/planned", "w").write(" ".join(planned[1:]))
broken = open("broken.txt").read()
failing = [n for n in "12345" if chance.random() < rate or n in broken or n in "".join(planned[:1])]
print("TAP version 13\\n1..5")
for n in "12345":
    print("not ok" if n in failing else "ok", n, f"- check{n}")
sys.exit(bool(failing))
"""


class FlakyStudy(Study):
    def __init__(self, scratch):
        super().__init__(scratch, {**SCORE, "broken.txt": ""})
        (scratch / "suite.py").write_text(SUITE)
        self.plan()

    def plan(self, *runs):
        """Make the next runs of the suite fail these tests: `plan("1", "-", "25")`."""
        (self.scratch / "planned").write_text(" ".join(runs))
        return self

    def begin(self, rate):
        suite = shlex.join([sys.executable, "-IS", str(self.scratch / "suite.py"), str(self.scratch), str(rate)])
        return self.init(*BY_SCORE, "--test-cmd", suite, critic=False)


def breaks(test, value):
    """A builder's step that gains, and makes one test fail every time."""
    return {"files": {"score.txt": f"{value}\n", "broken.txt": f"{test}\n"}}
