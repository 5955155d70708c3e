"""JavaScript and TypeScript: the project's own scripts, with a probe in whichever runner they start."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from autoresearch.errors import UsageError
from autoresearch.records import Json
from autoresearch.stacks import javascript_plan, sources
from autoresearch.stacks.base import Coverage, Plan, Stack, TestRun, Tree
from autoresearch.stacks.javascript_plan import MANAGERS, expanded, manifest, table
from autoresearch.stacks.reports import coverage as reports
from autoresearch.stacks.reports import probe
from autoresearch.system.process import ProcessResult

PROBE = Path(__file__).with_name("javascript_probe.cjs")
EXPORT = re.compile(
    r"export\s+(?:default\s+)?(?:declare\s+)?(?:abstract\s+)?(?:async\s+)?"
    r"(?:function[\s*]+|(?:class|const|let|var|interface|type|enum)\s+)([\w$]+)|(?:module\.)?exports\.([\w$]+)\s*="
)
QUIET = {"npm_config_update_notifier": "false", "npm_config_audit": "false", "npm_config_fund": "false", "HUSKY": "0"}
LOAD = "import(process.argv[1]).then(() => process.exit(0), (error) => { console.log(`${error}`); process.exit(1) })"


class JavaScript(Stack):
    language = "javascript"
    markers = ("package.json",)
    suffixes = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
    runners = r"\b(?:npm|npx|pnpm|yarn|node|jest|vitest|mocha|ava|uvu)\b"
    caches = ("node_modules", ".yarn/cache/", ".yarn/unplugged/", ".yarn/install-state.gz", ".pnp.*")
    lockfiles = ("package.json", *(name for manager in MANAGERS.values() for name in manager.lockfiles))
    suppressions = r"eslint-disable|/\*\s*eslint\s|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|[cv]8) ignore"
    goals = ("coverage", "speed")

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        return javascript_plan.plan(root, paths, goal)

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        return {**QUIET, **sources.redirected(["NODE_PATH"], tree, checkout, env)}

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        home = checkout.resolve()
        for folder in sources.near_root(tree, ["node_modules"]):
            for link in (*(tree / folder).glob("[!.@]*"), *(tree / folder).glob("@*/*")):
                target = link.resolve()
                if target.is_relative_to(home) and "node_modules" not in target.relative_to(home).parts:
                    return (
                        f"{link.relative_to(tree)} leads to {target}, so your checkout's code would be tested; "
                        "let the setup command install node_modules, and name the package by a relative path"
                    )
        return ""

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[ProcessResult, TestRun | None]:
        folder = Path(tempfile.mkdtemp(dir=tree.scratch))
        ran = tree.run(command, _probing(tree, command, folder, coverage))
        run = probe.read(folder, tree.root.resolve(), ran.tail(1000))
        return ran, replace(run, coverage=_coverage(tree, folder)) if run and coverage else run

    def entry_points(self, tree: Tree) -> dict[str, Sequence[str]]:
        package = _manifest(tree)
        single = package.get("bin")
        programs = {str(package.get("name")): single} if isinstance(single, str) else table(package, "bin")
        return {name: ("node", f"./{path}", "--help") for name, path in programs.items()}

    def package(self, tree: Tree, command: str) -> tuple[ProcessResult, list[Path]]:
        folder = Path(tempfile.mkdtemp(dir=tree.scratch))
        ran = tree.run(command, {"npm_config_pack_destination": str(folder), "npm_config_cache": str(folder / "cache")})
        return ran, sorted(folder.glob("*.tgz"))

    def unusable(self, tree: Tree, artifacts: Sequence[Path]) -> str:
        """Unpack the tarball as a dependency, lend it the tree's own dependencies, and import it."""
        package, consumer = _manifest(tree), Path(tempfile.mkdtemp(dir=tree.scratch))
        if not artifacts or not ("main" in package or "exports" in package or "index.js" in tree.paths):
            return ""
        name = str(package.get("name"))
        home = consumer / "node_modules" / name
        home.mkdir(parents=True)
        ran = tree.run(["tar", "-xzf", str(artifacts[0]), "-C", str(home), "--strip-components=1"])
        if ran.ok:
            if not (home / "node_modules").exists():
                (home / "node_modules").symlink_to(tree.root / "node_modules")
            ran = replace(tree, root=consumer).run(["node", "-e", LOAD, name])
        return "" if ran.ok else f"the packed {name} cannot be imported: {ran.tail(1000)}"

    def public_api(self, path: str, text: str) -> dict[str, str]:
        return sources.doc_comments(text, EXPORT, ("/*", "//"))


