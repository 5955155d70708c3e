"""A lab that a release wrote opens whole. Each folder in tests/data/labs is one, less its engine, with its repo."""

import shutil
import subprocess

import pytest

from autoresearch.lab import journal
from e2e.harness import Study, check_sound, score
from support import ROOT, git, write

LABS = ROOT / "tests/data/labs"


def restore(scratch, saved):
    study = Study(scratch)
    shutil.copytree(saved, study.lab, ignore=shutil.ignore_patterns("repo.fast-export"))
    write(study.lab, {".gitignore": "*\n"})
    git(study.repo, "init", "-q", "--initial-branch=main")
    history = (saved / "repo.fast-export").read_bytes()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=study.repo, env=study.env, input=history, check=True)
    git(study.repo, "reset", "-q", "--hard")
    return study


@pytest.mark.parametrize("version", range(1, journal.FORMAT + 1))
def test_it_keeps_its_history_memory_and_queue_and_goes_on(tmp_path, version):
    saved = LABS / f"format-{version}"
    study = restore(tmp_path, saved)
    study.cli("upgrade")
    status = study.status()
    assert (status["baseline"], status["best"], status["spend_usd"]) == (10, 12, 1.75)
    assert (study.lab / "results.tsv").read_bytes() == (saved / "results.tsv").read_bytes()
    assert "Raise the score by one" in study.cli("memory", "recall", "increment").text

    approved, new = study.run(score(13), iterations=2)
    assert approved["description"] == "Depend on right-pad" and "conflicts" in approved["reason"]
    assert (new["status"], float(new["delta"])) == ("keep", 1)
    assert "Keep the notes" in study.calls("builder")[-1]["prompt"]
    assert (study.lab / "journal.jsonl").read_bytes().startswith((saved / "journal.jsonl").read_bytes())
    assert "10 -> 13" in study.cli("finalize").stdout, "the keeps from before the upgrade are part of the gain"
    check_sound(study)
