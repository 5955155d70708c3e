"""A JavaScript or TypeScript project's commands, from its package.json."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.records import Json
from autoresearch.stacks.base import Plan, read


@dataclass(frozen=True)
class Manager:
    lockfiles: tuple[str, ...]
    install_locked: str
    install_unlocked: str  # writes no lockfile, which would show up as a change
    execute: str


MANAGERS = {
    "pnpm": Manager(("pnpm-lock.yaml",), "pnpm install --frozen-lockfile", "pnpm install --no-lockfile", "pnpm exec"),
    "yarn": Manager(("yarn.lock",), "yarn install --frozen-lockfile", "yarn install --no-lockfile", "yarn run"),
    "npm": Manager(
        ("package-lock.json", "npm-shrinkwrap.json"),
        "npm ci --include=dev",
        "npm install --include=dev --no-package-lock",
        "npx --no --",
    ),
}
RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava", "uvu": "uvu"}
TYPE_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "lint:types")
REWRITES = re.compile(r"--(?:fix|write)\b")


def manifest(root: Path) -> Json:
    try:
        package = json.loads(read(root, "package.json") or "{}")
    except json.JSONDecodeError as error:
        raise UsageError(f"package.json is not valid JSON at line {error.lineno}: {error.msg}; mend it") from None
    if not isinstance(package, dict):
        raise UsageError("package.json does not hold a JSON object; mend it")
    return package


def table(package: Json, *keys: str) -> dict[str, str]:
    """The entries of the named objects, such as `scripts`."""
    found = (package[key] for key in keys if isinstance(package.get(key), dict))
    return {name: value for entries in found for name, value in entries.items() if isinstance(value, str)}


def expanded(scripts: dict[str, str], command: str) -> str:
    """A command, followed by the text of every script that it reaches."""
    text, left = command, dict(scripts)
    while reached := [name for name in left if _calls(text, name)]:
        text += "".join(f"\n{left.pop(name)}" for name in reached)
    return text


def _calls(text: str, script: str) -> bool:
    names = "|".join(map(re.escape, {script, re.sub("^(?:pre|post)", "", script)}))
    return bool(re.search(rf"\b(?:npm|pnpm|yarn|run-[sp]|npm-run-all) (?:[^&|;\n]* )?(?:{names})(?![\w:.-])", text))


def plan(root: Path, paths: Sequence[str], goal: str) -> Plan:
    package = manifest(root)
    scripts = table(package, "scripts")
    needs = table(package, "dependencies", "devDependencies", "optionalDependencies")
    name = _manager(package, paths)
    run, execute = f"{name} run", MANAGERS[name].execute
    test = _test(name, scripts, needs, root, paths)
    typed = "tsconfig.json" in paths and "typescript" in needs
    declared_types = next((f"{run} {script}" for script in TYPE_SCRIPTS if script in scripts), "")
    installs = needs or "workspaces" in package or "pnpm-workspace.yaml" in paths
    packs = package.get("name") and package.get("version") and (goal == "size" or not package.get("private"))
    notes = [] if shutil.which(name) else [f"This project uses {name}, which is not on PATH; install it."]
    if goal == "coverage" and "vitest" in needs and not any(need.startswith("@vitest/coverage-") for need in needs):
        notes.append("vitest measures coverage only with @vitest/coverage-v8; add it to devDependencies and commit.")
    return Plan(
        language="typescript" if typed else "javascript",
        setup_cmd=_setup(name, paths) if installs else "",
        build_cmd=f"{run} build" if "build" in scripts else "",
        test_cmd=test,
        lint_cmd=_lint(name, scripts, needs, paths),
        types_cmd=declared_types or (f"{execute} tsc --noEmit" if typed else ""),
        package_cmd=("npm pack --ignore-scripts" if "build" in scripts else "npm pack") if packs else "",
        notes=notes,
    )


def _manager(package: Json, paths: Sequence[str]) -> str:
    declared = str(package.get("packageManager", "")).partition("@")[0]
    locked = (name for name, manager in MANAGERS.items() if set(manager.lockfiles).intersection(paths))
    return declared if declared in MANAGERS else next(locked, "pnpm" if "pnpm-workspace.yaml" in paths else "npm")


def _setup(name: str, paths: Sequence[str]) -> str:
    manager = MANAGERS[name]
    if name == "yarn" and ".yarnrc.yml" in paths:
        return "yarn install --immutable"
    return manager.install_locked if set(manager.lockfiles).intersection(paths) else manager.install_unlocked


def _test(name: str, scripts: dict[str, str], needs: dict[str, str], root: Path, paths: Sequence[str]) -> str:
    if scripts.get("test") and "no test specified" not in scripts["test"]:
        # Yarn puts its own `node` first on PATH, so the probe could not outlast a script's NODE_OPTIONS.
        overrides = name == "yarn" and ".yarnrc.yml" not in paths and "NODE_OPTIONS" in expanded(scripts, "yarn test")
        return "npm test" if overrides else f"{name} test"
    if name == "pnpm" and "pnpm-workspace.yaml" in paths:
        return "pnpm --recursive --no-bail --workspace-concurrency=1 run test"
    if "workspaces" in manifest(root):
        return "npm test --workspaces --if-present"
    for runner, command in RUNNERS.items():
        if runner in needs:
            return f"{MANAGERS[name].execute} {command}"
    tests = (path for path in paths if re.search(r"(?:^|[/._-])test(?:[/._-].*)?\.[cm]?js$", path))
    return "node --test" if any("node:test" in read(root, path) for path in tests) else ""


def _lint(name: str, scripts: dict[str, str], needs: dict[str, str], paths: Sequence[str]) -> str:
    """A script that rewrites files would judge code that nobody committed."""
    if "lint" in scripts and not REWRITES.search(expanded(scripts, "npm run lint")):
        return f"{name} run lint"
    configured = any(path.startswith(("eslint.config.", ".eslintrc")) for path in paths)
    return f"{MANAGERS[name].execute} eslint ." if configured and "eslint" in needs else ""
