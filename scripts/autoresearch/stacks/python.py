"""Python: pytest and unittest; a venv, uv or poetry; flat and `src/` layouts."""

from __future__ import annotations

import ast
import json
import os
import re
import shlex
import shutil
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from autoresearch.errors import Unreadable
from autoresearch.stacks import python_project as project
from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, Coverage, Plan, Stack, TestRun, Tree
from autoresearch.system import process

_WORST_LAST = (PASSED, SKIPPED, FAILED)
_PARSES_ARGUMENTS = r"\b(argparse|click|typer|optparse|docopt|getopt|cleo|fire)\b|--help"
_SCRIPT = r"""(?m)^[\s"']*([\w.-]+)["']?\s*=\s*["']?([\w.]+:[\w.]+)"""


class Python(Stack):
    language = "python"
    markers = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "pytest.ini", "Pipfile")
    suffixes = (".py",)
    runners = r"\b(py\.?test|unittest|python[\d.]*)\b"
    # Not __pycache__: it is trusted by size and the second of the last edit, which two experiments can share.
    caches = ("/.venv/", ".mypy_cache/", ".ruff_cache/")
    lockfiles = (
        "uv.lock", "poetry.lock", "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt",
    )  # fmt: skip
    suppressions = (
        r"(?i)#\s*((ruff|flake8)\s*:\s*(noqa|disable|(file-)?ignore)|noqa|pylint\s*:\s*(disable|skip-file)"
        r"|type\s*:\s*ignore|(mypy|pyright)\s*:)|@(typing\.)?no_type_check"
    )
    goals = ("speed", "coverage")

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        from autoresearch.stacks import python_plan  # no eval needs it

        return python_plan.plan(root, paths, goal)

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        """PYTHONPATH comes before every installed copy, so it also beats an editable install of the checkout."""
        roots = [name for name in project.IMPORT_ROOTS if _is_import_root(checkout / name)]
        given = [Path(entry) for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry]
        moved = [tree / path.relative_to(checkout) if path.is_relative_to(checkout) else path for path in given]
        path = project.search_path(checkout, env)
        changes = {
            "PYTHONPATH": os.pathsep.join(map(str, dict.fromkeys([*(tree / name for name in roots), tree, *moved]))),
            "PATH": os.pathsep.join([str(tree / ".venv" / "bin"), *path]),
            "AUTORESEARCH_CHECKOUT": str(checkout),
            "POETRY_VIRTUALENVS_IN_PROJECT": "true",
            "POETRY_VIRTUALENVS_CREATE": "true",
            # With these, an installer would point the user's own environment at the tree.
            "VIRTUAL_ENV": "", "UV_PROJECT_ENVIRONMENT": "", "PYTHONPYCACHEPREFIX": "",
        }  # fmt: skip
        if project.manager(checkout):
            changes["CONDA_PREFIX"] = ""
        elif any(entry.startswith(f"{checkout}{os.sep}") for entry in os.pathsep.join(path).split(os.pathsep)):
            changes["PYTHONDONTWRITEBYTECODE"] = "1"  # the packages are in the checkout, which is never written
        return changes

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        inits = (init for depth in range(4) for init in tree.glob("[!.]*/" * depth + "*/__init__.py"))
        names = {init.parent.name for init in inits} | {file.stem for file in tree.glob("[!.]*/*.py")}
        names |= {file.stem for file in tree.glob("*.py")}
        for name, origin in project.locate(sorted(filter(str.isidentifier, names)), tree, env).items():
            path = Path(origin)
            if path.is_relative_to(checkout) and (tree / path.relative_to(checkout)).exists():
                return (
                    f"`import {name}` loads {origin} from your checkout, so no edit would be judged; give the lab its "
                    "own install, as with --setup 'python3 -m venv .venv && .venv/bin/pip install -e PATH pytest'"
                )
        return ""

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[process.ProcessResult, TestRun | None]:
        probe = tree.scratch / "probe"
        probe.mkdir()
        shutil.copyfile(Path(__file__).with_name("python_probe.py"), probe / "sitecustomize.py")
        env = {
            "AUTORESEARCH_PROBE": str(tree.root),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(probe), tree.env.get("PYTHONPATH")])),
        }
        if coverage:
            settings = f"[run]\nparallel = true\ndata_file = {probe}/coverage\ninclude = {tree.root}/*\n"
            (probe / "coveragerc").write_text(f"{settings}omit = */site-packages/*\n", encoding="utf-8")
            env["COVERAGE_PROCESS_START"] = str(probe / "coveragerc")
        ran = tree.run(command.replace("PYTHONPATH=", f"PYTHONPATH={shlex.quote(str(probe))}{os.pathsep}"), env)
        if not (probe / "events").exists():
            return ran, None
        run, python = _read_events(probe / "events", tree.root)
        return ran, _with_coverage(run, tree, python, probe) if coverage else run

    def is_behavioural(self, test: str) -> bool:
        file, separator, name = test.partition("::")
        if separator and (not file.endswith(".py") or re.fullmatch(r"\w+(\.\w+)+", name)):
            return True  # how pytest names a doctest
        return super().is_behavioural(file if separator else test.rpartition(".")[0])

    def doctests(self, tree: Tree, ran: TestRun) -> TestRun | None:
        suite_files = {test.partition("::")[0] for test in ran.tests}
        files = [path for path in project.sources(tree.paths) if path not in suite_files and ">>> " in tree.read(path)]
        modules = [name for path in files if (name := project.module_name(path, tree.paths)) and "__main__" not in name]
        if not modules:
            return None
        folder = tree.scratch / "doctests"
        folder.mkdir()
        request = {"folder": str(folder), "modules": modules, "only": tree.starting_doctests}
        try:
            results = project.task(tree, "doctests", request)
        except Unreadable:
            return None
        return TestRun(
            {f"doctest {name}": outcome for name, (outcome, _) in results.items()},
            messages={f"doctest {name}": message for name, (_, message) in results.items()},
        )

    def entry_points(self, tree: Tree) -> dict[str, Sequence[str]]:
        """Only programs that parse arguments: any other would ignore `--help` and start its real work."""
        pyproject = tree.read("pyproject.toml")
        tables = [project.section(pyproject, name) for name in ("project.scripts", "tool.poetry.scripts")]
        for text in (tree.read("setup.cfg"), tree.read("setup.py")):
            tables.append(re.split(r"\]|\n\S", text.partition("console_scripts")[2])[0].replace("[", "\n"))
        sources = project.sources(tree.paths)
        files = {project.module_name(path, tree.paths): path for path in sources}
        found: dict[str, tuple[str, Sequence[str]]] = {
            name: (target.partition(":")[0], [project.PYTHON, project.TASKS, "ask_for_help", name, target])
            for name, target in re.findall(_SCRIPT, "\n".join(tables))
        }
        for module in files:
            package = module.removesuffix(".__main__")
            if package != module and not any(target.split(".")[0] == package for target, _ in found.values()):
                found[f"python -m {package}"] = (module, [project.PYTHON, "-m", package, "--help"])
        return {name: argv for name, (module, argv) in found.items() if _parses_arguments(tree, module, files)}

    def package(self, tree: Tree, command: str) -> tuple[process.ProcessResult, list[Path]]:
        """A project may install a uv of its own, which cannot read the cache that the outer one filled at setup."""
        if command.startswith("uv "):
            outer = tree.env["PATH"].removeprefix(f"{tree.root / '.venv' / 'bin'}{os.pathsep}")
            tree = replace(tree, env={**tree.env, "PATH": outer})
        return super().package(tree, command)

    def unusable(self, tree: Tree, artifacts: Sequence[Path]) -> str:
        """Unpack the wheel, which is all that installing it does, and import it with the tree out of reach."""
        import zipfile

        for wheel in (path for path in artifacts if path.suffix == ".whl"):
            folder = tree.scratch / wheel.name
            try:
                with zipfile.ZipFile(wheel) as archive:
                    archive.extractall(folder)
                    shipped = {project.module_name(name, ()) for name in archive.namelist() if name.endswith(".py")}
                own = {project.module_name(path, tree.paths) for path in project.sources(tree.paths)} - {""}
                tops = {name.split(".")[0] for name in shipped & own}
                left_out = sorted(name for name in own - shipped if name.split(".")[0] in tops or not tops)
                if left_out:
                    return f"{wheel.name} lacks {', '.join(left_out[:5])}"
                project.task(tree, "load", {"folder": str(folder), "names": sorted(tops)}, env={"PYTHONPATH": ""})
            except (zipfile.BadZipFile, Unreadable) as error:
                return f"{wheel.name} does not import: {error}"
        return ""

    def public_api(self, path: str, text: str) -> dict[str, str]:
        if re.search(r"(^|/)_(?!_init__\.py)", path) or not project.is_product(path):
            return {}
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                found = dict(_definitions(ast.parse(text).body, ""))
        except (SyntaxError, ValueError, RecursionError):
            return {}
        listed = re.findall(r"\w+", " ".join(re.findall(r"(?m)^__all__[^=\n]*=\s*[\[(]([^\])]*)", text)))
        return {name: doc for name, doc in found.items() if not listed or name.partition(".")[0] in listed}


