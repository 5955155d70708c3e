"""Helpers for every test: real repos, a clean environment, and outside programs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ.get("AUTORESEARCH_TEST_TOOLS", ROOT / ".tools"))
"""Where `.ci/run` installs the programs that only tests need."""


def missing(what):
    """Skip for a user, fail in CI."""
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and CI must have it")
    pytest.skip(f"{what} is missing")


def long(*values):
    """Parameters whose tests run only with `-m long`."""
    return [pytest.param(value, marks=pytest.mark.long) for value in values]


def fenced_blocks(page):
    """The language and the text of each fenced block on a page of the manual."""
    markdown = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"^```(\w+)\n(.*?)^```$", markdown, re.MULTILINE | re.DOTALL)


def need(program):
    """The path of an outside program."""
    found = shutil.which(program, path=os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"], "/usr/sbin"]))
    return found or missing(program)


def clean_env(scratch, *programs):
    """An environment made from nothing: this Python, the named programs, and the system's folders.

    A `claude` that always fails comes first on its PATH, so no test can reach one that is logged in.
    """
    home, links = scratch / "home", scratch / "bin"
    for folder in (home, links, scratch / "tmp"):
        folder.mkdir(parents=True, exist_ok=True)
    if not (links / "claude").exists():
        write(links, {"claude": "#!/bin/sh\necho 'tests never call this claude' >&2\nexit 127\n"})
        (links / "claude").chmod(0o755)
    folders = [links, Path(sys.executable).parent, *(Path(need(name)).parent for name in ("git", *programs))]
    env = {"PATH": os.pathsep.join([*map(str, dict.fromkeys(folders)), "/usr/bin", "/bin"]), "LANG": "C.UTF-8"}
    if "cargo" in programs:
        env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    return {**env, "HOME": str(home), "TMPDIR": str(scratch / "tmp")}


def write(folder, files):
    """Write {relative path: text or bytes}; None deletes."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


def git(repo, *args):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_OPTIONAL_LOCKS": "0"}
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    done = subprocess.run(["git", *identity, *args], cwd=repo, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(repo, files, message="change"):
    write(repo, files)
    git(repo, "add", "-A")
    git(repo, "commit", "-q", "--allow-empty", "-m", message)
    return git(repo, "rev-parse", "HEAD")


def make_repo(path, files, branch="main"):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-q", "-b", branch)
    commit(path, files, "start")
    return path
