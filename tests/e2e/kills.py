"""SIGKILL a busy runner at seeded random moments. Shared by the tests and by tests/bench/kills.py."""

import random
import time

from e2e.harness import check_sound, files_of, wait_for
from support import git, make_repo, write

SUM = "cat part*.txt | awk '{total += $1} END {print total}'"


def start_study(study, parts=6, **config):
    """The metric is the sum of several files, so changes to different ones merge and changes to one conflict."""
    make_repo(study.repo, {f"part{n}.txt": "0\n" for n in range(parts)})
    return study.init("--metric", SUM, "--maximize", "--edit", "*", **config)


def mixed_steps(rng, count, parts=6, **step):
    """Gains, losses, crashes and empty turns. Each gain is larger than all before it."""
    values = rng.choices(["{n}", "-{n}", None], [6, 3, 1], k=count)
    edits = [{f"part{rng.randrange(parts)}.txt": f"{value}\n"} if value else {} for value in values]
    return [{"files": files, "exit": int(rng.random() < 0.05), **step} for files in edits]


def torment(study, count, seed, workers):
    rng = random.Random(seed)
    start_study(study, stall_limit=0, max_iterations=0)
    write(study.repo, {"part0.txt": "uncommitted\n", "mine.txt": "untracked\n"})
    before, seen = files_of(study.repo), set()
    study.script(*mixed_steps(rng, 40 * count, cost=0.01))
    for turn in range(count):
        size = (study.lab / "journal.jsonl").stat().st_size
        runner = study.start("resume", "--workers", workers)
        if turn % 5:  # every fifth kill falls in start-up or recovery
            wait_for(lambda size=size: (study.lab / "journal.jsonl").stat().st_size > size)
        time.sleep(rng.uniform(0, 1.2))
        assert runner.poll() is None, (study.scratch / "out.txt").read_text()
        runner.kill()
        runner.wait()
        seen.update(git(study.repo, "rev-list", "--branches=autoresearch/*", "--not", "main").split())
    study.cli("resume", "--max-iterations", 2 * workers)
    check_sound(study)
    results = [event["experiment"] for event in study.events("result")]
    assert seen <= {row["commit"] for row in results if row["status"] == "keep"}, "a keep was lost"
    assert {event["id"] for event in study.events("built")} <= {row["id"] for row in results}, "paid work was lost"
    assert files_of(study.repo) == before
    parts = [int(study.show(f"part{n}.txt")) for n in range(6)]
    assert study.status()["best"] == sum(parts)
    return {"kills": count, "experiments": len(results), "keeps": sum(row["status"] == "keep" for row in results)}
