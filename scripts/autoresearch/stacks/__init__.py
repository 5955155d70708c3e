"""The table of stacks, and what the rest of the product asks of them."""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from autoresearch.stacks.base import Plan, Stack
from autoresearch.system.git import without_git

# Each is imported when it is first needed, since every eval pays for its imports.
MODULES = ("python", "javascript", "rust", "go", "c", "lean")
ALIASES = {"typescript": "javascript", "cpp": "c"}

FIXED = {
    "TZ": "UTC",
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
    "PYTHONHASHSEED": "0",
    "PYTHONIOENCODING": "", "LANGUAGE": "", "FORCE_COLOR": "", "CLICOLOR_FORCE": "", "PWD": "", "OLDPWD": "",
}  # fmt: skip


def get(language: str) -> Stack:
    name = language.strip().lower()
    if (name := ALIASES.get(name, name)) not in MODULES:
        return Stack()
    stack: Stack = importlib.import_module(f"{__name__}.{name}").STACK
    return stack


def runner_of(language: str, command: str) -> Stack:
    """The stack that can instrument a test command: the repo's own, unless the command is another's."""
    stacks = map(get, (language, *MODULES))
    return next((stack for stack in stacks if stack.runners and re.search(stack.runners, command)), get(language))


def detect(root: Path, paths: Sequence[str], goal: str) -> Plan:
    """Choose among the stacks that have source files: one that the root declares, then the one with most files."""
    counts = {stack: sum(path.endswith(stack.suffixes) for path in paths) for stack in map(get, MODULES)}
    declared = {stack for stack in counts if any(marker in paths for marker in stack.markers)}
    ranked = sorted(filter(counts.get, counts), key=lambda stack: (stack not in declared, -counts[stack]))
    if not ranked:
        return Plan(notes=["No known language was found."])
    chosen, plan = ranked[0], ranked[0].plan(root, paths, goal)
    for rival in ranked[1:]:
        if not plan.test_cmd and rival in declared and (other := rival.plan(root, paths, goal)).test_cmd:
            chosen, plan = rival, other
    left = ", ".join(f"{stack.language} ({counts[stack]})" for stack in ranked if stack is not chosen)
    if not left:
        return plan
    note = (
        f"Mixed repo, by source files: chose {plan.language} ({counts[chosen]}), and not {left}. "
        "To judge another part, give --test-cmd."
    )
    return replace(plan, notes=[note, *plan.notes])


def caches(language: str) -> Sequence[str]:
    return get(language).caches


def lockfiles(language: str) -> Sequence[str]:
    return get(language).lockfiles


def environment(language: str, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
    """The whole environment in which the tree's code runs, the same on any day. A change to "" unsets."""
    changes = {**FIXED, **get(language).environment(tree, checkout, env)}
    return {name: value for name, value in {**without_git(env), **changes}.items() if value or name not in changes}


def leaks(language: str, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
    return get(language).leaks(tree, checkout, env)


def sabotage(language: str, editable_paths: Sequence[str]) -> dict[str, str]:
    """Source that cannot work, for the gate to notice. With no source in the language, any editable file serves."""
    stack = get(language)
    sources = [path for path in editable_paths if path.endswith(stack.suffixes)]
    return dict.fromkeys(sources or editable_paths, stack.broken)


def suggest_goals(language: str, root: Path, paths: Sequence[str]) -> list[str]:
    """Flags for `init` that this repo could be measured by, each with what it would improve."""
    stack = get(language)
    plan = stack.plan(root, paths, "size")
    offers = [
        ("--goal speed (seconds of the test run)", plan.test_cmd),
        ("--goal coverage (percent of the code that tests run)", plan.test_cmd and "coverage" in stack.goals),
        ("--goal size (bytes of the package)", plan.package_cmd),
        ("--goal lint (a linter's findings)", not plan.lint_cmd and stack.plan(root, paths, "lint").lint_cmd),
        ("--goal types (a type checker's findings)", not plan.types_cmd and stack.plan(root, paths, "types").types_cmd),
        ("--metric CMD with --minimize or --maximize (any number that a command prints)", True),
    ]
    return [offer for offer, fits in offers if fits]
