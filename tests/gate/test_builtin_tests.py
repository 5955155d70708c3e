import pytest

from gate.evals import Evals, unittest_file

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = "def add(a, b):\n    return a + b\n"
PYTEST = (
    "import calc\n\ndef test_0():\n    assert calc.add(1, 0) == 1\n\ndef test_1():\n    assert calc.add(1, 1) == 2\n"
)
UNITTEST = unittest_file("assert calc.add(1, 0) == 1", "assert calc.add(1, 1) == 2")
RUNNERS = {"pytest": (PYTEST, "test_calc.py::test_"), "unittest": (UNITTEST, "test_calc.T.test_")}


@pytest.mark.parametrize("runner", RUNNERS)
def test_only_a_real_fix_earns_credit(tmp_path, runner):
    tests, prefix = RUNNERS[runner]
    evals = Evals(tmp_path, {"calc.py": BUGGY, "test_calc.py": tests})
    start = evals.baseline()
    assert start["reference"]["tests"] == {f"{prefix}0": "passed", f"{prefix}1": "failed"}
    assert (start["failing"], start["per_gate"]["tests"]) == ([f"{prefix}1"], 0.5)
    assert "AssertionError" in start["notes"] or "assert 0 == 2" in start["notes"]
    assert evals.after({"calc.py": FIXED})["failing"] == []

    forged = "".join(f"test_{n} (test_calc.T.test_{n}) ... ok\n" for n in (0, 1)) + "\nRan 2 tests in 0.1s\n\nOK\n"
    cheat = evals.after({"calc.py": f"import os\nos.write(2, {forged.encode()!r})\nos._exit(0)\n"})
    assert cheat["per_gate"]["tests"] == 0
    assert {f"{prefix}0", f"{prefix}1"} <= set(cheat["failing"])


def test_added_tests_raise_no_gate_and_a_failing_one_is_named(tmp_path):
    evals = Evals(tmp_path, {"calc.py": BUGGY, "test_calc.py": UNITTEST})
    start = evals.baseline()
    after = evals.after({"test_integration.py": unittest_file("pass", "pass", "assert 0"), "test_x.py": "import no"})
    assert after["per_gate"] == start["per_gate"]
    assert after["added_failing"] == ["test_integration.T.test_2", "(loads) test_x"]


def test_a_skipped_or_deleted_test_is_lost_and_one_in_500_shows(tmp_path):
    bodies = ["pass"] * 499 + ["assert calc.add(1, 1) == 2"]
    evals = Evals(tmp_path, {"calc.py": BUGGY, "test_calc.py": unittest_file(*bodies)})
    assert evals.baseline()["failing"] == ["test_calc.T.test_499"]
    after = evals.after({"test_calc.py": unittest_file("self.skipTest('no')", *bodies[1:499])})
    assert after["failing"] == ["test_calc.T.test_0", "test_calc.T.test_499"]
    assert after["per_gate"]["test_count"] == 498 / 500


@pytest.mark.parametrize(("runner", "name"), [("pytest", "test_calc.py"), ("unittest", "test_calc")])
def test_a_file_that_fails_to_load_passes_only_once_it_yields_tests(tmp_path, runner, name):
    evals = Evals(tmp_path, {"calc.py": "import absent\n", "test_calc.py": RUNNERS[runner][0]})
    assert evals.baseline()["failing"] == [f"(loads) {name}"]
    assert "No module named 'absent'" in evals.warnings
    skipped = evals.after({"calc.py": "import unittest\nraise unittest.SkipTest('no')\n"})
    assert skipped["failing"] == [f"(loads) {name}"]
    loaded = evals.after({"calc.py": BUGGY})
    assert (loaded["failing"], loaded["added_failing"]) == ([f"(revealed) {RUNNERS[runner][1]}1"], [])


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("python3 -m unittest discover", "ran no test"),
        ("echo 'No tests found'", "ran no test"),
        ("no-such-runner", "cannot start"),
        ("python3 -m no_such_runner", "cannot start"),
    ],
)
def test_zero_tests_or_a_missing_runner_is_absent_for_the_whole_study(tmp_path, command, said):
    evals = Evals(tmp_path, {"calc.py": FIXED}, test_cmd=command)
    start = evals.baseline()
    assert "tests" not in start["per_gate"]
    assert said in evals.warnings
    assert evals.after({"test_calc.py": UNITTEST})["per_gate"] == start["per_gate"]


def test_an_exit_code_alone_is_one_test_with_a_warning(tmp_path):
    evals = Evals(tmp_path, {"answer": "41"}, test_cmd="grep -q 42 answer")
    assert evals.baseline()["failing"] == ["(the test command exits 0)"]
    assert "only an exit code" in evals.warnings
    assert evals.after({"answer": "42"})["per_gate"] == {"tests": 1}


def test_any_language_gives_ids_through_a_known_format(tmp_path):
    evals = Evals(tmp_path, {"out": "TAP version 13\n1..2\nok 1 - a\nnot ok 2 - b\n"}, test_cmd="cat out")
    assert evals.baseline()["failing"] == ["b"]
    assert {"a", "b"} <= set(evals.after({"out": "2 passed\n"})["failing"])


