"""New files that change no test or tool, and yet take them over by being loaded first."""

from __future__ import annotations

import posixpath
import re

from autoresearch.rules import globs, paths
from autoresearch.rules.policy import Policy

_LOADED_UNASKED = re.compile(
    r"""
    (^|/) (conftest|sitecustomize|usercustomize) (\.py|/__init__\.py) $
  | (^|/) entry_points\.txt $                       # it can declare a pytest plugin
  | (^|/) gnumakefile $                             # make prefers it to Makefile
  | (^|/) (node_modules|\.?venv|site-packages) /
  | ^(src/)? [^/]+\.pth $
    """,
    re.VERBOSE,
)
_MODULE_ENDING = re.compile(r"(/__(init|main)__)?\.(py|pyc|so)$")
# Python finds a file of one of these names before the real module, when it lies in a folder on the search path.
_TOOLS_MODULE = re.compile(
    r"""
    pytest | _pytest | py | pluggy | unittest | doctest | coverage | pytest_cov
  | ruff | mypy | flake8 | pyflakes | pylint | compileall | pip | setuptools
  | eval_base | autoresearch
  | timeit | statistics | random | json | subprocess | datetime
    """,
    re.VERBOSE,
)
_IMPORT_ROOTS = ("", "src")


def by_new_file(path: str, policy: Policy) -> str:
    """How a file that the baseline did not have would take over the scoring, or ""."""
    folded = globs.fold(path)
    if _LOADED_UNASKED.search(folded):
        return "would be loaded by the judge's tools"
    if folded in policy.folded and (paths.is_test_path(path) or paths.manifest(path)):
        return "differs from a file of the judge only in letter case"
    is_stub_of_starting_module = folded.endswith(".pyi") and folded.removesuffix("i") in policy.folded
    if is_stub_of_starting_module and policy.goal == "types":
        return "would hide its module from the type checker"
    module = _MODULE_ENDING.sub("", folded)
    return _by_new_module(module, policy) if module != folded else ""


def _by_new_module(module: str, policy: Policy) -> str:
    """`module` is a Python module's path without its ending, such as "tests/calc"."""
    folder, name = posixpath.split(module)
    if f"{folder}/__init__.py" in policy.folded:
        return ""  # inside a package, its name hides nothing
    plain_file = f"{module}.py"
    is_starting_test = paths.is_test_path(plain_file) and plain_file in policy.folded
    if is_starting_test or plain_file in policy.frozen_scripts:
        return "would be imported in place of a file of the judge"
    # Python searches a script's own folder first, and pytest does the same for a test's.
    is_searched_first = paths.is_test_path(f"{folder}/") or folder in map(posixpath.dirname, policy.frozen_scripts)
    if _TOOLS_MODULE.fullmatch(name) and (is_searched_first or folder in _IMPORT_ROOTS):
        return f"would be imported in place of the real `{name}`"
    if folder and is_searched_first and _is_module_of_project(name, policy):
        return f"would be imported in place of the project's `{name}`"
    return ""


def _is_module_of_project(name: str, policy: Policy) -> bool:
    files = (f"{name}.py", f"{name}/__init__.py")
    return any(posixpath.join(root, file) in policy.folded for root in _IMPORT_ROOTS for file in files)
