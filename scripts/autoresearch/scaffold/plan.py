"""The config of a new lab: what is detected, then what the user has put in `config.json`, then `init`'s flags."""

from __future__ import annotations

from dataclasses import dataclass

from autoresearch import stacks
from autoresearch.errors import UsageError
from autoresearch.lab import branches, config, sparse
from autoresearch.lab.config import Config
from autoresearch.lab.folder import Folder
from autoresearch.records import Json

DETECTED_COMMANDS = ("setup_cmd", "build_cmd", "test_cmd", "lint_cmd", "types_cmd", "package_cmd")
FIRST_TIMEOUT = 6 * 3600.0  # until the baseline says how long an eval takes


@dataclass(frozen=True)
class LabPlan:
    config: Config
    notes: list[str]  # what detection wants the user to know


def plan_lab(folder: Folder, flags: Json, *, reuse: bool) -> LabPlan:
    """`flags` are config keys. With `reuse`, a config and an eval that are in `.lab/` already count."""
    written = config.given(folder.config) if reuse and folder.config.exists() else {}
    goal = flags.get("goal") or (written.get("goal") or "tests").strip().lower()
    paths = sparse.paths(folder, branches.head(folder.git))
    detected = stacks.detect(folder.root, paths, goal)
    defaults = {key: getattr(detected, key) for key in ("language", *DETECTED_COMMANDS)}
    defaults["repo_name"] = folder.root.name
    defaults["experiment_timeout_s"] = FIRST_TIMEOUT
    try:
        settings = config.parse({**defaults, **written, **flags})
    except ValueError as error:
        raise UsageError(str(error)) from None
    has_own_eval = reuse and (folder.root / settings.eval_script).exists()
    if not (settings.test_cmd or settings.build_cmd or settings.metric_cmd or has_own_eval):
        raise UsageError(
            "no tests or build were found to judge by; give --test-cmd CMD, or --metric CMD with a direction"
        )
    return LabPlan(settings, list(detected.notes))
