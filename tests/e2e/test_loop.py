from e2e.harness import BREAK, BY_SCORE, CALC, FIX, SCORE, Study, files_of, score, statuses
from support import git


def test_only_the_fix_is_kept(tmp_path):
    study = Study(tmp_path, CALC)
    before = files_of(study.repo)
    rows = study.init().run(BREAK, {}, FIX)
    assert statuses(rows) == ["discard", "discard", "keep"]
    assert "test_double" in rows[0]["reason"]
    assert rows[1]["reason"] == "no change"
    assert git(study.repo, "log", "--format=%s", f"main..{study.branch}") == "add with plus"
    assert "a + b" in study.show("calc.py")
    assert files_of(study.repo) == before
    assert git(study.repo, "status", "--porcelain") == ""


def test_a_metric_decides_and_every_attempt_stays_reachable(tmp_path):
    study = Study(tmp_path, SCORE).init(*BY_SCORE)
    rows = study.run(score(12), score(11), score("oops"), score(13))
    assert statuses(rows) == ["keep", "discard", "crash", "keep"]
    assert [row["parent"] for row in rows] == ["exp0000", "exp0001", "exp0001", "exp0001"]
    status = study.status()
    assert (status["baseline"], status["best"]) == (10, 13)
    refs = git(study.repo, "for-each-ref", "--format=%(refname)", "refs/autoresearch").split()
    assert [git(study.repo, "show", f"{ref}:score.txt") for ref in refs] == ["10", "12", "11", "oops", "13"]
