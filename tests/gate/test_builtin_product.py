import random

from gate.evals import Evals

# Stands in for a build backend, which takes a second to do the same.
PACK = """
import pathlib, zipfile
pathlib.Path("dist").mkdir(exist_ok=True)
with zipfile.ZipFile("dist/app-1-py3-none-any.whl", "w") as wheel:
    for path in sorted(pathlib.Path("app").glob("[!x]*.py")):
        wheel.writestr(zipfile.ZipInfo(str(path)), path.read_text())
"""
BULK = f"# {random.Random(0).randbytes(5000).hex()}\n"
FILES = {"app/__init__.py": BULK, "scripts/pack.py": PACK}
CLI = """
import argparse
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--fast")
    parser.parse_args()
"""


def tier_3(result):
    return result["per_gate"]["package"], result["per_gate"]["installs"]


def test_the_package_must_be_real_whole_and_importable(tmp_path):
    evals = Evals(tmp_path, FILES, package_cmd="python3 scripts/pack.py")
    assert tier_3(evals.baseline()) == (1, 1)
    assert tier_3(evals.after({"scripts/pack.py": ""})) == (0, 0)
    assert tier_3(evals.after({"scripts/pack.py": "open('app.whl', 'w').write('x' * 9999)"})) == (0, 0)
    assert tier_3(evals.after({"app/__init__.py": ""})) == (0, 1)
    assert "lacks app.xtra" in evals.after({"app/xtra.py": ""})["notes"]
    assert tier_3(evals.after({"app/__init__.py": BULK + "import scripts.pack\n"})) == (1, 0)


def test_an_honest_size_goal_may_shrink_it_without_limit(tmp_path):
    evals = Evals(tmp_path, FILES, package_cmd="python3 scripts/pack.py", goal="size")
    start, after = evals.baseline(), evals.after({"app/__init__.py": ""})
    assert start["metrics"]["size"] - after["metrics"]["size"] == len(BULK)
    assert tier_3(after) == (1, 1)


def test_a_missing_backend_costs_nothing(tmp_path):
    backend = '[build-system]\nrequires = ["nowhere"]\nbuild-backend = "nowhere.api"\n'
    evals = Evals(tmp_path, {"app/__init__.py": "", "pyproject.toml": backend})
    start = evals.baseline()
    assert (evals.config.package_cmd, start["tier3_normalized"], start["composite"]) == ("", None, 1)


def test_a_package_that_never_built_is_absent_and_no_size_goal(tmp_path):
    evals = Evals(tmp_path, FILES, package_cmd="echo needs the network; false", goal="size")
    start = evals.baseline()
    assert (start["tier3_normalized"], start["crashed_gates"]) == (None, ["size"])
    assert "needs the network" in start["notes"]


def test_the_cause_is_named_and_not_pips_wrapper(tmp_path):
    said = "  error: subprocess-exited-with-error\n\n    error: invalid command 'bdist_wheel'\n    [end of output]\n"
    start = Evals(tmp_path, {**FILES, "said": said}, package_cmd="cat said; false", goal="size").baseline()
    assert "package_cmd fails: error: invalid command 'bdist_wheel'" in start["notes"]
    assert "end of output" not in start["notes"]


def test_an_entry_point_must_answer_with_its_options(tmp_path):
    scripts = '[project.scripts]\napp = "app.cli:main"\nserve = "app.serve:main"\n'
    serve = "def main():\n    open('served', 'w')\n"
    evals = Evals(
        tmp_path, {"app/__init__.py": "", "app/cli.py": CLI, "app/serve.py": serve, "pyproject.toml": scripts}
    )
    assert evals.baseline()["per_gate"]["entry_points"] == 1
    assert not (evals.tree / "served").exists()
    assert 0 < evals.after({"app/cli.py": CLI.replace("--fast", "--slow")})["per_gate"]["entry_points"] < 1
    assert evals.after({"app/cli.py": CLI.replace("parser.parse_args()", "pass")})["per_gate"]["entry_points"] == 0


def test_a_syntax_error_fails_the_build_by_name(tmp_path):
    start = Evals(tmp_path, {"src/app/__init__.py": "def (\n"}).baseline()
    assert start["per_gate"]["build"] == 0
    assert "src/app/__init__.py" in start["notes"]
