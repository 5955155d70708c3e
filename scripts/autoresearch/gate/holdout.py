"""The holdout. Nothing that it prints leaves this module: callers learn pass or fail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from autoresearch.errors import TimedOut, Unreadable
from autoresearch.gate.bench import Bench
from autoresearch.gate.metrics import metric
from autoresearch.lab.worktree import WorkTree
from autoresearch.records import HoldoutProfile, Reading
from autoresearch.rules import noise, verdict
from autoresearch.system import process
from autoresearch.system.process import ProcessResult


@dataclass(frozen=True)
class _Outcome:
    passed: bool
    value: float | None  # the goal's metric, if the holdout prints it


def profile(bench: Bench) -> HoldoutProfile:
    """Run it on the baseline, to learn what later runs can be asked."""
    first = _run_on_candidate(bench, seed=0)
    has_metric = first.value is not None
    noisy = has_metric and any(_run_on_candidate(bench, seed).value != first.value for seed in (1, 2))
    return HoldoutProfile(passed=first.passed, metric=has_metric, noisy=noisy)


def passes(bench: Bench, incumbent: str) -> bool:
    """After the gate has run on the candidate. A metric vetoes by a regression that noise does not explain."""
    goal = bench.start.goal
    known = bench.start.holdout
    if not known.metric:
        outcome = _run_on_candidate(bench, seed=0)
        if not outcome.passed or outcome.value is None:
            return outcome.passed
    noisy = known.noisy or (goal.noisy and not known.metric)
    candidate_failed = False

    def reversed_pairs() -> Iterator[tuple[float, float]]:
        """(candidate, incumbent): the test then asks whether going back would be a gain."""
        nonlocal candidate_failed
        for seed, trees in bench.rounds(incumbent):
            results = _run(bench, trees, seed if noisy else 0)
            old = _read(bench, results[bench.incumbent], bench.incumbent)
            new = _read(bench, results[bench.candidate], bench.candidate, like=old)
            candidate_failed = candidate_failed or new is None
            yield (new.value, old.value) if new and old else (0.0, 0.0)

    if noisy:
        noisy_goal = replace(goal, noisy=True, noise=0.0)
        going_back = noise.decide_when_known(reversed_pairs(), noisy_goal, bench.pair_cap, min_gain=0.0)
        regressed = going_back.verdict == "better"
    else:
        new_value, old_value = next(reversed_pairs())
        regressed = verdict.clears(goal.gain(new_value, old_value), 0.0, old_value)
    return not regressed and not candidate_failed


def _run(bench: Bench, trees: Sequence[WorkTree], seed: int) -> dict[WorkTree, ProcessResult]:
    argv = process.shell(bench.config.holdout_cmd)
    env = {"PYTHONDONTWRITEBYTECODE": "1"}  # the holdout's folder is the user's
    results = bench.evaluator.run([bench.evaluator.job(tree, argv, seed, env, holdout=True) for tree in trees])
    if any(finished.timed_out for finished in results):
        raise TimedOut(f"the holdout was still running after {bench.config.experiment_timeout_s:g} s")
    return dict(zip(trees, results))


def _read(bench: Bench, finished: ProcessResult, tree: WorkTree, like: Reading | None = None) -> Reading | None:
    config = bench.config
    try:
        project = tree.path / config.project_dir
        return metric.read(finished, config.metric_name, config.holdout_cmd, project, like.shape if like else None)
    except Unreadable:
        return None


def _run_on_candidate(bench: Bench, seed: int) -> _Outcome:
    finished = _run(bench, [bench.candidate], seed)[bench.candidate]
    reading = _read(bench, finished, bench.candidate)
    return _Outcome(finished.ok, reading.value if reading else None)
