"""What a study may edit, what is frozen and what is held, going by paths. `inspect` judges content."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass

from autoresearch.rules import globs, levels, paths
from autoresearch.rules.executed import executed_files
from autoresearch.rules.paths import is_test_path

__all__ = ["Policy", "describe", "editable", "executed_files", "is_test_path"]


@dataclass(frozen=True)
class Policy:
    starting: frozenset[str]  # every path of the baseline commit
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()
    frozen: tuple[str, ...] = ()
    scripts: tuple[str, ...] = ()  # what the judge's commands execute
    hold_paths: tuple[str, ...] = ()
    free_paths: tuple[str, ...] = ()
    red_lines: tuple[str, ...] = ()
    goal: str = "tests"

    @functools.cached_property
    def folded(self) -> frozenset[str]:
        """`starting`, without letter case."""
        return frozenset(map(globs.fold, self.starting))

    @functools.cached_property
    def frozen_scripts(self) -> frozenset[str]:
        """A broad `--edit '*.py'` does not name the benchmark: a pattern must match nothing but scripts."""
        others = self.starting.difference(self.scripts)
        naming = [glob for glob in self.edit if not any(globs.matches(path, [glob]) for path in others)]
        return frozenset(globs.fold(path) for path in self.scripts if not globs.matches(path, naming))

    def in_scope(self, path: str) -> bool:
        if globs.matches(path, self.exclude):
            return False
        if self.goal == "coverage" and is_test_path(path):
            return True  # nothing else could earn a keep
        return all(globs.matches(path, wanted) for wanted in (self.include, self.edit) if wanted)

    def why_frozen(self, path: str) -> str:
        """What the path is, if no change to it is allowed at all, or ""."""
        if paths.is_lab_path(path):
            return "a file of the lab or the agent"
        if globs.matches(path, self.frozen):
            return 'listed under "frozen"'
        if paths.is_settings(path):
            return "a settings file of the judge's tools"
        if globs.fold(path) in self.frozen_scripts and not (paths.manifest(path) or is_test_path(path)):
            return "used by a command of the judge"
        return ""

    def why_held(self, path: str) -> str:
        """Why any change to the path waits for approval, or ""."""
        if globs.matches(path, self.hold_paths):
            return 'is listed under "hold_paths"'
        return "" if globs.matches(path, self.free_paths) else levels.needs_approval(path)


def editable(policy: Policy) -> list[str]:
    """The starting files, tests aside, that an experiment may change."""
    return sorted(
        path
        for path in policy.starting
        if policy.in_scope(path) and not (is_test_path(path) or policy.why_frozen(path))
    )


def describe(policy: Policy) -> str:
    """The rules in a few lines, for `init` and the builder's prompt."""
    starting = sorted(policy.starting)
    scope = _some(policy.edit or [glob for glob in policy.include if globs.plain(glob) != "."]) or "any other file"
    scripts = [path for path in policy.scripts if globs.fold(path) in policy.frozen_scripts]
    held = [path for path in starting if policy.why_held(path)]
    lines = {
        "May be edited": scope + (f", except {_some(policy.exclude)}" if policy.exclude else ""),
        "Frozen tests and data": _some(filter(is_test_path, starting)),
        "Frozen, as the judge's commands use them": _some(path for path in scripts if not paths.manifest(path)),
        "Frozen by the config": _some(policy.frozen),
        "Frozen settings": _some([".lab/", ".claude/", *filter(paths.is_settings, starting)])
        + "; no new conftest.py, runner or linter config, or comment that silences a finding",
        "Frozen in part": "tests, doctests and theorem statements inside source files"
        + (f"; test and lint settings in {found}" if (found := _some(filter(paths.manifest, starting))) else ""),
        "New tests": "welcome within the scope, also in an existing file; never inside or in place of a starting one",
        "Coverage": "earned only by a change that adds tests, each of which asserts something, and edits no source"
        * (policy.goal == "coverage"),
        "Held for approval": f"dependencies, lockfiles, CI, over {levels.MAX_LINES:,} changed lines"
        + (f"; {found}" if (found := _some(dict.fromkeys([*policy.hold_paths, *held]))) else ""),
        "Never held for its path": _some(policy.free_paths),
        "Refused": "credentials, submodules, symlinks that leave the repo"
        + (f"; lines that match {_some(policy.red_lines)}" if policy.red_lines else ""),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _some(names: Iterable[str], limit: int = 8) -> str:
    listed = list(names)
    shown = ", ".join("".join(filter(str.isprintable, name[:80])) for name in listed[:limit])
    return shown + (f" and {len(listed) - limit} more" if len(listed) > limit else "")
