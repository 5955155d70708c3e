"""The starting measurement: taken more than once, so that a stumble, a flaky test or noise is known for what it is."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from autoresearch.errors import LabError, TimedOut, Unreadable, UsageError
from autoresearch.gate import compare, holdout
from autoresearch.gate.bench import Bench
from autoresearch.gate.metrics import metric
from autoresearch.lab.clone import Clone
from autoresearch.lab.config import Config
from autoresearch.lab.state import Baseline
from autoresearch.records import Goal, Json, Reading, Score
from autoresearch.rules import noise, policy
from autoresearch.rules.paths import manifest
from autoresearch.rules.verdict import names

T = TypeVar("T")


def measure(bench: Bench, experiment: str, commit: str) -> tuple[Baseline, float]:
    """The baseline, and the seconds that the slowest command took."""
    bench.baseline, bench.reference = None, {}
    own = _self_scored(bench.judge.clone, bench.config, commit)
    bench.self_scored = bool(own)
    config, times = bench.config, [0.0]

    def timed(step: Callable[[], T]) -> T:
        value = _retried(step)
        times.append(bench.seconds)
        return value

    scores = _settle_gate(bench, lambda: timed(lambda: bench.gate(commit)))
    readings = [Reading(score.value, score.metrics) for score in scores]
    if bench.kind == "command":
        readings = [timed(bench.read)]
    while bench.kind in ("command", "speed") and len(readings) < _readings_for(times[-1]):
        if bench.kind == "command":
            readings.append(timed(lambda: bench.read(len(readings), readings[0].shape)))
        else:
            readings.append(Reading(timed(lambda: bench.gate(commit)).value))
    goal = _goal(bench, [reading.value for reading in readings])
    score = compare.typical(scores[-1], readings)
    _check_secondary(config, score)
    reference = {**bench.reference, "rewritten": bench.candidate.modified()}
    clone = bench.judge.clone
    if open_to_read := sorted(_executed(clone, commit, clone.git.paths(commit), config.holdout_cmd)):
        warning = f"the holdout runs {names(open_to_read)}, which the model can read; keep its data in .lab/holdout/"
        reference["warnings"] = [*reference.get("warnings", ()), warning]
    seconds, began = times[-1], time.monotonic()
    held_out = _retried(lambda: holdout.profile(bench)) if config.holdout_cmd else {}
    pins = bench.judge.pins.judge
    start = Baseline(experiment, commit, goal, score, pins, reference, own, held_out, seconds)
    return start, max(*times, time.monotonic() - began)


def _retried(step: Callable[[], T]) -> T:
    """A failure is never a score of 0: it is tried again, and then it is the user's to mend."""
    for _ in range(3):
        try:
            return step()
        except Unreadable as error:
            problem = error
            if isinstance(error, TimedOut):
                break
    raise LabError(f"the baseline cannot be measured: {str(problem).rstrip('.')}; mend that and try again")


def _readings_for(seconds: float) -> int:
    return 5 if seconds < 5 else 3 if seconds < 60 else 2


def _outcome(score: Score) -> object:
    return (score.composite, score.failing)


def _settle_gate(bench: Bench, run: Callable[[], Score]) -> list[Score]:
    """Sets the bench's reference, with the tests that flip set aside. Returns scores taken against it."""
    runs: list[tuple[Score, Json]] = []
    while len(runs) < (2 if len({repr(_outcome(score)) for score, _ in runs}) < 2 else 5):
        runs.append((run(), bench.facts))
    if len(runs) > 2 and all(_outcome(score) == _outcome(runs[1][0]) for score, _ in runs[1:]):
        del runs[0]  # only the cold first run was odd
    usual = Counter(frozenset(facts.get("tests", ())) for _, facts in runs).most_common(1)[0][0]
    tests = [facts.get("tests", {}) for _, facts in runs if len(facts.get("tests", ())) >= len(usual)]
    bench.reference = next(facts for _, facts in reversed(runs) if frozenset(facts.get("tests", ())) == usual)
    flaky = sorted(name for name in usual if len({outcomes.get(name) for outcomes in tests}) > 1)
    if not flaky:
        return [score for score, facts in runs if frozenset(facts.get("tests", ())) == usual]
    bench.reference = {**bench.reference, "flaky": flaky}
    return [run() for _ in range(3)]


def _goal(bench: Bench, values: list[float]) -> Goal:
    config = bench.config
    name = bench.kind
    if bench.kind == "command":
        assert bench.last is not None
        unnamed = "metric" if config.goal == "tests" else config.goal
        name = config.metric_name or metric.found_name(bench.last) or unnamed
    minimize = config.goal in ("lint", "types", "size", "speed")
    if config.direction and bench.kind == "command":
        minimize = config.direction == "minimize"
    spread = noise.spread(values)
    return Goal(name, minimize, noisy=len(set(values)) > 1 or config.goal == "speed", noise=spread)


def _check_secondary(config: Config, score: Score) -> None:
    for name in (item["name"] for item in config.secondary_metrics):
        if name not in score.metrics:
            known = names(sorted(score.metrics)) or "none"
            raise UsageError(f'secondary_metrics names "{name}", which nothing prints; the metrics are: {known}')


def _executed(clone: Clone, commit: str, paths: list[str], *commands: str) -> set[str]:
    """The committed files that these commands run."""

    def read(path: str) -> str:
        return clone.git("cat-file", "blob", f"{commit}:{path}")

    return {path for command in filter(None, commands) for path in policy.executed_files(command, paths, read)}


def _self_scored(clone: Clone, config: Config, commit: str) -> list[str]:
    rules = policy_for(clone, config, commit)
    printers = _executed(clone, commit, sorted(rules.starting), config.metric_cmd)
    return [path for path in policy.editable(rules) if path in printers and not manifest(path)] if printers else []


def policy_for(clone: Clone, config: Config, commit: str) -> policy.Policy:
    paths = clone.git.paths(commit)
    judging = (config.metric_cmd, config.holdout_cmd, config.test_cmd, config.lint_cmd, config.types_cmd)
    scripts = _executed(clone, commit, paths, *judging) | ({os.path.normpath(config.eval_script)} & set(paths))
    lists = {key: tuple(getattr(config, key)) for key in ("edit", "frozen", "hold_paths", "free_paths", "red_lines")}
    scope = {key: tuple(patterns) for key, patterns in config.scope.items()}
    return policy.Policy(frozenset(paths), scripts=tuple(sorted(scripts)), goal=config.goal, **lists, **scope)
