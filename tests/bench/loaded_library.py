"""Ten speed-ups of 1% to 4% among ten no-ops and slowdowns, in a real library, while other jobs load every core.

Ten of the library's functions get some wasted work, and each scripted speed-up removes that of one. The truth is the
count of instructions. Needs pip, and perf or valgrind.
"""

import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parents[2] / name) for name in ("tests", "scripts")]
from autoresearch.system import usage  # noqa: E402
from e2e.harness import Study, check_sound, statuses  # noqa: E402
from support import write  # noqa: E402

TARGET = 0.9
LIBRARY = "inflection==0.5.1"
FILE = "inflection.py"
FUNCTIONS = "camelize dasherize humanize parameterize pluralize singularize tableize titleize transliterate underscore"
BENCHMARK = f"""\
import inflection

for number in range(250):
    for name in {FUNCTIONS.split()!r}:
        getattr(inflection, name)(f"Raw_ScaledScorer{{number}}_box")
"""
COMMAND = f"{shlex.quote(sys.executable)} -S -B benchmark.py"


def download(folder):
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", LIBRARY], cwd=folder, check=True)
    return zipfile.ZipFile(next(folder.glob("*.whl"))).read("inflection/__init__.py").decode()


def instructions(folder, source):
    write(folder, {FILE: source, "benchmark.py": BENCHMARK})
    for tool in ("perf", "valgrind"):
        said = subprocess.run(
            [sys.executable, usage.__file__, tool, COMMAND], cwd=folder, capture_output=True, text=True
        )
        if usage.MARK in said.stderr and (count := json.loads(said.stderr.rpartition(usage.MARK)[2])["instructions"]):
            return count
    sys.exit("neither perf nor valgrind can count instructions here")


def waste(name, size):
    return f"    sum(range({size}))  # {name}\n"


def with_waste(source, sizes):
    """Each goes right after its function's docstring."""
    for name, size in sizes.items():
        head = re.search(rf'def {name}\(.*?""".*?"""\n', source, re.DOTALL)
        source = source[: head.end()] + waste(name, size) + source[head.end() :]
    return source


def main():
    rng = random.Random(12)
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as load:
        scratch = Path(temporary)
        clean = download(scratch)
        counting = scratch / "count"
        fastest = instructions(counting, clean)
        shares = {name: 0.012 + 0.003 * place for place, name in enumerate(FUNCTIONS.split())}
        expected_start = fastest / (1 - sum(shares.values()))
        sizes = {}
        for name, share in shares.items():  # some functions call others, so each needs its own measure
            per_step = (instructions(counting, with_waste(clean, {name: 200})) - fastest) / 200
            sizes[name] = round(share * expected_start / per_step)
        source = with_waste(clean, sizes)
        start = instructions(counting, source)

        steps = [
            {"replace": [[FILE, waste(name, size), ""]], "reply": {"description": f"speed up {name}"}}
            for name, size in sizes.items()
        ]
        for number in range(5):
            steps.append({"append": {FILE: f"# note {number}\n"}, "reply": {"description": "no-op"}})
            slower = f"sum(range({40_000 * (number + 1)}))\n"
            steps.append({"append": {FILE: slower}, "reply": {"description": "slowdown"}})
        rng.shuffle(steps)

        for _ in range(os.cpu_count()):
            job = subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
            load.callback(job.wait)
            load.callback(job.kill)
        study = Study(scratch, {FILE: source, "benchmark.py": BENCHMARK}, programs=["valgrind"])
        study.init("--goal", "speed", "--metric", COMMAND, "--edit", FILE, critic=False)
        print(*(line for line in study.said.splitlines() if line.startswith(("Screen", "Forecast"))), sep="\n")
        study.script(*steps).cli("run", "--max-iterations", len(steps), timeout=3600)
        load.close()

        check_sound(study)
        for row in study.rows():
            print(f"{row['experiment_id']} {row['status']:<12} {row['description']:<24} {row['reason']}")
        reached = (start - instructions(counting, study.show(FILE) + "\n")) / (start - fastest)
        kept = statuses(study.rows()).count("keep")
        print(f"Of the {1 - fastest / start:.1%} on offer, {reached:.0%} reached the branch, in {kept} keeps.")
        return int(reached < TARGET)


if __name__ == "__main__":
    sys.exit(main())
