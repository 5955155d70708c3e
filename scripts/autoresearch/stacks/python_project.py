"""What a Python repo's files say: its layout, its settings, and which Python runs it."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.rules.paths import is_test_path
from autoresearch.stacks.base import Tree

PYTHON = "python3"
TASKS = str(Path(__file__).with_name("python_tasks.py"))
IMPORT_ROOTS = ("src", "lib", "python")
MANAGERS = {"uv": "uv.lock", "poetry": "poetry.lock"}
VENVS = (".venv", "venv", "env")
_NOT_PRODUCT = re.compile(
    r"(\.|(docs?|examples?|samples?|benchmarks?|bench|scripts|tools|build|vendor|third_party)/"
    r"|(setup|noxfile|conftest|tasks|fabfile|manage|versioneer|bench\w*)\.py$)"
)


def sources(paths: Sequence[str]) -> list[str]:
    """The product's own modules: no tests, examples or tooling, unless there is nothing else."""
    code = [path for path in paths if path.endswith(".py") and not is_test_path(path)]
    return [path for path in code if is_product(path)] or code


def is_product(path: str) -> bool:
    return not _NOT_PRODUCT.match(path)


def module_name(path: str, paths: Sequence[str]) -> str:
    """The name that a source file is imported by, or "" if it has none."""
    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
    if parts[0] in IMPORT_ROOTS and len(parts) > 1 and f"{parts[0]}/__init__.py" not in paths:
        del parts[0]
    return ".".join(parts) if all(map(str.isidentifier, parts)) else ""


def section(text: str, name: str) -> str:
    """The body of one `[name]` of a TOML or INI file."""
    found = re.search(rf"(?ms)^\[{re.escape(name)}\][^\n]*\n(.*?)(?=^\[[^\n,]*\]\s*(?:#[^\n]*)?$|\Z)", text)
    return found[1] if found else ""


def manager(checkout: Path) -> str:
    return next((name for name, lock in MANAGERS.items() if (checkout / lock).is_file()), "")


def borrowed_venv(checkout: Path) -> Path | None:
    """The user's own environment, which serves where no manager makes the tree one."""
    found = (checkout / name for name in VENVS if (checkout / name / "pyvenv.cfg").is_file())
    return None if manager(checkout) else next(found, None)


def search_path(checkout: Path, env: Mapping[str, str]) -> list[str]:
    venv = borrowed_venv(checkout)
    return [*([str(venv / "bin")] if venv else []), env.get("PATH", os.defpath)]


def task(tree: Tree, name: str, request: Any, python: str = PYTHON, env: Mapping[str, str] | None = None) -> Any:
    """Have the project's Python do one job of python_tasks.py."""
    with tempfile.TemporaryDirectory(dir=tree.scratch) as folder:
        asked, answer = Path(folder, "request"), Path(folder, "answer")
        asked.write_text(json.dumps(request))
        ran = tree.run([python, TASKS, name, str(asked), str(answer)], env)
        if not ran.ok or not answer.is_file() or not answer.stat().st_size:
            raise Unreadable(ran.tail().rpartition("\n")[2] or f"{python} ended early, with exit code {ran.code}")
        return json.loads(answer.read_text())


def locate(names: Sequence[str], root: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Where the project's Python finds each of these modules. It writes nothing, so `root` may be the checkout."""
    tree = Tree(root, (), {**env, "PYTHONDONTWRITEBYTECODE": "1"}, Path(tempfile.gettempdir()))
    try:
        found: dict[str, str] = task(tree, "where", list(names))
    except Unreadable:  # no Python at all: the first command that needs one will say so
        return {}
    return found
