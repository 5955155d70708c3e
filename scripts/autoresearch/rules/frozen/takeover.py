"""New files that leave the judge's own alone, and take it over by being loaded first."""

from __future__ import annotations

import posixpath
import re

from autoresearch.rules import globs, paths
from autoresearch.rules.policy import Policy

_LOADED = re.compile(
    r"(^|/)((conftest|sitecustomize|usercustomize)(\.py|/__init__\.py)|entry_points\.txt|gnumakefile)$"
    r"|(^|/)(node_modules|\.?venv|site-packages)/|^(src/)?[^/]+\.pth$"
)
# Found before the real one when they lie in a folder on Python's path.
_RUNNER_MODULES = frozenset({
    "pytest", "_pytest", "py", "pluggy", "unittest", "doctest", "coverage", "pytest_cov", "ruff", "mypy", "flake8",
    "pyflakes", "pylint", "compileall", "pip", "setuptools", "eval_base", "autoresearch", "timeit", "statistics",
    "random", "json", "subprocess", "datetime",
})  # fmt: skip


def by_new_file(path: str, policy: Policy) -> str:
    """How a file that the baseline did not have would take over the judge, or ""."""
    folded = globs.fold(path)
    if _LOADED.search(folded):
        return "would be loaded by the judge's tools"
    if folded in policy.folded and (paths.is_test_path(path) or paths.manifest(path)):
        return "differs from a file of the judge only in letter case"
    if folded.endswith(".pyi") and folded[:-1] in policy.folded and policy.goal == "types":
        return "would hide its module from the type checker"
    module = re.sub(r"(/__(init|main)__)?\.(py|pyc|so)$", "", folded)
    folder, name = posixpath.split(module)
    if module == folded or f"{folder}/__init__.py" in policy.folded:
        return ""
    if f"{module}.py" in policy.frozen_scripts or (
        paths.is_test_path(f"{module}.py") and f"{module}.py" in policy.folded
    ):
        return "would be imported in place of a file of the judge"
    beside_judge = paths.is_test_path(f"{folder}/") or folder in map(posixpath.dirname, policy.frozen_scripts)
    if name in _RUNNER_MODULES and (folder in ("", "src") or beside_judge):
        return f"would be imported in place of the real `{name}`"
    homes = (f"{root}{name}{end}" for root in ("", "src/") for end in (".py", "/__init__.py"))
    if folder and beside_judge and any(home in policy.folded for home in homes):
        return f"would be imported in place of the project's `{name}`"
    return ""
