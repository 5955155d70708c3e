"""A Python repo as `init` finds it: its settings files, and the tools that its environment has."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from autoresearch.stacks.base import read
from autoresearch.stacks.python import project
from autoresearch.stacks.python.project import PYTHON

# Asking the project's Python for a module takes a process, so it is asked for all of these at once.
_TOOLS = ("pytest", "build", "pip", "ruff", "flake8", "pylint", "mypy", "pyright")

# For example "hatchling" in `build-backend = "hatchling.build"`.
_BUILD_BACKEND = re.compile(r"""build-backend \s* = \s* ["'] (\w+)""", re.VERBOSE)


class Repo:
    """The user's checkout, which is only read."""

    def __init__(self, root: Path, paths: Sequence[str]) -> None:
        self.root = root
        self.paths = paths
        self.manager = project.manager(root)
        self.pyproject = self.read("pyproject.toml")
        # The files in which any tool may have a section.
        self.shared_settings = "\n".join([self.pyproject, self.read("setup.cfg"), self.read("tox.ini")])
        self._search_path = project.search_path(root, os.environ)

    def read(self, path: str) -> str:
        return read(self.root, path)

    @property
    def python(self) -> str:
        """The words that start the project's Python."""
        return f"{self.manager.run} {PYTHON}" if self.manager else PYTHON

    @property
    def build_backend(self) -> str:
        declared = _BUILD_BACKEND.search(self.pyproject)
        return declared[1] if declared else "setuptools"

    @property
    def source_arguments(self) -> str:
        """The top-level files and folders of the product, as arguments for a tool."""
        names = {path.partition("/")[0] for path in project.sources(self.paths)}
        return shlex.join(sorted(f"./{name}" if name.startswith("-") else name for name in names))

    def has(self, module: str) -> bool:
        """Tell whether the environment in which the tree will run has this module."""
        if self.manager:
            return f'name = "{module}"' in self.read(self.manager.lockfile)
        return module in self._installed

    def tool(self, name: str) -> str:
        """Return the words that start a tool, or "" if it is nowhere."""
        if self.has(name):
            return f"{self.python} -m {name}"
        return name if shutil.which(name, path=self._search_path) else ""

    @cached_property
    def _installed(self) -> set[str]:
        env = {**os.environ, "PATH": self._search_path}
        found = project.locate([*_TOOLS, self.build_backend], self.root, env)
        return {name for name, origin in found.items() if os.path.isfile(origin)}  # a bare folder is no module
