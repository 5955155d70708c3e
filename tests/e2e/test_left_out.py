"""Edits to starting tests, and new files outside the scope, are left out of a commit. The rest is judged."""

from e2e.harness import CALC, Study, check_sound, statuses
from support import git

TESTS = "tests/test_calc.py"
FIX = ["calc.py", "a - b", "a + b"]
WEAKEN = [TESTS, "double(4) == 8", "double(4) >= 8"]


def test_the_source_is_judged_and_kept_without_what_is_left_out(tmp_path):
    study = Study(tmp_path, CALC).init("--edit", "calc.py", "--edit", "tests", stall_limit=0)
    strays = {"scratch.py": "print('METRIC seconds=0')\n", "try/Makefile": "all:\n"}
    rows = study.run(
        {"replace": [WEAKEN]},
        {"replace": [FIX, ["calc.py", "a * 2", "a * 3"], WEAKEN]},
        {"replace": [FIX], "files": {**strays, "conftest.py": "collect_ignore = ['tests']\n"}},
        {"replace": [FIX, WEAKEN], "files": strays, "sh": "head -c 60000000 /dev/zero >profile.out"},
    )
    assert statuses(rows) == ["discard", "blocked", "blocked", "keep"]
    assert rows[0]["reason"].startswith(f"no change; left out: its edits to the tests in {TESTS}")
    assert "test_double passes only with edited tests" in rows[1]["reason"]
    assert "conftest.py would be loaded" in rows[2]["reason"]
    assert [event["experiment"]["cause"] for event in study.events("result")[1:3]] == ["tamper", "tamper"]

    kept = rows[-1]
    assert "out of scope: profile.out, scratch.py, try/Makefile" in kept["reason"]
    assert git(study.repo, "diff", "--name-only", "main", study.branch) == "calc.py"
    check_sound(study)

    patch = f".lab/runs/{kept['experiment_id']}/test-edits.patch"
    assert patch in kept["reason"]
    assert [line.split()[-1] for line in study.cli("review").stdout.splitlines() if "Test edits" in line] == [patch]
    git(study.repo, "checkout", "-q", "--detach", study.branch)
    git(study.repo, "apply", patch)
    assert git(study.repo, "diff", "--name-only") == TESTS


def test_init_says_how_many_findings_cannot_be_mended(tmp_path):
    files = {path: f"import os\n{text}" for path, text in CALC.items()}
    files["vendor/old.py"] = "import os\nimport re\n"
    # Like some real linters, it prints absolute paths.
    linter = """grep -rn '^import' --include='*.py' "$PWD" | sed 's/:import/:1: F401/'"""
    study = Study(tmp_path, files).init("--goal", "lint", lint_cmd=linter, scope={"exclude": ["vendor"]})
    assert f"3 of the 4 findings lie in files that cannot be edited (vendor/old.py, {TESTS})" in study.said
