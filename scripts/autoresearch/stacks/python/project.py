"""What a Python repo's files say: its layout, its settings, and which Python runs it."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.rules.paths import is_test_path
from autoresearch.stacks.base import JudgedTree

PYTHON = "python3"
TASKS = str(Path(__file__).with_name("tasks.py"))
IMPORT_ROOTS = ("src", "lib", "python")
_VENV_NAMES = (".venv", "venv", "env")

# For example ".github/release.py", "docs/conf.py" or "setup.py".
_NOT_PRODUCT = re.compile(
    r"""
      \.
    | ( docs? | examples? | samples? | benchmarks? | bench | scripts | tools | build | vendor | third_party ) /
    | ( setup | noxfile | conftest | tasks | fabfile | manage | versioneer | bench\w* ) \.py $
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Manager:
    """A tool that makes a project's environment from a lockfile."""

    lockfile: str
    run: str  # the words that start a command inside that environment
    add_package: str  # installs a package there without changing the lockfile
    build_wheel: str


UV = Manager(
    lockfile="uv.lock",
    run="uv run --no-sync",
    add_package="uv pip install --python .venv",
    build_wheel="uv build --wheel --offline",
)
POETRY = Manager(
    lockfile="poetry.lock",
    run="poetry run",
    add_package=f"poetry run {PYTHON} -m pip install",
    build_wheel="poetry build --format wheel",
)


def sources(paths: Sequence[str]) -> list[str]:
    """List the product's own modules: no tests, examples or tooling, unless there is nothing else."""
    code = [path for path in paths if path.endswith(".py") and not is_test_path(path)]
    return [path for path in code if is_product(path)] or code


def is_product(path: str) -> bool:
    return not _NOT_PRODUCT.match(path)


def module_name(path: str, paths: Sequence[str]) -> str:
    """Return the name that a source file is imported by, or "" if it has none."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    if parts[0] in IMPORT_ROOTS and len(parts) > 1 and f"{parts[0]}/__init__.py" not in paths:
        del parts[0]
    return ".".join(parts) if all(map(str.isidentifier, parts)) else ""


def section(text: str, name: str) -> str:
    """Return the body of one `[name]` of a TOML or INI file."""
    header = rf"^\[{re.escape(name)}\][^\n]*\n"
    next_header = r"^\[[^\n,]*\]\s*(?:#[^\n]*)?$"
    found = re.search(rf"{header}(.*?)(?={next_header}|\Z)", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def manager(checkout: Path) -> Manager | None:
    return next((tool for tool in (UV, POETRY) if (checkout / tool.lockfile).is_file()), None)


def borrowed_venv(checkout: Path) -> Path | None:
    """Find the user's own environment, which serves where no manager makes one for the tree."""
    if manager(checkout):
        return None
    return next((checkout / name for name in _VENV_NAMES if (checkout / name / "pyvenv.cfg").is_file()), None)


def search_path(checkout: Path, env: Mapping[str, str]) -> str:
    """Return a PATH on which the borrowed environment, if there is one, comes first."""
    path = env.get("PATH", os.defpath)
    venv = borrowed_venv(checkout)
    return os.pathsep.join([str(venv / "bin"), path]) if venv else path


def task(tree: JudgedTree, name: str, request: Any, python: str = PYTHON, env: Mapping[str, str] | None = None) -> Any:
    """Have the project's Python run one function of `tasks.py`, and return its answer."""
    with tempfile.TemporaryDirectory(dir=tree.scratch) as folder:
        request_file = Path(folder, "request")
        answer_file = Path(folder, "answer")
        request_file.write_text(json.dumps(request))
        ran = tree.run([python, TASKS, name, str(request_file), str(answer_file)], env)
        if not ran.ok or not answer_file.is_file() or not answer_file.stat().st_size:
            last_line = ran.tail().rpartition("\n")[2]
            raise Unreadable(last_line or f"{python} ended early, with exit code {ran.code}")
        return json.loads(answer_file.read_text())


def locate(names: Sequence[str], root: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Ask the project's Python for the file of each module. Nothing is written, so `root` may be the checkout."""
    tree = JudgedTree(
        root=root,
        paths=(),
        env={**env, "PYTHONDONTWRITEBYTECODE": "1"},
        scratch=Path(tempfile.gettempdir()),
    )
    try:
        found: dict[str, str] = task(tree, "where", list(names))
    except Unreadable:  # no Python at all: the first command that needs one will say so
        return {}
    return found