def _manifest(tree: Tree) -> Json:
    """A change that breaks package.json fails the project's own commands; it need not crash the gate too."""
    try:
        return manifest(tree.root)
    except UsageError:
        return {}


def _probing(tree: Tree, command: str, folder: Path, coverage: bool) -> dict[str, str]:
    """The variables that load the probe. CI keeps runners from watching and from writing snapshots."""
    quoted = json.dumps(str(PROBE), ensure_ascii=False)
    options = f"--require {quoted}"
    members = (json.dumps(tree.read(path)) for path in tree.paths if path.endswith("/package.json"))
    script = expanded(table(_manifest(tree), "scripts"), command)
    if re.search(r"\s--test\b", " ".join([script, *members])):
        # Node wants as many destinations as reporters, once there are two.
        unplaced = "--test-reporter" in script and "--test-reporter-destination" not in script
        options += f" --test-reporter={PROBE.as_uri()}" + " --test-reporter-destination=stdout" * (1 + unplaced)
    env = {
        "CI": "true",
        "AUTORESEARCH_JS_REPORTS": str(folder),
        "NODE_OPTIONS": f"{tree.env.get('NODE_OPTIONS', '')} {options}",
    }
    if "NODE_OPTIONS" in script and (node := shutil.which("node", path=tree.env.get("PATH"))):
        # The script replaces the variable, so a `node` of our own puts the probe back.
        restore = f'case "$NODE_OPTIONS" in *{PROBE.name}*) ;; *) NODE_OPTIONS="$NODE_OPTIONS "{shlex.quote(options)}'
        (folder / "node").write_text(
            f'#!/bin/sh\n{restore};; esac\nexport NODE_OPTIONS\nexec {shlex.quote(node)} "$@"\n'
        )
        (folder / "node").chmod(0o755)
        env["PATH"] = f"{folder}{os.pathsep}{tree.env['PATH']}"
    if coverage:
        env["AUTORESEARCH_JS_COVERAGE"] = "1"
        if not re.search(r"\b(?:jest|vitest|nyc)\b", script):
            env["NODE_V8_COVERAGE"] = str(folder / "v8")
    return env


def _coverage(tree: Tree, folder: Path) -> Coverage | None:
    counted = partial(sources.is_own_code, tree, frozenset(tree.paths))
    if files := sorted(folder.glob("*.cov/lcov.info")):
        lines = (line for file in files for line in file.read_text("utf-8", "replace").splitlines())
        return reports.lcov(lines, counted)
    return reports.v8(_loaded_scripts(folder / "v8", counted))


def _loaded_scripts(folder: Path, counted: reports.Counted) -> Iterator[tuple[str, str, list[Json]]]:
    """Only plain JavaScript: V8's offsets are into the compiled text."""
    for file in folder.glob("*.json"):
        try:
            scripts = json.loads(file.read_bytes())["result"]
        except json.JSONDecodeError:
            continue  # its process was killed while writing
        for script in scripts:
            path = unquote(script["url"]).removeprefix("file://")
            if path.startswith("/") and path.endswith((".js", ".mjs", ".cjs")) and counted(path):
                yield path, Path(path).read_bytes().decode(errors="replace"), script["functions"]


STACK = JavaScript()
