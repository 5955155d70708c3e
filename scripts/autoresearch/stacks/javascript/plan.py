"""Choose a JavaScript or TypeScript project's commands, from its package.json."""

from __future__ import annotations

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from autoresearch.stacks.base import Plan, read
from autoresearch.stacks.javascript import manifest
from autoresearch.stacks.javascript.manifest import MANAGERS, NPM, PNPM, YARN, Manager, Manifest

_RUNNER_COMMANDS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava", "uvu": "uvu"}
_TYPE_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "lint:types")
_REWRITES_FILES = re.compile(r"--(?:fix|write)\b")

# For example "test/parse.js", "parse.test.mjs" or "test.cjs".
_TEST_FILE = re.compile(r"(?: ^ | [/._-] ) test (?: [/._-] .* )? \.[cm]?js $", re.VERBOSE)


@dataclass(frozen=True)
class _Project:
    root: Path
    paths: Sequence[str]
    package: Manifest
    manager: Manager

    @property
    def is_typescript(self) -> bool:
        return "tsconfig.json" in self.paths and "typescript" in self.package.dependencies

    @property
    def uses_modern_yarn(self) -> bool:
        return self.manager is YARN and ".yarnrc.yml" in self.paths

    def script(self, name: str) -> str:
        """Return the command that runs a script, or "" if the project has none of that name."""
        return f"{self.manager.name} run {name}" if name in self.package.scripts else ""


def choose_commands(root: Path, paths: Sequence[str], goal: str) -> Plan:
    package = manifest.load(root)
    project = _Project(root, paths, package, _manager(package, paths))
    return Plan(
        language="typescript" if project.is_typescript else "javascript",
        setup_cmd=_setup_command(project),
        build_cmd=project.script("build"),
        test_cmd=_test_command(project),
        lint_cmd=_lint_command(project),
        types_cmd=_types_command(project),
        package_cmd=_package_command(package, goal),
        notes=_notes(project, goal),
    )


def _manager(package: Manifest, paths: Sequence[str]) -> Manager:
    for manager in MANAGERS:
        if manager.name == package.manager_name:
            return manager
    for manager in MANAGERS:
        if _has_lockfile(manager, paths):
            return manager
    return PNPM if "pnpm-workspace.yaml" in paths else NPM


def _has_lockfile(manager: Manager, paths: Sequence[str]) -> bool:
    return any(name in paths for name in manager.lockfiles)


def _setup_command(project: _Project) -> str:
    package = project.package
    if not (package.dependencies or package.has_workspaces or "pnpm-workspace.yaml" in project.paths):
        return ""
    if project.uses_modern_yarn:
        return "yarn install --immutable"
    if _has_lockfile(project.manager, project.paths):
        return project.manager.install_locked
    return project.manager.install_unlocked


def _test_command(project: _Project) -> str:
    package = project.package
    script = package.scripts.get("test", "")
    if script and "no test specified" not in script:
        # Yarn 1 puts its own `node` first on PATH, so the probe could not outlast a script's NODE_OPTIONS.
        uses_yarn_1 = project.manager is YARN and not project.uses_modern_yarn
        if uses_yarn_1 and "NODE_OPTIONS" in package.with_scripts("yarn test"):
            return "npm test"
        return f"{project.manager.name} test"
    if project.manager is PNPM and "pnpm-workspace.yaml" in project.paths:
        return "pnpm --recursive --no-bail --workspace-concurrency=1 run test"
    if package.has_workspaces:
        return "npm test --workspaces --if-present"
    for runner, command in _RUNNER_COMMANDS.items():
        if runner in package.dependencies:
            return f"{project.manager.execute} {command}"
    test_files = filter(_TEST_FILE.search, project.paths)
    return "node --test" if any("node:test" in read(project.root, path) for path in test_files) else ""


def _lint_command(project: _Project) -> str:
    """A script that rewrites files would judge code that nobody committed."""
    package = project.package
    if "lint" in package.scripts and not _REWRITES_FILES.search(package.with_scripts("npm run lint")):
        return project.script("lint")
    is_configured = any(path.startswith(("eslint.config.", ".eslintrc")) for path in project.paths)
    if is_configured and "eslint" in package.dependencies:
        return f"{project.manager.execute} eslint ."
    return ""


def _types_command(project: _Project) -> str:
    for name in _TYPE_SCRIPTS:
        if command := project.script(name):
            return command
    return f"{project.manager.execute} tsc --noEmit" if project.is_typescript else ""


def _package_command(package: Manifest, goal: str) -> str:
    if not package.name or not package.version or (package.private and goal != "size"):
        return ""
    return "npm pack --ignore-scripts" if "build" in package.scripts else "npm pack"


def _notes(project: _Project, goal: str) -> list[str]:
    notes = []
    if not shutil.which(project.manager.name):
        notes.append(f"This project uses {project.manager.name}, which is not on PATH; install it.")
    dependencies = project.package.dependencies
    has_provider = any(name.startswith("@vitest/coverage-") for name in dependencies)
    if goal == "coverage" and "vitest" in dependencies and not has_provider:
        notes.append("vitest measures coverage only with @vitest/coverage-v8; add it to devDependencies and commit.")
    return notes