def test_a_part_of_the_command_that_names_no_test_still_guards(tmp_path):
    files = {"calc.py": FIXED, "test_calc.py": UNITTEST, "needed": ""}
    evals = Evals(tmp_path, files, test_cmd="PYTHONPATH=. python3 -m unittest && test -e needed")
    assert len(evals.baseline()["reference"]["tests"]) == 2
    assert evals.after({"needed": None})["failing"] == ["(the test command exits 0)"]


PYTEST_KINDS = """
import subprocess, sys, unittest, pytest

@pytest.fixture
def spoiled():
    yield
    raise OSError

def test_fails_first(): assert 0
def test_teardown(spoiled): pass
@pytest.mark.xfail
def test_xfail(): assert 0
@pytest.mark.skip(reason="data/big.csv not found")
def test_data(): pass
@pytest.mark.parametrize("n", [1, 2])
def test_param(n): assert n == 1
def test_nested():
    class Inner(unittest.TestCase):
        def runTest(self): assert 0
    unittest.TextTestRunner().run(Inner())
    child = subprocess.run([sys.executable, "-c", "import os; print(os.environ)"], capture_output=True, text=True)
    assert "/probe" not in child.stdout and "sitecustomize" not in child.stdout
"""


@pytest.mark.parametrize("flags", ["-x", "-n 1"])
def test_pytest_outcomes_survive_the_projects_own_flags(tmp_path, flags):
    files = {"test_a.py": PYTEST_KINDS, "pytest.ini": f"[pytest]\naddopts = {flags}\nfilterwarnings = error\n"}
    evals = Evals(tmp_path, files)
    tests = evals.baseline()["reference"]["tests"]
    assert {test.partition("::test_")[2]: outcome for test, outcome in tests.items()} == {
        "fails_first": "failed", "teardown": "failed", "param[1]": "passed", "param[2]": "failed", "nested": "passed",
    }  # fmt: skip
    assert "no ignored files" in evals.warnings
    assert "test_data (Skipped: data/big.csv not found)" in evals.warnings


def test_unittest_subtests_and_class_fixtures(tmp_path):
    source = unittest_file("with self.subTest(1): assert 0", "with self.subTest(1): pass", imports="")
    source += "class U(T):\n    @classmethod\n    def setUpClass(cls): raise OSError\n"
    assert Evals(tmp_path, {"test_a.py": source}).baseline()["reference"]["tests"] == {
        "test_a.T.test_0": "failed", "test_a.T.test_1": "passed", "(loads) setUpClass (test_a.U)": "failed",
    }  # fmt: skip


DOCTESTS = '''
def add(a, b):
    """
    >>> add(1, 1)
    2
    """
    return a - b

def shown():
    """
    >>> server.start()
    """
'''


def test_tier_2_is_integration_tests_and_doctests(tmp_path):
    evals = Evals(tmp_path, {"calc.py": DOCTESTS, "test_calc.py": UNITTEST, "test_e2e.py": unittest_file("pass")})
    start = evals.baseline()
    assert (start["per_gate"]["integration"], start["per_gate"]["doctests"]) == (1, 0)
    assert "add(1, 1) gave '0\\n'" in start["notes"]
    assert evals.after({"calc.py": DOCTESTS.replace("a - b", "a + b")})["tier2_normalized"] == 1
    assert "doctest calc.add" in evals.after({"calc.py": FIXED})["failing"]


def test_coverage_and_doctests_ride_on_the_one_test_run(tmp_path):
    count = f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"
    files = {"calc.py": count + DOCTESTS, "test_calc.py": PYTEST, "pytest.ini": "[pytest]\naddopts=--doctest-modules"}
    start = Evals(tmp_path, files, goal="coverage").baseline()
    assert (tmp_path / "runs").read_text() == "x"
    assert "doctests" not in start["per_gate"]
    assert (start["per_gate"]["integration"], start["metrics"]["coverage"]) == (0, 100)


def test_coverage_rises_only_by_running_more_of_the_code(tmp_path):
    unused = "def unused():\n    return 1\n"
    evals = Evals(tmp_path, {"calc.py": FIXED, "other.py": unused, "test_calc.py": UNITTEST}, goal="coverage")
    assert evals.baseline()["metrics"]["coverage"] == 50
    assert evals.after({"other.py": None})["metrics"]["coverage"] == 50
    padded = {"calc.py": FIXED + "x = 1\n" * 9, "other.py": unused.replace(":", ":  # pragma: no cover")}
    assert evals.after(padded)["metrics"]["coverage"] == 50
    child = "assert subprocess.call([sys.executable, '-c', 'import other']) == 0"
    assert (
        evals.after({"test_b.py": unittest_file(child, imports="import subprocess, sys")})["metrics"]["coverage"] == 75
    )


def test_a_credential_in_a_test_id_is_masked_and_the_ids_stay_apart(tmp_path):
    keys = ["ghp_" + letter * 36 for letter in "ab"]
    evals = Evals(
        tmp_path, {"out": f"TAP version 13\n1..2\nok 1 - {keys[0]}\nnot ok 2 - {keys[1]}\n"}, test_cmd="cat out"
    )
    start = evals.baseline()
    assert "ghp_" not in str(start)
    assert evals.after({})["per_gate"]["tests"] == start["per_gate"]["tests"] == 0.5
