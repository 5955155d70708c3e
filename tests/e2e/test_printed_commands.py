"""A command that the product prints works when it is pasted."""

import re

from e2e.harness import BY_SCORE, SCORE, Study, score
from support import git


def test_from_a_clone_and_from_outside_the_repo_through_to_a_fast_forward_merge(tmp_path):
    study = Study(tmp_path, SCORE, name="my repo")
    (tmp_path / "bin/autoresearch").unlink()

    def pasted(command):
        return study.call(["sh", "-c", f"cd .. && {command}"]).text

    def from_outside(*words):
        program = re.search(r"then `(.+) run`", said)[1]
        return pasted(f"{program} {' '.join(words)} --repo-root 'my repo'")

    said = study.init(*BY_SCORE).said
    study.script(score(12))
    summary = from_outside("run", "--max-iterations", "1")
    assert ".lab/engine" not in summary
    assert "+12" in pasted(re.search(r"\nReview +(.+)", summary)[1])
    pasted(re.search(r"\nProve +(.+)", summary)[1])
    merge = re.search(r"\nNext +(.+)", from_outside("status"))[1]
    assert "Fast-forward" in pasted(merge)

    git(study.repo, "reset", "-q", "--hard", study.branch)  # as a fast-forward merge of the study's own branch
    study.cli("run", "--max-iterations", 0)
    status = study.status()
    assert (status["baseline"], status["keeps"], status["improvement"]) == (12, 0, 0)
