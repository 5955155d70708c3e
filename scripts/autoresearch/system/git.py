"""Git as plumbing: a pinned directory, a filtered environment, no hooks and no need for an identity."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from autoresearch.errors import LabError, UsageError

# Settings of the user's that would run programs, rewrite content or change what plumbing prints.
_SETTINGS = (
    "core.hooksPath=/dev/null", "core.fsmonitor=false", "core.autocrlf=false", "core.safecrlf=false",
    "core.quotePath=false", "core.splitIndex=false", "core.sparseCheckout=false", "core.ignoreStat=false",
    "gc.auto=0", "maintenance.auto=false", "submodule.recurse=false", "apply.whitespace=nowarn",
    "i18n.commitEncoding=UTF-8", "log.showSignature=false", "color.ui=false",
)  # fmt: skip
_OPTIONS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "autoresearch"), ("EMAIL", "autoresearch@localhost"))
}


class GitError(LabError):
    pass


def without_git(env: Mapping[str, str]) -> dict[str, str]:
    """An inherited GIT_DIR or GIT_INDEX_FILE would aim any git command at the user's checkout."""
    return {name: value for name, value in env.items() if not name.startswith("GIT_")}


def _call(args: list[str], cwd: Path, env: Mapping[str, str], stdin: bytes) -> subprocess.CompletedProcess[bytes]:
    environment = {**without_git(os.environ), **_IDENTITY, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", **env}
    try:
        # In its own session a Ctrl-C cannot catch git with a lock file held.
        return subprocess.run(
            ["git", *_OPTIONS, *args], cwd=cwd, env=environment, input=stdin, capture_output=True,
            start_new_session=True,
        )  # fmt: skip
    except FileNotFoundError as error:
        raise LabError(f"{error.filename} was not found; git and the repo must both be there") from None


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """All of git's lines as one, since the fix is often in the last."""
    return " ".join(done.stderr.decode(errors="replace").split())[:1000]


@dataclass(frozen=True)
class Git:
    git_dir: Path
    work_tree: Path | None = None
    index: Path | None = None

    def _run(self, args: tuple[str, ...], stdin: bytes) -> subprocess.CompletedProcess[bytes]:
        pinned = [f"--git-dir={self.git_dir}", *([f"--work-tree={self.work_tree}"] if self.work_tree else [])]
        env = {"GIT_INDEX_FILE": str(self.index)} if self.index else {}
        return _call([*pinned, *args], self.work_tree or self.git_dir, env, stdin)

    def raw(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self._run(args, stdin)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {_complaint(done)}")
        return done.stdout

    def __call__(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).rstrip("\n")

    def succeeds(self, *args: str, stdin: bytes = b"") -> bool:
        return self._run(args, stdin).returncode == 0

    def fields(self, *args: str) -> list[str]:
        """The NUL-separated output of a command that was given `-z`."""
        return os.fsdecode(self.raw(*args)).split("\0")[:-1]

    def resolve(self, name: str) -> str:
        """The commit that `name` points at, or "" if there is none."""
        return self._run(("rev-parse", "-q", "--verify", f"{name}^{{commit}}"), b"").stdout.decode().strip()

    def is_ancestor(self, old: str, new: str) -> bool:
        return self.succeeds("merge-base", "--is-ancestor", old, new)

    def paths(self, commit: str) -> list[str]:
        return self.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)

    def patch(self, old: str, new: str, binary: bool = False) -> bytes:
        return self.raw("diff-tree", "-p", "--no-renames", *(("--binary", "--full-index") if binary else ()), old, new)

    def commit(self, tree: str, parent: str, message: str) -> str:
        text = message.replace("\0", "").encode(errors="replace")
        return self("commit-tree", "--no-gpg-sign", "-p", parent, tree, stdin=text)


def discover(folder: Path) -> Git:
    """The repo around `folder`."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder; give the repo with --repo-root")
    done = _call(["rev-parse", "--absolute-git-dir", "--show-toplevel"], folder, {}, b"")
    if done.returncode:
        said = _complaint(done)
        if "not a git repository" not in said:
            raise UsageError(f"git cannot open {folder}: {said}")
        raise UsageError(f"{folder} is not in a git repository; run `git init` and commit, or give --repo-root")
    git_dir, top = os.fsdecode(done.stdout).rstrip("\n").split("\n")
    return Git(Path(git_dir), Path(top))


def create(folder: Path) -> None:
    """Make a new repository whose first commit is all that is in the folder."""
    git = Git(folder / ".git", folder)
    git("init", "-q", "--template=", "--initial-branch=main")
    git("add", "-A")
    git("commit", "-q", "--no-gpg-sign", "-m", "Start")
