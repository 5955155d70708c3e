"""The judge's files: hashed, copied for the run, and watched while it lasts."""

from __future__ import annotations

import compileall
import difflib
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from autoresearch.lab.config import OPERATIONAL, Config
from autoresearch.lab.folder import Folder
from autoresearch.system.files import remove, signature

HOLDOUT = "holdout/"
_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".R", ".jl")
_UNPINNED = ("__pycache__", ".pytest_cache", ".DS_Store")  # left by running or browsing, in any folder


def _walk(top: str, bytecode: bool = False) -> Iterator[str]:
    for parent, folders, files in os.walk(top, followlinks=True):
        folders[:] = [name for name in folders if name not in _UNPINNED or (bytecode and name == "__pycache__")]
        yield from (f"{parent}/{name}" for name in files if name not in _UNPINNED)


def _names(lab: Path, config: Config) -> list[str]:
    """The engine, the holdout, the config, the lab's scripts, and any program or folder that a command names."""
    commands = " ".join(value for key, value in vars(config).items() if key.endswith("_cmd") and key not in OPERATIONAL)
    named = {*re.findall(r"(?:AUTORESEARCH_LAB\W{0,2}|\.lab)/([\w.-]+)", f"{commands} {config.eval_script}")} - {"runs"}
    found: list[str] = []
    for entry in os.scandir(lab) if lab.is_dir() else ():
        own = entry.name in ("engine", "holdout", "config.json") or entry.name.endswith(_SCRIPTS)
        if own or (entry.name in named and os.access(entry.path, os.X_OK)) or config.eval_script.endswith(entry.name):
            found += _walk(entry.path) if entry.is_dir() else [entry.path]
    return sorted(path[len(str(lab)) + 1 :] for path in found)


def _hash(path: Path) -> str:
    running = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            running.update(block)
    return running.hexdigest()[:24]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]


def _grouped(files: Mapping[str, str]) -> dict[str, str]:
    """One pin a folder: the journal stays small, and names no holdout file."""
    groups: dict[str, dict[str, str]] = {}
    for name, value in files.items():
        groups.setdefault("".join(name.partition("/")[:2]), {})[name] = value
    return {name: digest(group) for name, group in groups.items()}


def differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return sorted(name for name in {*old, *new} if old.get(name) != new.get(name))


class Pins:
    def __init__(self, folder: Folder, config: Config) -> None:
        self.lab, self.config = folder.path, config
        self._known: dict[str, tuple[tuple[int, ...], str]] = {}
        self._files = self._measure()
        self.exact = _grouped(self._files)
        judging = {key: value for key, value in vars(config).items() if key not in OPERATIONAL}
        self.judge = {**self.exact, "config.json": digest(judging)}

    def _measure(self) -> dict[str, str]:
        hashes = {}
        for name in _names(self.lab, self.config):
            now = signature(f"{self.lab}/{name}")
            if now and self._known.get(name, ((), ""))[0] != now:
                self._known[name] = (now, _hash(self.lab / name))
            hashes[name] = self._known[name][1] if now else ""
        return hashes

    def copy_to(self, home: Path) -> None:
        """Make the copy that judges. The holdout stays in the lab, far from the trees."""
        self.home = home
        remove(self.home)
        shutil.copytree(self.lab / "engine", self.home / "engine")
        for name in self._files:
            if not name.startswith((HOLDOUT, "engine/")):
                (self.home / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.lab / name, self.home / name)
        # Evals may not write bytecode, and should not have to wait for it.
        compileall.compile_dir(str(self.home / "engine"), quiet=2)
        self._sealed = self._seal()

    def _seal(self) -> dict[str, tuple[int, ...]]:
        return {path: signature(path) for path in _walk(str(self.home), bytecode=True)}

    def changed(self) -> list[str]:
        """What differs since the run began, in the lab or in the copy."""
        in_lab = differing(self.exact, _grouped(self._measure()))
        return [f".lab/{name}" for name in in_lab] + differing(self._sealed, self._seal())[:3]

    def show(self) -> str:
        """The start of a diff of the lab's changed files, for a person. The holdout is never shown."""
        lines: list[str] = []
        for name in differing(self._files, self._measure()):
            if not name.startswith(HOLDOUT):
                old, new = (
                    path.read_text(errors="replace").splitlines() if path.is_file() else []
                    for path in (self.home / name, self.lab / name)
                )
                lines += difflib.unified_diff(old, new, f"pinned/{name}", f".lab/{name}", n=1, lineterm="")
        return "\n".join(lines[:40])
