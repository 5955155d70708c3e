"""Choose a Python repo's commands, preferring those that it declares itself."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from autoresearch.rules.paths import is_test_path
from autoresearch.stacks import python_project as project
from autoresearch.stacks.base import Plan, read
from autoresearch.stacks.python_project import PYTHON, section

# Tool -> (its own settings files, its section in a shared one, its arguments; {} stands for the sources).
LINTERS = {
    "ruff": (("ruff.toml", ".ruff.toml"), r"\[tool\.ruff", "check ."),
    "flake8": ((".flake8",), r"\[flake8\]", "{}"),
    "pylint": (("pylintrc", ".pylintrc"), r"\[(tool\.)?pylint", "{}"),
}
TYPE_CHECKERS = {
    "mypy": (("mypy.ini", ".mypy.ini"), r"\[(tool\.)?mypy", "{}"),
    "pyright": (("pyrightconfig.json",), r"\[tool\.pyright", ""),
}
_TEST_FILE = re.compile(r"(test.*|.*_test)\.py")
_RUNNER = re.compile(
    r"(?m)(?:^|=|run:)[ \t@-]*(?:(?:uv|poetry) run )?(?:(?:python3?|\$[({]PYTHON[)}]|\{envpython\}|coverage run) -m )?"
    r"(py\.?test|unittest)((?:[ \t].*)?)$"
)
_EXTRAS = ("test", "tests", "testing", "dev")


def plan(root: Path, paths: Sequence[str], goal: str) -> Plan:
    repo = _Repo(root, paths, goal)
    return Plan(
        "python", repo.setup(), repo.build(), repo.test(), repo.checker("lint", LINTERS),
        repo.checker("types", TYPE_CHECKERS), repo.package(), repo.notes,
    )  # fmt: skip


class _Repo:
    def __init__(self, root: Path, paths: Sequence[str], goal: str) -> None:
        self.root, self.paths, self.goal = root, paths, goal
        self.notes: list[str] = []
        self.pyproject = read(root, "pyproject.toml")
        self.settings = "\n".join([self.pyproject, read(root, "setup.cfg"), read(root, "tox.ini")])
        self.path = os.pathsep.join(project.search_path(root, os.environ))
        self.manager = project.manager(root)
        self.run = {"uv": "uv run --no-sync ", "poetry": "poetry run "}.get(self.manager, "")
        self.lock = read(root, project.MANAGERS[self.manager]) if self.manager else ""
        self.backend = next(iter(re.findall(r"""build-backend\s*=\s*["'](\w+)""", self.pyproject)), "setuptools")
        tops = {path.partition("/")[0] for path in project.sources(paths)}
        self.sources = shlex.join(sorted(f"./{top}" if top.startswith("-") else top for top in tops))

    @cached_property
    def installed(self) -> set[str]:
        wanted = ["pytest", "build", "pip", self.backend, *LINTERS, *TYPE_CHECKERS]
        found = project.locate(wanted, self.root, {**os.environ, "PATH": self.path})
        return {name for name, origin in found.items() if os.path.isfile(origin)}  # a bare folder is no module

    def has(self, module: str) -> bool:
        return f'name = "{module}"' in self.lock if self.manager else module in self.installed

    def tool(self, name: str) -> str:
        """How to start a tool, or "" if it is nowhere."""
        if self.has(name):
            return f"{self.run}{PYTHON} -m {name}"
        return name if shutil.which(name, path=self.path) else ""

    def setup(self) -> str:
        if not self.manager:
            if venv := project.borrowed_venv(self.root):
                self.notes.append(f"Python and its packages come from your {venv.name}/, which is only read.")
            return ""
        extras = self._declared("project.optional-dependencies") + self._declared("tool.poetry.extras")
        if self.manager == "uv":
            groups = [f"--group {name}" for name in self._declared("dependency-groups") if name != "dev"]
            frozen = ["--frozen"] if "uv.lock" in self.paths else []
            words = ["uv sync", *frozen, *(f"--extra {name}" for name in extras), *groups]
            add = "uv pip install --python .venv"
        else:
            words = ["poetry install --no-interaction", *(f"--extras {name}" for name in extras)]
            add = f"poetry run {PYTHON} -m pip install"
        return " ".join(words) + (f" && {add} coverage" if self.goal == "coverage" and not self.has("coverage") else "")

    def _declared(self, table: str) -> list[str]:
        return [name for name in _EXTRAS if re.search(rf"(?m)^{name}\s*=", section(self.pyproject, table))]

    def build(self) -> str:
        compile_all = f"{PYTHON} -m compileall -q {self.sources}" if self.sources else ""
        if "ext_modules" in read(self.root, "setup.py") and any(
            path.endswith((".c", ".cpp", ".pyx")) for path in self.paths
        ):
            return " && ".join(filter(None, [f"{self.run}{PYTHON} setup.py -q build_ext --inplace", compile_all]))
        return compile_all

    def test(self) -> str:
        files = [path for path in self.paths if is_test_path(path) and _TEST_FILE.fullmatch(path.rpartition("/")[2])]
        unittest = self._unittest(files)
        runner, arguments = self._declared_runner()
        if runner == "unittest":
            return f"{self.run}{PYTHON} -m unittest {arguments}".strip()
        configured = runner or "pytest.ini" in self.paths or re.search(r"(?m)^\[(tool[.:])?pytest", self.settings)
        if not configured and files and "django" in read(self.root, "manage.py"):
            return f"{self.run}{PYTHON} manage.py test"
        if unittest and not (configured and self.tool("pytest")):
            return unittest
        if not files and not configured and self.goal != "coverage":
            return "make test" if self._recipe() else ""
        arguments = arguments or (shlex.join(files) if all(_pytest_misses(path) for path in files) else "")
        return f"{self.tool('pytest') or f'{self.run}{PYTHON} -m pytest'} {arguments}".strip()

    def _recipe(self) -> str:
        found = re.search(r"(?m)^tests?\s*:.*\n((?:\t.*\n?)+)", read(self.root, "Makefile"))
        return found[1] if found else ""

    def _declared_runner(self) -> tuple[str, str]:
        """The runner and arguments in the Makefile or tox.ini. Those wrappers themselves often need the network."""
        for text in (self._recipe(), section(read(self.root, "tox.ini"), "testenv").partition("commands")[2]):
            for runner, arguments in _RUNNER.findall(re.sub(r"\\\n\s*", " ", text)):
                arguments = re.sub(r"\{posargs:?([^{}]*)\}|\[\]", lambda found: found[1] or "", arguments)
                arguments = re.sub(r"\s--(cov[\w-]*|junit-?xml)([= ](?!-)\S+)?", "", arguments)
                if not re.search(r"[${};&|<>#]", arguments):
                    return runner.replace(".", ""), " ".join(arguments.split())
        return "", ""

    def _unittest(self, files: Sequence[str]) -> str:
        """A command with which unittest finds every one of these tests, if there is one."""
        texts = [read(self.root, path) for path in files]
        plain = r"(?m)^((async )?def test|class Test\w*(\((object)?\))?:|\s*(import|from) pytest)"
        if not any("TestCase" in text for text in texts) or any(re.search(plain, text) for text in texts):
            return ""
        places = [PurePosixPath(path) for path in files]
        known = set(self.paths)
        starts = {
            next(str(up) for up in path.parents if str(up) == "." or f"{up}/__init__.py" not in known)
            for path in places
        }
        if len(starts) > 1 or any(path.endswith("conftest.py") for path in self.paths):
            return ""
        start = starts.pop()
        pattern = "" if all(path.name.startswith("test") for path in places) else " -p '*test*.py'"
        return f"{self.run}{PYTHON} -m unittest discover{'' if start == '.' else f' -s {shlex.quote(start)}'}{pattern}"

    def checker(self, goal: str, tools: dict[str, tuple[tuple[str, ...], str, str]]) -> str:
        """A tool that the repo has settings for. Only as the goal does it get one that it never chose."""
        hooks = read(self.root, ".pre-commit-config.yaml")
        chosen = [
            name
            for name, (files, header, _) in tools.items()
            if any(file in self.paths for file in files)
            or re.search(f"(?m)^{header}", self.settings)
            or re.search(rf"(?m)id: {name}(-check)?\s*$", hooks)
        ]
        if not chosen and self.goal == goal:
            chosen = [name for name in tools if self.tool(name)]
        if not chosen:
            return ""
        name = next(filter(self.tool, chosen), chosen[0])
        lists_files = name == "mypy" and re.search(r"(?m)^(files|packages)\s*=", self._mypy_settings())
        arguments = "" if lists_files else tools[name][2].format(self.sources or ".")
        return f"{self.tool(name) or name} {arguments}".strip()

    def _mypy_settings(self) -> str:
        text = "\n".join([read(self.root, "mypy.ini"), read(self.root, ".mypy.ini"), self.settings])
        return section(text, "mypy") + section(text, "tool.mypy")

    def package(self) -> str:
        """A wheel, built with what is already here: a gate has no network."""
        if "[build-system]" not in self.pyproject and "setup.py" not in self.paths:
            return ""
        if self.manager:
            return "uv build --wheel --offline" if self.manager == "uv" else "poetry build --format wheel"
        if self.has(self.backend) and self.has("build"):
            return f"{PYTHON} -m build --wheel --no-isolation --skip-dependency-check"
        if self.has(self.backend) and self.has("pip"):
            return f"{PYTHON} -m pip wheel --no-deps --no-build-isolation --no-index --wheel-dir dist ."
        self.notes.append(f"No wheel is built: that needs {self.backend}, and pip or build, in the project's Python.")
        return ""


def _pytest_misses(path: str) -> bool:
    """Such as `tests.py`, which pytest runs only when it is named."""
    return not path.rpartition("/")[2].startswith("test_") and not path.endswith("_test.py")
