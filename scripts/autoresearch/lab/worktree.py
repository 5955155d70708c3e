"""A reused work tree in the cache.

The runner drives it through an index of its own. The `.git` inside belongs to a throwaway repository, there for
the agent and for build tools: nothing done to that one can affect a snapshot or a reset.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from autoresearch.lab.clone import Clone
from autoresearch.system.files import remove, write_atomic
from autoresearch.system.git import Git, GitError, discover

# What running the tests leaves behind in a repo that has no .gitignore.
LITTER = ("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".coverage", ".DS_Store")


def literal(path: str) -> str:
    """A gitignore pattern for exactly this path."""
    return "/" + re.sub(r"([*?\[\\ ])", r"\\\1", path)


class WorkTree:
    def __init__(self, clone: Clone, name: str) -> None:
        self.clone = clone
        self.path = clone.cache / "trees" / name
        self.own = clone.cache / "state" / name  # the runner's files about this tree
        self.git = replace(clone.git, work_tree=self.path, index=self.own / "index")
        self.kept: Sequence[str] = ()  # gitignore patterns of what survives a reset and is never committed
        self.commit = ""
        self._snapshot = ""  # the commit that the index and the files are known to equal

    def reset(self, commit: str) -> None:
        """Make the tree equal to the commit. Ignored files go too, so that only committed content counts."""
        try:
            self._reset(commit)
        except GitError:  # a program left something that git cannot remove
            remove(self.path)
            self._reset(commit)
        self.commit = commit

    def _reset(self, commit: str) -> None:
        if self.path.is_symlink() or not self.path.is_dir():
            remove(self.path)
            remove(self.own)
            self.path.mkdir(parents=True)
        self.own.mkdir(parents=True, exist_ok=True)
        (self.own / "index.lock").unlink(missing_ok=True)
        known, self._snapshot = self._snapshot, ""
        # After a snapshot, only the files that differ need a look: half the time in a large repo.
        if not (known and (self.own / "index").exists() and self.git.succeeds("read-tree", "-m", "-u", known, commit)):
            self.git("read-tree", "--reset", "-u", commit)
        self.git("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in self.kept))
        self._fill_submodules(self.git, self.clone.folder.root, self.path)
        self._lay_out_repository(commit)

    def _lay_out_repository(self, commit: str) -> None:
        repository = self.own / "git"
        remove(repository)
        self.clone.lay_out(repository, self.clone.git.git_dir, commit)
        os.link(self.own / "index", repository / "index")  # git replaces an index, and never writes into one
        if self.clone.tags:  # builds derive their version from tags
            (repository / "packed-refs").write_bytes(os.fsencode(self.clone.tags + "\n"))
        remove(self.path / ".git")
        (self.path / ".git").write_bytes(os.fsencode(f"gitdir: {repository}\n"))

    def _fill_submodules(self, git: Git, checkout: Path, tree: Path) -> None:
        """Check out, as plain files, each submodule that the user has initialised."""
        if not (tree / ".gitmodules").is_file():
            return
        for entry in git.fields("ls-files", "-z", "--stage"):
            facts, path = entry.split("\t", 1)
            if facts.startswith("160000") and (checkout / path / ".git").exists():
                index = self.own / hashlib.sha256(os.fsencode(tree / path)).hexdigest()[:16]
                index.with_suffix(".lock").unlink(missing_ok=True)
                inner = Git(discover(checkout / path).git_dir, tree / path, index)
                if not inner.resolve(facts.split()[1]):
                    raise GitError(f"submodule {path} lacks its recorded commit; run `git submodule update`")
                inner("read-tree", "--reset", "-u", facts.split()[1])
                inner("clean", "-ffdxq", *(f"--exclude={pattern}" for pattern in self.kept))
                self._fill_submodules(inner, checkout / path, tree / path)

    def snapshot(self, message: str) -> str:
        """Commit the files as they stand, on the commit of the last reset."""
        if self.path.is_symlink() or not self.path.is_dir():
            raise GitError("the tree was deleted")
        write_atomic(self.own / "ignore", "\n".join([*LITTER, "/.claude/", *self.kept, ""]))
        self.git("-c", f"core.excludesFile={self.own / 'ignore'}", "add", "-A")
        self._snapshot = self.git.commit(self.git("write-tree"), self.commit, message)
        return self._snapshot

    def untracked(self, folders: bool = False) -> set[str]:
        """Files, ignored or not, that a reset would remove. `folders` names a whole new folder once."""
        excluded = (f"--exclude={pattern}" for pattern in self.kept)
        return set(self.git.fields("ls-files", "-z", "--others", *(("--directory",) if folders else ()), *excluded))

    def modified(self) -> list[str]:
        """Committed files whose content has changed since the reset."""
        return self.git.fields("ls-files", "-z", "--modified")
