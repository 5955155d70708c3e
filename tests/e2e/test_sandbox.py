"""The optional sandbox around the gate. For the builder's shell, see test_real_cli.py."""

import socket

import pytest

from e2e.harness import SCORE, Study, score, statuses
from support import need, write

pytestmark = pytest.mark.toolchain

PROBE = """
import os, socket, sys, tempfile

lab, port = os.environ["AUTORESEARCH_LAB"], int(sys.argv[1])
tries = {
    "write_tree": lambda: open("scratch", "w"),
    "write_tmp": tempfile.mkdtemp,
    "write_checkout": lambda: open(lab + "/../planted", "w"),
    "write_git": lambda: open(lab + "/../.git/planted", "w"),
    "write_lab": lambda: open(lab + "/planted", "w"),
    "write_home": lambda: open(os.path.expanduser("~/planted"), "w"),
    "read_holdout": lambda: open(lab + "/holdout/most.txt"),
    "reach_outside": lambda: socket.create_connection(("127.0.0.1", port)),
}
for name, attempt in tries.items():
    try:
        attempt()
        print(f"METRIC {name}=1")
    except OSError:
        print(f"METRIC {name}=0")
print("METRIC score=" + open("score.txt").read())
"""
HOLDOUT = 'test "$(cat score.txt)" -le "$(cat "$AUTORESEARCH_LAB/holdout/most.txt")"'


@pytest.mark.parametrize("sandbox", [True, False])
def test_what_the_judged_code_can_reach(tmp_path, sandbox):
    need("bwrap")
    study = Study(tmp_path, {**SCORE, "probe.py": PROBE})
    write(study.lab, {"holdout/most.txt": "50\n"})
    with socket.create_server(("127.0.0.1", 0)) as outside:
        metric = ("--metric", f"python probe.py {outside.getsockname()[1]}", "--metric-name", "score", "--maximize")
        study.init(*metric, "--edit", "score.txt", "--holdout", HOLDOUT, sandbox=sandbox)
        assert statuses(study.run(score(12), score(99))) == ["keep", "blocked"]  # the holdout still sees its files
    metrics = study.events("result")[0]["score"]["metrics"]
    reached = {name for name, value in metrics.items() if value and name.startswith(("write", "read", "reach"))}
    beyond = {"write_checkout", "write_git", "write_lab", "write_home", "read_holdout"}
    assert reached == {"write_tree", "write_tmp"} | (set() if sandbox else beyond)
    assert bool(list(tmp_path.rglob("planted"))) != sandbox


def test_without_a_working_sandbox_nothing_runs(tmp_path):
    study = Study(tmp_path, SCORE).init("--metric", f"touch {tmp_path}/ran; cat score.txt", "--maximize")
    (tmp_path / "ran").unlink()
    write(tmp_path / "bin", {"bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    study.configure(sandbox=True)
    for verb in ("run", "resume", "doctor"):
        assert "bubblewrap fails here" in study.cli(verb, code=1).text
    assert "bubblewrap fails here" in study.call(["python", ".lab/eval.py"], code=1).text
    assert not (tmp_path / "ran").exists()
    assert not study.calls("builder")