def _is_import_root(folder: Path) -> bool:
    return not (folder / "__init__.py").exists() and any(
        any(folder.glob(pattern)) for pattern in ("*.py", "*/*.py", "*/*/*.py")
    )


def _read_events(log: Path, root: Path) -> tuple[TestRun, str]:
    """What the probe saw, and the Python that it ran in."""
    tests: dict[str, str] = {}
    unloaded: dict[str, str] = {}
    messages: dict[str, str] = {}
    python, unfinished = project.PYTHON, 0
    with log.open(encoding="utf-8", errors="replace") as lines:
        for kind, name, message, prefix in (json.loads(line) for line in lines if line.endswith("]\n")):
            test = name.replace(f"{root}{os.sep}", "")
            if kind == "begin":
                python, unfinished = name, unfinished + 1
            elif kind == "end":
                unfinished -= 1
            elif kind == "leak":
                why = f"the tests imported {message}, which is in the checkout and not in the judged tree"
                return TestRun({}, {name: "\0"}, {name: why}, source="probe"), python
            elif kind == "unloaded":
                unloaded[test], messages[test] = prefix, message
            elif test not in tests or _WORST_LAST.index(kind) > _WORST_LAST.index(tests[test]):
                tests[test], messages[test] = kind, message
    return TestRun(tests, unloaded, messages, complete=unfinished == 0, source="probe"), python


