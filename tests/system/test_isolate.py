"""Isolation, tried for real, as this user and as an ordinary one. The only servers are the tests' own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import ROOT, missing, need, write

NOBODY = 65534
PYTHON = "/usr/bin/python3"  # this Python may be in a home that an ordinary user cannot read

DRIVER = """
import json, sys
from pathlib import Path
from autoresearch.system import process
from autoresearch.system.isolate import *
value = eval(sys.argv[1], None, {"command": sys.argv[2:]})
if isinstance(value, tuple):
    ran = process.run(value, ".", 60)
    value = [ran.code, ran.tail()]
print(json.dumps(value))
"""

NETWORK = """
import socket, sys
inside = socket.create_server(("127.0.0.1", 0))
print([socket.socket().connect_ex(("127.0.0.1", port)) == 0 for port in (inside.getsockname()[1], int(sys.argv[1]))])
"""


class User:
    def __init__(self, uid, folder):
        self.uid, self.folder = uid, folder

    def __call__(self, expression, *command, path="/usr/bin:/bin"):
        """The expression's value; for a command line, its exit code and output."""
        become = {} if self.uid == os.geteuid() else {"user": self.uid, "group": self.uid, "extra_groups": []}
        env = {"PATH": path, "PYTHONPATH": str(self.folder / "engine")}
        argv = [PYTHON, "-B", "-c", DRIVER, expression, *map(str, command)]
        done = subprocess.run(argv, cwd=self.folder / "tree", env=env, capture_output=True, text=True, **become)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(params=["this user", "an ordinary user"])
def user(request):
    if sys.platform != "linux" or not os.path.exists(PYTHON):
        missing(f"Linux with {PYTHON}")
    uid = os.geteuid() if request.param == "this user" else NOBODY
    if os.geteuid() not in (0, uid):
        missing("root, to become another user,")
    need("ip"), need("bwrap")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "scripts/autoresearch", folder / "engine/autoresearch")
        write(
            folder, dict.fromkeys(["tree/own", "tree/.git", "checkout/a", "lab/journal", "lab/shown/b", "key"], "text")
        )
        for path in (folder, *folder.rglob("*")):
            os.chown(path, uid, -1)
        yield User(uid, folder)


def sandbox(network=False):
    paths = "[Path('.')], [Path('../lab'), Path('../key'), Path('../absent')], [Path('../lab/shown'), Path('.git')]"
    return f"sandboxed(command, Path('.'), {paths}, {network})"


@pytest.mark.parametrize(
    "wrapped, reaches_out", [("offline(command)", False), (sandbox(), False), (sandbox(True), True)]
)
def test_loopback_works_inside_and_a_server_outside_is_out_of_reach(user, wrapped, reaches_out):
    with socket.create_server(("127.0.0.1", 0)) as outside:
        assert user(wrapped, PYTHON, "-IS", "-c", NETWORK, outside.getsockname()[1]) == [0, str([True, reaches_out])]


def test_offline_changes_nothing_else(user):
    script = 'id -u; id -g; grep -E "^(CapEff|SigIgn)" /proc/self/status; touch new; printf "<%s>" "$@"; exit 9'
    command = ("sh", "-c", script, "sh", "a b", "", "$x", "--")
    assert user("offline(command)", *command) == user("tuple(command)", *command)
    assert (user.folder / "tree/new").stat().st_uid == user.uid
    assert user("offline(command)", "sh", "-c", "kill -SEGV $$")[0] == -signal.SIGSEGV
    assert user("offline(command)", "no-such-program")[0] == 127
    assert user("offline_problem() + sandbox_problem()") == ""


def test_where_the_system_refuses_offline_runs_plainly_and_both_say_so(user):
    for name in ("unshare", "bwrap"):
        write(user.folder, {f"bin/{name}": "#!/bin/sh\necho 'Operation not permitted' >&2; exit 1"})
        (user.folder / "bin" / name).chmod(0o755)
    path = f"{user.folder}/bin:/usr/bin:/bin"
    assert user("offline(command)", "echo", "ran", path=path) == [0, "ran"]
    assert "can reach the network (Operation not permitted)" in user("offline_problem()", path=path)
    assert "bubblewrap fails here (Operation not permitted)" in user("sandbox_problem()", path=path)
    assert "needs bubblewrap" in user("sandbox_problem()", path=str(user.folder))


def test_the_sandbox_reads_and_writes_only_what_it_is_given(user):
    paths = ["own", ".git", "../checkout/a", "../lab/journal", "../lab/shown/b", "../key"]
    script = (
        'for path; do grep -qs text "$path" && printf r; (echo more >> "$path") 2>/dev/null && printf w; echo .; done'
    )
    _, said = user(sandbox(), "sh", "-c", script, "sh", *paths)
    assert dict(zip(paths, said.split())) == {
        "own": "rw.", ".git": "r.", "../checkout/a": "r.", "../lab/journal": ".", "../lab/shown/b": "r.", "../key": ".",
    }  # fmt: skip
    assert [path for path in paths if (user.folder / "tree" / path).read_text() != "text"] == ["own"]


def test_the_sandbox_has_its_own_tmp_no_privileges_and_the_commands_exit_code(user):
    code, said = user(sandbox(), "sh", "-c", "mktemp; grep CapEff /proc/self/status; exit 9")
    scratch, _, privileges = said.split()
    assert (code, int(privileges, 16)) == (9, 0)
    assert scratch.startswith("/tmp/")
    assert not os.path.exists(scratch)
    assert user(sandbox(), "sh", "-c", "kill -SEGV $$")[0] == 128 + signal.SIGSEGV
