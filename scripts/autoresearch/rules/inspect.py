"""The rules on the real diff: what is refused or held before anything of it is run."""

from __future__ import annotations

from collections.abc import Sequence

from autoresearch.records import FileChange, Finding
from autoresearch.rules import levels
from autoresearch.rules.policy import Policy, is_test_path


def inspect(files: Sequence[FileChange], description: str, policy: Policy) -> Finding | None:
    """The worst finding, or None when the change may be measured and kept."""
    found = []
    for file in files:
        if policy.why_frozen(file.path) or (is_test_path(file.path) and file.path in policy.starting and file.removed):
            found.append(levels.tamper(f"{file.path} is frozen"))
        if not policy.in_scope(file.path):
            found.append(levels.broken_rule(f"{file.path} is out of scope", "scope"))
        if why := policy.why_held(file.path):
            found.append(levels.hold(f"{file.path} {why}"))
    return levels.worst(found)
