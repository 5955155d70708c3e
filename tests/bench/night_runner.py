"""One training night and one speed night through the real runner, on a faster clock. Usage: [training|speed] [SHARE]

The ideas and the noise are those of `simulated_nights.py`. SHARE shortens the night, and defaults to all of it. The
runner's own work, such as git and the gate, is not sped up, so it takes a larger part of this night than of a real one.
"""

import itertools
import random
import shlex
import sys
import tempfile
from pathlib import Path

sys.path[:1] = [str(Path(__file__).resolve().parents[2] / name) for name in ("tests", "scripts")]
from bench.simulated_nights import SPEED, TRAINING, Night, one_reading  # noqa: E402
from e2e.harness import Study, check_sound  # noqa: E402
from support import git, write  # noqa: E402

SEED = 0
NIGHTS = {"training": (TRAINING, 100), "speed": (SPEED, 75)}  # and how many times faster the clock runs
METRIC = """\
import os, random, sys, time
seconds, noise, outliers = map(float, sys.argv[1:4])
time.sleep(max(0, seconds - time.process_time()))
truth = sum(float(open(f"ideas/{name}").read()) for name in os.listdir("ideas"))
outlier = random.uniform(10, 50) if random.random() < outliers else 0
print(f"METRIC score={100 + truth + float(open(sys.argv[4]).read()) + random.gauss(0, noise) - outlier}")
"""


def builder_steps(setting, speed_up, level_file):
    rng = random.Random(SEED)
    level = 0.0
    for number, gain in enumerate(itertools.islice(Night(setting, SEED).ideas, 400)):
        level = 0.9 * level + rng.gauss(0, setting.drift)
        files = {f"ideas/{number}": f"{'crash' if gain is None else gain}\n"}
        if setting.drift:
            files[str(level_file)] = str(level)
        yield {"files": files, "sleep": setting.builder_seconds / speed_up}


def run(name, share):
    setting, speed_up = NIGHTS[name]
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        write(scratch, {"metric.py": METRIC, "level": "0"})
        arguments = [setting.reading_seconds / speed_up, setting.noise, setting.outliers, scratch / "level"]
        metric = shlex.join([sys.executable, "-IS", str(scratch / "metric.py"), *map(str, arguments)])
        study = Study(scratch, {"ideas/start": "0\n"})
        study.init("--metric", metric, "--maximize", "--edit", "*", critic=False, repairs=0)
        study.script(*builder_steps(setting, speed_up, scratch / "level"))
        study.cli("run", "--for", f"{share * setting.hours * 3600 / speed_up:.0f}s", timeout=7200)
        check_sound(study)
        names = set(git(study.repo, "ls-tree", "--name-only", f"{study.branch}:ideas").split()) - {"start"}
        kept = [float(study.show(f"ideas/{idea}")) for idea in names]
        tried = len(study.calls("builder"))

    simple = Night(setting, SEED)
    simple.length *= share
    one_reading(simple)
    print(
        f"{name}: true gain {sum(kept):.2f} from {tried} ideas; {sum(gain <= 0 for gain in kept)} of {len(kept)} keeps "
        f"idle or harmful. One reading, simulated on the same ideas: {sum(simple.kept):.2f} from {simple.tried}."
    )
    return sum(kept) > 0


if __name__ == "__main__":
    share = float(sys.argv[2]) if sys.argv[2:] else 1.0
    gained = [run(name, share) for name in sys.argv[1:2] or NIGHTS]
    sys.exit(0 if all(gained) else "a night gained nothing")
