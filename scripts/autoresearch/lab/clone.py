"""The lab's private clone. It borrows the user's objects and shares none of their branches, stash or hooks."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.lab import index
from autoresearch.lab.folder import Folder
from autoresearch.system.files import write_atomic
from autoresearch.system.git import Git

_PLAIN_FILE = "100644"


class Clone:
    def __init__(self, folder: Folder, lab_id: str) -> None:
        self.folder = folder
        self.lab_id = lab_id
        self.cache = folder.cache(lab_id)
        if folder.root in self.cache.parents:
            raise UsageError(f"the cache {self.cache} is inside the repo; set XDG_CACHE_HOME to a folder outside it")
        self.cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.git = Git(self.cache / "clone.git")
        common_dir, object_format = folder.git("rev-parse", "--git-common-dir", "--show-object-format").split("\n")
        self.common = folder.root / common_dir  # the part of the user's `.git` that all their worktrees share
        self._config = _config_text(object_format, lfs_storage=self.common / "lfs")
        self.tags = folder.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        self.lay_out(self.git.git_dir, lender=self.common, head="ref: refs/heads/unused")

    def lay_out(self, git_dir: Path, lender: Path, head: str) -> None:
        """Write an empty repository that borrows the objects of `lender`. `git init` would bring in hooks."""
        (git_dir / "refs").mkdir(parents=True, exist_ok=True)
        write_atomic(git_dir / "HEAD", f"{head}\n")
        write_atomic(git_dir / "config", self._config)
        write_atomic(git_dir / "objects/info/alternates", f"{lender / 'objects'}\n")
        for name in ("shallow", "info/exclude"):
            original = self.common / name
            if original.is_file():
                write_atomic(git_dir / name, original.read_text(errors="replace"))

    def bring_back(self, experiment: str, commit: str, base: str) -> None:
        """Make a commit reachable in the user's repo. Unlike a fetch, this does not slow down as refs pile up."""
        if commit != base:
            wanted = f"{commit}\n^{base}\n".encode()
            pack = self.git.raw("pack-objects", "--revs", "--stdout", "--local", "--window=0", "-q", stdin=wanted)
            self.folder.git("unpack-objects", "-q", stdin=pack)
        self.folder.git("update-ref", f"refs/autoresearch/{self.lab_id}/{experiment}", commit)

    def replay(self, base: str, commit: str, onto: str, force: bool = False) -> str:
        """Make the change from `base` to `commit` again on `onto`. Return the tree, or "" if they conflict.

        With `force`, the change's side wins where lines conflict.
        """
        patch = self.git.patch(base, commit, binary=True)
        with self._scratch_index(onto) as git:
            applied = not patch or git.succeeds("apply", "--cached", "--3way", stdin=patch)
            if not applied and force:
                applied = index.resolve_with_theirs(git)
            return git("write-tree") if applied else ""

    def contains(self, base: str, commit: str, other: str) -> bool:
        """Tell whether `other` has the change from `base` to `commit` already, however it was merged."""
        return self.replay(base, commit, onto=other) == self.tree_of(other)

    def tree_of(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}")

    def edited(self, commit: str, texts: Mapping[str, str]) -> str:
        """Return a scratch commit on `commit` in which these files have these texts."""
        entries = {}
        for path, text in texts.items():
            blob = self.git("hash-object", "-w", "--stdin", stdin=text.encode())
            entries[path] = (_PLAIN_FILE, blob)
        return self.restored(commit, entries)

    def restored(self, commit: str, entries: Mapping[str, tuple[str, str]]) -> str:
        """Return a scratch commit on `commit` with each path set to a mode and a blob. Mode 000000 removes it."""
        listing = "".join(f"{mode} {blob}\t{path}\0" for path, (mode, blob) in entries.items())
        with self._scratch_index(commit) as git:
            git("update-index", "-z", "--index-info", stdin=os.fsencode(listing))
            return git.commit(git("write-tree"), commit, "scratch")

    def checkout_as_commit(self, head: str) -> str:
        """Return a scratch commit of the user's files as they stand. Their index and objects are not written."""
        with self._scratch_index(head) as scratch:
            git = replace(scratch, work_tree=self.folder.root)
            git("add", "-A")
            return git.commit(git("write-tree"), head, "scratch")

    @contextmanager
    def _scratch_index(self, commit: str) -> Iterator[Git]:
        """Give git an index of its own that holds `commit`, and an empty work tree."""
        with tempfile.TemporaryDirectory(dir=self.cache, prefix="scratch-") as scratch:
            git = replace(self.git, work_tree=Path(scratch), index=Path(scratch, "index"))
            git("read-tree", commit)
            yield git


def _config_text(object_format: str, lfs_storage: Path) -> str:
    """Return the `config` file of a repository that can read the user's objects, and those of Git LFS."""
    if object_format == "sha1":
        lines = ["[core]", "repositoryformatversion = 0"]
    else:
        lines = ["[core]", "repositoryformatversion = 1", "[extensions]", f"objectformat = {object_format}"]
    escaped = str(lfs_storage).replace("\\", "\\\\").replace('"', '\\"')
    lines += ["[lfs]", f'storage = "{escaped}"']
    return "\n".join(lines) + "\n"
