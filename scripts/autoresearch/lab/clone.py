"""The lab's private clone. It borrows the user's objects and shares none of their branches, stash or hooks."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.lab.folder import Folder
from autoresearch.system.files import write_atomic
from autoresearch.system.git import Git


class Clone:
    def __init__(self, folder: Folder, lab_id: str) -> None:
        self.folder, self.lab_id, self.cache = folder, lab_id, folder.cache(lab_id)
        if folder.root in self.cache.parents:
            raise UsageError(f"the cache {self.cache} is inside the repo; set XDG_CACHE_HOME to a folder outside it")
        self.cache.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.git = Git(self.cache / "clone.git")
        common, self._format = folder.git("rev-parse", "--git-common-dir", "--show-object-format").split("\n")
        self.common = folder.root / common
        self.tags = folder.git("for-each-ref", "--format=%(objectname) %(refname)", "refs/tags")
        self.lay_out(self.git.git_dir, self.common, "ref: refs/heads/unused")

    def lay_out(self, git_dir: Path, lender: Path, head: str) -> None:
        """Write an empty repository that borrows the objects of `lender`. `git init` would bring in hooks."""
        for name in ("refs", "objects/info"):
            (git_dir / name).mkdir(parents=True, exist_ok=True)
        quoted = str(self.common / "lfs").replace("\\", "\\\\").replace('"', '\\"')
        extensions = "" if self._format == "sha1" else f"[extensions]\nobjectformat = {self._format}\n"
        config = f'[core]\nrepositoryformatversion = {int(bool(extensions))}\n{extensions}[lfs]\nstorage = "{quoted}"\n'
        files = {"HEAD": f"{head}\n", "config": config, "objects/info/alternates": f"{lender / 'objects'}\n"}
        for name in ("shallow", "info/exclude"):
            if (self.common / name).is_file():
                files[name] = (self.common / name).read_text(errors="replace")
        for name, text in files.items():
            write_atomic(git_dir / name, text)

    def bring_back(self, experiment: str, commit: str, base: str) -> None:
        """Make a commit reachable in the user's repo. Unlike a fetch, this does not slow down as refs pile up."""
        if commit != base:
            wanted = f"{commit}\n^{base}\n".encode()
            pack = self.git.raw("pack-objects", "--revs", "--stdout", "--local", "--window=0", "-q", stdin=wanted)
            self.folder.git("unpack-objects", "-q", stdin=pack)
        self.folder.git("update-ref", f"refs/autoresearch/{self.lab_id}/{experiment}", commit)

    @contextmanager
    def _index(self, commit: str) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(dir=self.cache, prefix="scratch-") as scratch:
            git = replace(self.git, work_tree=Path(scratch), index=Path(scratch, "index"))
            git("read-tree", commit)
            yield git

    def replay(self, base: str, commit: str, onto: str, force: bool = False) -> str:
        """The tree of `onto` with the change from `base` to `commit` made again, or "" if they conflict.

        With `force`, the change's side wins where lines conflict.
        """
        patch = self.git.patch(base, commit, binary=True)
        with self._index(onto) as git:
            clean = not patch or git.succeeds("apply", "--cached", "--3way", stdin=patch)
            return git("write-tree") if clean or (force and _take_theirs(git)) else ""

    def contains(self, base: str, commit: str, other: str) -> bool:
        """Whether `other` has the change already, however it was merged."""
        return self.replay(base, commit, other) == self.tree_of(other)

    def tree_of(self, commit: str) -> str:
        return self.git("rev-parse", f"{commit}^{{tree}}")

    def edited(self, commit: str, texts: Mapping[str, str]) -> str:
        """A scratch commit on `commit` with these files replaced."""
        blobs = {path: self.git("hash-object", "-w", "--stdin", stdin=text.encode()) for path, text in texts.items()}
        return self._with_entries(commit, {path: f"100644 {blob}" for path, blob in blobs.items()})

    def restored(self, commit: str, entries: Mapping[str, tuple[str, str]]) -> str:
        """A scratch commit on `commit` with each path set to a (mode, blob); mode 000000 removes it."""
        return self._with_entries(commit, {path: " ".join(entry) for path, entry in entries.items()})

    def _with_entries(self, commit: str, entries: Mapping[str, str]) -> str:
        with self._index(commit) as git:
            listing = "".join(f"{entry}\t{path}\0" for path, entry in entries.items())
            git("update-index", "-z", "--index-info", stdin=os.fsencode(listing))
            return git.commit(git("write-tree"), commit, "scratch")

    def checkout_as_commit(self, head: str) -> str:
        """A scratch commit of the user's files as they stand. Their index and objects are not written."""
        with self._index(head) as scratch:
            git = replace(scratch, work_tree=self.folder.root)
            git("add", "-A")
            return git.commit(git("write-tree"), head, "scratch")


def _take_theirs(git: Git) -> bool:
    assert git.work_tree is not None
    stages: dict[str, list[list[str]]] = {}
    for entry in git.fields("ls-files", "-z", "--unmerged"):
        facts, path = entry.split("\t", 1)
        stages.setdefault(path, []).append(facts.split())
    for path, sides in stages.items():
        if len(sides) != 3:
            return False
        for _, blob, stage in sides:
            (git.work_tree / stage).write_bytes(git.raw("cat-file", "blob", blob))
        if not git.succeeds("merge-file", "--theirs", "2", "1", "3"):
            return False
        git("update-index", "--cacheinfo", sides[2][0], git("hash-object", "-w", "--no-filters", "2"), path)
    return bool(stages)
