"""The holdout. Nothing that it prints leaves this module: callers learn pass or fail."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autoresearch.errors import TimedOut, Unreadable
from autoresearch.gate import compare
from autoresearch.gate.bench import Bench
from autoresearch.gate.metrics import metric
from autoresearch.lab.worktree import WorkTree
from autoresearch.records import Json, Reading
from autoresearch.rules import verdict
from autoresearch.system import process
from autoresearch.system.process import ProcessResult


def _run(bench: Bench, trees: Sequence[WorkTree], seed: int) -> dict[WorkTree, ProcessResult]:
    judge, argv = bench.judge, process.shell(bench.config.holdout_cmd)
    env = {"PYTHONDONTWRITEBYTECODE": "1"}  # the holdout's folder is the user's
    rans = judge.run([judge.job(tree, argv, seed, env, holdout=True) for tree in trees])
    if any(ran.timed_out for ran in rans):
        raise TimedOut(f"the holdout was still running after {bench.config.experiment_timeout_s:g} s")
    return dict(zip(trees, rans))


def _read(bench: Bench, ran: ProcessResult, tree: WorkTree, like: Reading | None = None) -> Reading | None:
    config = bench.config
    try:
        return metric.read(ran, config.metric_name, config.holdout_cmd, tree.path, like.shape if like else None)
    except Unreadable:
        return None


def _alone(bench: Bench, seed: int) -> tuple[bool, float | None]:
    """Whether the candidate passes, and the metric if one is printed."""
    ran = _run(bench, [bench.candidate], seed)[bench.candidate]
    reading = _read(bench, ran, bench.candidate)
    return ran.ok, reading.value if reading else None


def profile(bench: Bench) -> Json:
    """At the baseline: whether it passes, prints the metric, and prints the same each time."""
    passed, first = _alone(bench, 0)
    noisy = first is not None and any(_alone(bench, seed)[1] != first for seed in (1, 2))
    return {"passed": passed, "metric": first is not None, "noisy": noisy}


def passes(bench: Bench, incumbent: str) -> bool:
    """After the gate has run on the candidate. A metric vetoes by a regression that noise does not explain."""
    assert bench.baseline is not None
    goal, known = bench.baseline.goal, bench.baseline.holdout
    if not known["metric"]:
        passed, value = _alone(bench, 0)
        if not passed or value is None:
            return passed
    noisy, failed = known["noisy"] or (goal.noisy and not known["metric"]), False

    def pairs() -> Iterator[tuple[float, float]]:
        """(candidate, incumbent): the test then asks whether going back would be a gain."""
        nonlocal failed
        for seed, trees in bench.rounds(incumbent):
            rans = _run(bench, trees, seed if noisy else 0)
            old = _read(bench, rans[bench.incumbent], bench.incumbent)
            new = _read(bench, rans[bench.candidate], bench.candidate, old)
            failed = failed or new is None
            yield (new.value, old.value) if new and old else (0.0, 0.0)

    if noisy:
        decision = compare.sequential(pairs(), replace(goal, noisy=True, noise=0.0), compare.cap(bench), 0.0)
        return decision.verdict != "better" and not failed
    new, old = next(pairs())
    return not verdict.clears(goal.gain(new, old), 0.0, old) and not failed
