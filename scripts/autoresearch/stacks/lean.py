"""Lean 4, with lake. Each theorem is a test."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from autoresearch.stacks import sources
from autoresearch.stacks.base import Plan, Stack, TestRun, Tree, read
from autoresearch.stacks.reports import theorems
from autoresearch.system.process import ProcessResult

PROBE = Path(__file__).with_name("lean_probe.lean")
LAKEFILES = ("lakefile.toml", "lakefile.lean")
PUBLIC = re.compile(
    r"(?:@\[.*?\] )?(?:(?:public|protected|noncomputable|partial|unsafe) )*"
    r"(?:def|abbrev|structure|inductive|class|theorem|lemma) ([^\s:({\[]+)"
)
PROGRAM = re.compile(r'(?m)^\[\[lean_exe\]\]\s+name *= *"(.+?)"|\blean_exe +[«"]?([\w-]+)')
NO_COVERAGE = "Lean has no coverage tool; the default goal counts the theorems that are proved."


class Lean(Stack):
    language = "lean"
    markers = LAKEFILES
    suffixes = (".lean",)
    runners = r"\blake (?:build|test)\b"
    caches = ("/.lake/", "/lake-manifest.json")  # lake writes a manifest where none is committed
    lockfiles = ("lake-manifest.json", "lean-toolchain")
    suppressions = r"set_option\s+linter\.|@\[nolint"

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        lakefile = _lakefile(root)
        setup = "lake env true" if re.search(r"(?m)^(?:\[\[)?require\b", lakefile) else ""  # fetches what is pinned
        if re.search(r'"name": *"mathlib"', read(root, "lake-manifest.json")):
            setup = "lake exe cache get"
        programs = [name for name in _programs(lakefile) if not sources.names_a_test(name)]
        return Plan(
            language=self.language,
            setup_cmd=setup,
            build_cmd="lake build",
            test_cmd="lake test" if re.search("testDriver|test_driver", lakefile) else "lake build",
            lint_cmd="lake lint" if re.search("lintDriver|lint_driver", lakefile) else "",
            package_cmd=" ".join(["lake build", *programs]) if programs else "",
            notes=[NO_COVERAGE] * (goal == "coverage"),
        )

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        return sources.redirected(["LEAN_PATH"], tree, checkout, env)

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        return sources.linked_to_checkout(tree, checkout, LAKEFILES)

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[ProcessResult, TestRun | None]:
        ran, modules = tree.run(command), _modules(tree)
        if not modules:
            return ran, None if ran.ok else _unbuilt(ran)
        # A module that nothing imports any more keeps its old proofs in the cache until it is asked for by name.
        step = tree.run(["lake", "build", *(f"+{module}" for module in modules)])
        report = Path(tempfile.mkdtemp(dir=tree.scratch), "declarations")
        if step.ok:
            step = tree.run(["lake", "env", "lean", "--run", str(PROBE), str(report), *modules])
        if not step.ok:
            return step, _unbuilt(step)
        with report.open(encoding="utf-8") as lines:
            return ran, theorems.read(lines, lambda module: tree.read(modules[module]), tree.assumed)

    def package(self, tree: Tree, command: str) -> tuple[ProcessResult, list[Path]]:
        ran = tree.run(command)
        files = (tree.root / ".lake/build/bin" / name for name in _programs(_lakefile(tree.root)))
        return ran, [file for file in files if file.name in command.split() and file.is_file()]

    def public_api(self, path: str, text: str) -> dict[str, str]:
        return {} if path in LAKEFILES else sources.doc_comments(text, PUBLIC, ("/--",))


def _unbuilt(ran: ProcessResult) -> TestRun:
    return TestRun(unloaded={"lake build": ""}, messages={"lake build": ran.tail(1000)})


def _lakefile(root: Path) -> str:
    return "\n".join(read(root, name) for name in LAKEFILES)


def _programs(lakefile: str) -> list[str]:
    return [toml or lean for toml, lean in PROGRAM.findall(lakefile)]


def _modules(tree: Tree) -> dict[str, str]:
    """Each module that lake has built -> its committed source, which may be under a `srcDir`."""
    library = tree.root / ".lake/build/lib"
    if (library / "lean").is_dir():  # older versions of lake have no such level
        library /= "lean"
    by_ending = {path.split("/", depth)[-1]: path for depth in (2, 1, 0) for path in tree.paths}
    built = (file.relative_to(library).with_suffix("") for file in sorted(library.rglob("*.olean")))
    return {".".join(name.parts): by_ending[f"{name}.lean"] for name in built if f"{name}.lean" in by_ending}


STACK = Lean()
