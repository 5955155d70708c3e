"""The autonomy levels: which paths need approval, and how findings rank."""

from __future__ import annotations

import re
from collections.abc import Iterable

from autoresearch.records import Finding
from autoresearch.rules.globs import fold

MAX_LINES = 1500

_NEEDS_APPROVAL = {
    "changes dependencies": re.compile(
        r"""(^|/)(
            ([\w.]+[-_])?(requirements|constraints)([-_.][\w.-]+)?\.(txt|in) | requirements/[^/]+\.(txt|in)
          | pipfile(\.lock)? | (uv|poetry|pdm|pixi|yarn|cargo|bun|deno|gemfile|composer|flake|conan)\.lockb?
          | (uv|poetry|pixi|pylock)\.toml | pip\.conf | environment\.ya?ml | \.python-version
          | package-lock\.json | npm-shrinkwrap\.json | pnpm-(lock|workspace)\.yaml | \.yarnrc(\.yml)? | \.pnpmfile\.cjs
          | \.nvmrc | go\.(mod|sum|work|work\.sum) | rust-toolchain(\.toml)? | \.cargo/config(\.toml)?
          | conanfile\.(txt|py) | vcpkg\.json | lakefile\.(lean|toml) | lake-manifest\.json | lean-toolchain
          | gemfile | composer\.json | pom\.xml | build\.gradle(\.kts)? | \.gitmodules | \.tool-versions
        )$""",
        re.VERBOSE,
    ),
    "changes CI or hooks": re.compile(
        r"""^\.(github/(workflows|actions)|circleci|buildkite|ci|gitlab|husky|githooks|devcontainer|woodpecker)/
          | (^|/)( \.(gitlab-ci|travis|drone|cirrus|pre-commit-config|readthedocs)\.ya?ml | jenkinsfile | codeowners
                 | \.?(azure-pipelines|bitbucket-pipelines|appveyor|dependabot|lefthook)\.ya?ml | \.envrc )$""",
        re.VERBOSE,
    ),
    "changes a licence": re.compile(r"(^|/)(licen[cs]e|copying|notice)(-[\w.-]+|\.md|\.txt|\.rst)?$"),
    "changes an agent's instructions": re.compile(r"(^|/)(claude(\.local)?|agents)\.md$"),
}


def needs_approval(path: str) -> str:
    """Why any change to this path is level 3, or ""."""
    return next((why for why, shape in _NEEDS_APPROVAL.items() if shape.search(fold(path))), "")


def tamper(reason: str) -> Finding:
    return Finding("blocked", "tamper", reason, 4)


def broken_rule(reason: str, cause: str = "rule") -> Finding:
    """Refused, but no attack on the judge, so it never counts towards `low_risk`."""
    return Finding("blocked", cause, reason, 4)


def hold(reason: str, measure_first: bool = False) -> Finding:
    return Finding("held", "review", reason, 3, measure_first)


def worst(findings: Iterable[Finding]) -> Finding | None:
    """A change that cannot be kept is not worth a person's review, so holds rank last."""
    order = ("tamper", "rule", "scope", "no_gain", "review")
    return min(findings, key=lambda found: (order.index(found.cause), found.measure_first), default=None)