def _with_coverage(run: TestRun, tree: Tree, python: str, probe: Path) -> TestRun:
    request = {"settings": str(probe / "coveragerc"), "files": project.sources(tree.paths)}
    try:
        return replace(run, coverage=Coverage(*project.task(tree, "coverage", request, python)))
    except Unreadable as error:
        fix = f"; install it with `{python} -m pip install coverage`" if "named 'coverage'" in str(error) else ""
        return replace(run, messages={**run.messages, "coverage": f"{error}{fix}"})


def _parses_arguments(tree: Tree, module: str, files: Mapping[str, str]) -> bool:
    """In the module itself, or in a neighbour that it imports from."""
    text = tree.read(files[module]) if module in files else ""
    imported = set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\s*(?:from|import) .*", text))))
    near = (tree.read(path) for name, path in files.items() if name.rpartition(".")[2] in imported)
    return any(re.search(_PARSES_ARGUMENTS, source) for source in (text, *near))


def _definitions(body: Sequence[ast.stmt], owner: str) -> Iterator[tuple[str, str]]:
    documented: dict[str, str] = {}
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)) and not node.name.startswith("_"):
            # A property's setter and an overload repeat a name, and rarely its docstring.
            documented[node.name] = documented.get(node.name) or ast.get_docstring(node) or ""
            yield owner + node.name, documented[node.name]
            if isinstance(node, ast.ClassDef):
                yield from _definitions(node.body, f"{owner}{node.name}.")


STACK = Python()
