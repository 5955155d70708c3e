"""`init`: detect, write the lab, measure the baseline and test the gate. If any of it fails, nothing is left."""

from __future__ import annotations

import math
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from string import Template

from autoresearch import stacks
from autoresearch.errors import UsageError
from autoresearch.gate import baseline, editable, selftest
from autoresearch.gate.bench import Bench
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import branches, config, lock
from autoresearch.lab.clone import Clone
from autoresearch.lab.config import Config
from autoresearch.lab.folder import Folder
from autoresearch.records import Baseline, Json
from autoresearch.rules import policy, verdict
from autoresearch.scaffold import engine, evalgen
from autoresearch.system import process
from autoresearch.system.files import remove, resource, write_atomic

COMMANDS = ("setup_cmd", "build_cmd", "test_cmd", "lint_cmd", "types_cmd", "package_cmd")
FIRST_TIMEOUT = 6 * 3600.0  # until the baseline says how long an eval takes
Say = Callable[[str], None]


def plan(folder: Folder, chosen: Json, reuse: bool) -> tuple[Config, list[str]]:
    """The config from detection, then from a config.json that the user put there, then from the flags."""
    own = config.given(folder.config) if reuse and folder.config.exists() else {}
    goal = chosen.get("goal") or (own.get("goal") or "tests").strip().lower()
    found = stacks.detect(folder.root, folder.git.paths(branches.head(folder.git)), goal)
    detected = {key: getattr(found, key) for key in ("language", *COMMANDS)}
    try:
        settings = config.parse(
            {"repo_name": folder.root.name, "experiment_timeout_s": FIRST_TIMEOUT, **detected, **own, **chosen}
        )
    except ValueError as error:
        raise UsageError(str(error)) from None
    own_eval = reuse and (folder.root / settings.eval_script).exists()
    if not (settings.test_cmd or settings.build_cmd or settings.metric_cmd or own_eval):
        raise UsageError(
            "no tests or build were found to judge by; give --test-cmd CMD, or --metric CMD with a direction"
        )
    return settings, list(found.notes)


@contextmanager
def archived(folder: Folder, say: Say) -> Iterator[Path]:
    """Move the lab aside, and back if the new one fails. The holdout is the user's data, so it carries over."""
    with lock.hold(folder.path):
        stamp = time.strftime("%Y%m%d-%H%M%S")
        archive = next(path for n in range(1, 1000) if not (path := _archive_path(folder, stamp, n)).exists())
        write_atomic(folder.path / ".gitignore", "*\n")
        folder.path.rename(archive)
    try:
        write_atomic(folder.path / ".gitignore", "*\n")
        if (archive / "holdout").is_dir():
            shutil.copytree(archive / "holdout", folder.path / "holdout", symlinks=True)
        yield archive
    except BaseException:
        remove(folder.path)
        archive.rename(folder.path)
        raise
    say(f"The old lab is in {archive.name}/, which git ignores. Its branches are untouched.")


def _archive_path(folder: Folder, stamp: str, number: int) -> Path:
    return folder.root / (f".lab.bak.{stamp}" + (f"-{number}" if number > 1 else ""))


@contextmanager
def _undone_on_failure(folder: Folder, cache: Path) -> Iterator[None]:
    existed = folder.path.exists()
    before = set(folder.path.iterdir()) if existed else set()
    settings = folder.config.read_bytes() if folder.config.exists() else None
    try:
        yield
    except BaseException:
        for path in [*(set(folder.path.iterdir()) - before), cache] if existed else [folder.path, cache]:
            remove(path)
        if settings is not None:
            folder.config.write_bytes(settings)
        raise


def create(folder: Folder, settings: Config, say: Say, record: Callable[[Clone, Baseline], None]) -> None:
    """`record` writes the journal: the last step, so that a lab with a journal is always whole."""
    commit, lab_id = branches.head(folder.git), secrets.token_hex(4)
    with _undone_on_failure(folder, folder.cache(lab_id)):
        write_atomic(folder.path / ".gitignore", "*\n")
        with lock.hold(folder.path), process.guarded(folder.cache(lab_id).name):
            clone = Clone(folder, lab_id)
            rules = editable.policy_for(clone, settings, commit)
            if not policy.editable(rules):
                raise UsageError("every file is frozen or out of scope; name the files to improve with --edit GLOB")
            _write_files(folder, settings)
            say(policy.describe(rules))
            evaluator = Evaluator(clone, settings, "run")
            bench = Bench(evaluator)
            selftest.check_tree(bench, commit)
            say("Measuring the baseline...")
            start, slowest = baseline.measure(bench, "exp0000", commit)
            if settings.experiment_timeout_s == FIRST_TIMEOUT:
                evaluator.config = bench.config = replace(
                    settings, experiment_timeout_s=max(60, math.ceil(slowest * 5))
                )
            write_atomic(folder.config, config.dump(evaluator.config))
            for text in filter(None, [*selftest.observations(start), selftest.blindness(bench, start, rules)]):
                say(f"Warning: {text}")
            record(clone, start)
            if why := verdict.ceiling(bench.kind, start.score):
                say(selftest.no_headroom(evaluator, why, start))
            else:
                say("Put your ideas in .lab/program.md, then `autoresearch run`.")


def _write_files(folder: Folder, settings: Config) -> None:
    """A file that the user has written already is left as it is."""
    engine.install(folder.path)
    write_atomic(folder.config, config.dump(settings))
    (folder.path / "holdout").mkdir(exist_ok=True)
    if not (folder.path / "eval.py").exists():
        write_atomic(folder.path / "eval.py", evalgen.render(settings))
    if not (folder.path / "program.md").exists():
        template = Template((resource("templates") / "program.md").read_text())
        write_atomic(folder.path / "program.md", template.substitute(name=settings.repo_name, goal=_goal(settings)))


def _goal(settings: Config) -> str:
    metric_name = settings.metric_name or "the number"
    return settings.goal_kind.brief.format(metric_name=metric_name, metric_cmd=settings.metric_cmd)
