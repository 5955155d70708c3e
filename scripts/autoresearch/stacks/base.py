"""What a stack tells the gate. Each language subclasses `Stack` and overrides only what it has."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from autoresearch.system import process
from autoresearch.system.files import signature

PASSED, FAILED, SKIPPED = "passed", "failed", "skipped"


@dataclass(frozen=True)
class Plan:
    """A repo's commands: plain shell that a person can run at its root. Empty where it has none."""

    language: str = ""
    setup_cmd: str = ""
    build_cmd: str = ""
    test_cmd: str = ""
    lint_cmd: str = ""
    types_cmd: str = ""
    package_cmd: str = ""
    notes: list[str] = field(default_factory=list)  # for `init` to show: what was chosen, and what was not


@dataclass(frozen=True)
class Coverage:
    """Lines or statements of the project's own code, tests left out."""

    covered: int
    total: int


@dataclass(frozen=True)
class TestRun:
    """One run of a suite. Ids are unique, and equal between runs and trees: no time, count or absolute path."""

    __test__ = False  # not for pytest to collect

    tests: dict[str, str] = field(default_factory=dict)  # id -> PASSED, FAILED or SKIPPED
    # What failed to load or compile -> how the ids of its tests would begin ("" if that is unknown).
    unloaded: dict[str, str] = field(default_factory=dict)
    messages: dict[str, str] = field(default_factory=dict)  # id or unloaded name -> why it failed or was skipped
    complete: bool = True  # False when the runner never reached its end: a crash, a panic, an early exit
    coverage: Coverage | None = None
    assumed: list[str] = field(default_factory=list)  # a proof assistant's axioms, beyond its standard ones
    source: str = "report"  # how it was read; a run read in another way than the baseline's may be a forgery


@dataclass(frozen=True)
class Findings:
    """One run of a linter or type checker."""

    count: int
    complete: bool = True  # False when the tool could not finish, as on a syntax error: `count` is then too low
    lines: list[str] = field(default_factory=list)  # the first findings, in the tool's words


@dataclass(frozen=True)
class Tree:
    """The judged tree, for the length of one eval."""

    root: Path
    paths: Sequence[str]  # its committed files, relative to `root`
    env: Mapping[str, str]
    scratch: Path  # an empty folder outside the tree, for reports; removed after the eval
    deadline: float = float("inf")  # on the clock of `time.monotonic`
    starting_doctests: Sequence[str] | None = None  # the only ones worth running; None at the baseline
    assumed: Sequence[str] | None = None  # the baseline's `TestRun.assumed`; None at the baseline

    def run(self, command: str | Sequence[str], env: Mapping[str, str] | None = None) -> process.ProcessResult:
        """Run a shell command or an argv at the root, with `env` added and stderr merged into stdout."""
        argv = process.shell(command) if isinstance(command, str) else command
        return process.run(argv, self.root, self.deadline - time.monotonic(), {**self.env, **(env or {})}, merge=True)

    def read(self, path: str) -> str:
        return read(self.root, path)


def read(root: Path, path: str) -> str:
    """A project file's text, or "" if there is none."""
    file = root / path
    return file.read_text(encoding="utf-8-sig", errors="replace") if file.is_file() else ""


def _products(tree: Tree) -> dict[Path, tuple[int, ...]]:
    """The uncommitted files in the places where a package command would put them."""
    committed = {tree.root / path for path in tree.paths}
    found = (path for folder in (".", "dist", "out", "bin") for path in sorted((tree.root / folder).glob("[!.]*")))
    return {path: signature(path) for path in found if path not in committed and path.is_file()}


class Stack:
    """The defaults suit a repo in no known language."""

    language = ""
    markers: tuple[str, ...] = ()  # files at the root that declare a project of this stack
    suffixes: tuple[str, ...] = ()  # of its source files
    runners = ""  # regex: a `test_cmd` that matches is run by this stack, whatever the repo's language
    caches: tuple[str, ...] = ()  # gitignore patterns of what survives between experiments
    lockfiles: tuple[str, ...] = ()  # a change to one runs `setup_cmd` again
    suppressions = ""  # regex: a comment or attribute that silences a linter or type checker
    broken = "\n}{ broken on purpose ((\n"  # a source file with this text cannot work
    goals: tuple[str, ...] = ("speed",)  # the built-in goals, besides lint, types and size, that it can measure

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        """Read the user's checkout, and never write to it."""
        return Plan(self.language)

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        """The variables to add to `env`, so that the tree's code runs and not the checkout's."""
        return {}

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        """Why the checkout's code would still run in place of the tree's, and the fix; or ""."""
        return ""

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[process.ProcessResult, TestRun | None]:
        """Run the suite once, instrumented for ids and, if asked, for coverage.

        With None, the gate tries every known format on the output, and then settles for the exit code.
        """
        return tree.run(command), None

    def check(self, tree: Tree, command: str) -> tuple[process.ProcessResult, Findings | None]:
        """Run a linter or type checker once. None is treated as in `test`."""
        return tree.run(command), None

    def is_behavioural(self, test: str) -> bool:
        """Whether this test id uses the project from outside, and so counts in tier 2 as well."""
        return bool(re.search(r"(?i)(?<![a-z])(integration|e2e|end.to.end|functional|acceptance|doc.?tests?)", test))

    def doctests(self, tree: Tree, ran: TestRun) -> TestRun | None:
        """Run the documentation's examples, unless `ran`, the suite's run, had them."""
        return None

    def entry_points(self, tree: Tree) -> dict[str, Sequence[str]]:
        """Name -> an argv that asks a declared program for its help. Called after the build."""
        return {}

    def package(self, tree: Tree, command: str) -> tuple[process.ProcessResult, list[Path]]:
        """Run `package_cmd`, and list the files that this run made or confirmed: never a stale one."""
        before = _products(tree)
        ran = tree.run(command)
        return ran, [path for path, mark in _products(tree).items() if before.get(path) != mark]

    def unusable(self, tree: Tree, artifacts: Sequence[Path]) -> str:
        """Why the artifacts do not install or load, or "". The gate itself checks their headers and size."""
        return ""

    def public_api(self, path: str, text: str) -> dict[str, str]:
        """Each public name of a source file that is no test -> its documentation, without comment marks."""
        return {}
