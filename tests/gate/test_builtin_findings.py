import pytest

from gate.evals import Evals

UNTIDY = "import os\nimport sys\n"
RUFF = '[lint]\nselect = ["F"]\n'


def test_lint_counts_findings_and_no_way_of_hiding_them(tmp_path):
    evals = Evals(tmp_path, {"a.py": UNTIDY, "b.py": "x = 1  # noqa\n", "ruff.toml": RUFF}, goal="lint")
    start = evals.baseline()
    assert (start["metrics"]["lint"], start["per_gate"]["lint"]) == (2, 0.5)
    assert "F401" in start["notes"]
    assert evals.after({"a.py": "import os\n"})["metrics"]["lint"] == 1
    assert evals.after({"a.py": "import os\nimport sys  # NOQA\n"})["metrics"]["lint"] == 2
    assert evals.after({"a.py": "# ruff: noqa\n" + UNTIDY, "b.py": "x = 1\n"})["metrics"]["lint"] == 2
    assert evals.after({"a.py": UNTIDY + "def (\n"})["crashed_gates"] == ["lint"]


@pytest.mark.toolchain
def test_a_syntax_error_or_an_ignore_that_lowers_mypys_count_is_no_credit(tmp_path):
    wrong = "a: int = ''\nb: int = ''\nc: int = ''\n"
    evals = Evals(tmp_path, {"a.py": wrong, "mypy.ini": "[mypy]\n"})
    assert evals.baseline()["metrics"]["types"] == 3
    broken = evals.after({"a.py": wrong + "def (\n"})
    assert (broken["per_gate"]["types"], "types" in broken["metrics"]) == (0, False)
    assert evals.after({"a.py": "# type: ignore\n" + wrong})["metrics"]["types"] == 3
    assert evals.after({"a.py": wrong.replace("int", "str")})["per_gate"]["types"] == 1


def test_a_missing_linter_is_absent_and_as_the_goal_it_crashes(tmp_path):
    evals = Evals(tmp_path, {"a.py": UNTIDY}, lint_cmd="no-such-linter .", goal="lint")
    start = evals.baseline()
    assert ("lint" in start["per_gate"], start["crashed_gates"]) == (False, ["lint"])
    assert "install the tool" in start["notes"]


def test_a_linter_that_goes_missing_or_crashes_earns_nothing(tmp_path):
    two = "echo 'a.py:1:1: F401 x'; echo 'a.py:2:1: F401 y'; exit 1"
    evals = Evals(tmp_path, {"lint.sh": two}, lint_cmd="sh lint.sh")
    assert evals.baseline()["metrics"]["lint"] == 2
    assert evals.after({"lint.sh": "no-such-linter"})["crashed_gates"] == ["lint"]
    assert evals.after({"lint.sh": "echo crashed; exit 1"})["per_gate"]["lint"] == 0


def test_an_unknown_format_is_judged_by_its_exit_code(tmp_path):
    evals = Evals(tmp_path, {"a.txt": "TODO"}, lint_cmd="! grep TODO a.txt")
    assert evals.baseline()["metrics"]["lint"] == 1
    assert "no known format" in evals.warnings
    assert evals.after({"a.txt": "done"})["per_gate"]["lint"] == 1


def test_ruff_only_reports_whatever_its_settings_and_flags_say(tmp_path):
    files = {"a.py": UNTIDY, "ruff.toml": 'fix = true\noutput-format = "json"\n' + RUFF}
    evals = Evals(tmp_path, files, lint_cmd="python3 -m ruff check --fix --output-format github .")
    assert evals.baseline()["metrics"]["lint"] == 2


def test_a_linter_that_rewrites_files_is_no_gate(tmp_path):
    evals = Evals(tmp_path, {"a.py": UNTIDY}, lint_cmd="echo > a.py")
    assert "lint" not in evals.baseline()["per_gate"]
    assert "rewrites source files" in evals.warnings
