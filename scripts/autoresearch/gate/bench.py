"""One worker's judged trees, and the measurements taken in them."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autoresearch.errors import TimedOut, Unreadable
from autoresearch.gate import result
from autoresearch.gate.evaluator import Evaluator
from autoresearch.gate.metrics import metric
from autoresearch.lab.config import Config
from autoresearch.lab.state import Baseline
from autoresearch.lab.worktree import WorkTree
from autoresearch.records import Job, Json, Reading, Score
from autoresearch.rules.secrets import mask
from autoresearch.rules.verdict import names
from autoresearch.system import process
from autoresearch.system.files import remove, write_atomic
from autoresearch.system.process import ProcessResult

WALL_CLOCK = ["wall clock"]  # the shape of a speed reading from a command that prints no number


def kind_of(config: Config) -> str:
    """Where the scalar comes from: "command", "composite", or the name of a metric that the eval prints."""
    return "command" if config.metric_cmd else "composite" if config.goal == "tests" else config.goal


class Bench:
    """The candidate and the incumbent have a tree each. Their paths are equally long, as that can sway a timing."""

    def __init__(self, judge: Evaluator, slot: int = 0) -> None:
        self.judge, self.config, self.kind = judge, judge.config, kind_of(judge.config)
        self.candidate, self.incumbent = (WorkTree(judge.clone, f"{judge.name}-{slot}{side}") for side in "ab")
        self.baseline: Baseline | None = None
        self.reference: Json = {}
        self.transcript: list[str] = []  # what the programs printed, masked; never a holdout's
        self.seconds = 0.0  # of the last command
        self.facts: Json = {}  # from the last eval
        self.last: ProcessResult | None = None
        self.self_scored = False  # the file that prints the metric may be edited, so its log may change

    def use(self, baseline: Baseline) -> None:
        """Score against this baseline from now on, with an empty transcript."""
        self.baseline, self.reference, self.transcript = baseline, baseline.reference, []
        self.self_scored = bool(baseline.self_scored)

    def gate(self, commit: str, tree: WorkTree | None = None, seed: int = 0) -> Score:
        """Run the eval on a clean tree. Unless a command gives the scalar, this gives the whole score."""
        tree = tree or self.candidate
        if self.baseline and self.judge.needs_first_setup(tree):
            self.judge.prepare(tree, self.baseline.commit)  # setup has the network, so it runs on trusted code
        self.judge.prepare(tree, commit)
        return self._score(self._run([self._eval_job(tree, seed)], "the eval")[0])

    def read(self, seed: int = 0, shape: list[str] | None = None, tree: WorkTree | None = None) -> Reading:
        """One reading of the metric command, in a tree as the gate left it."""
        tree = tree or self.candidate
        ran = self._run([self._metric_job(tree, seed)], "the metric command")[0]
        return self._reading(ran, tree, self.baseline.score.shape if self.baseline else shape)

    def score(self, commit: str, tree: WorkTree | None = None) -> Score:
        return self.with_goal(self.gate(commit, tree), tree)

    def with_goal(self, score: Score, tree: WorkTree | None = None) -> Score:
        return merged(score, self.read(tree=tree)) if self.kind == "command" else score

    def pairs(self, incumbent: str) -> Iterator[tuple[Reading, Reading]]:
        """Fresh (incumbent, candidate) readings without end, after the gate has run on the candidate."""
        assert self.baseline is not None
        make = self._metric_job if self.kind == "command" else self._eval_job
        for seed, trees in self.rounds(incumbent):
            rans = dict(zip(trees, self._run([make(tree, seed) for tree in trees], "the measurement")))
            shape = self.baseline.score.shape
            old, new = (self._reading(rans[tree], tree, shape) for tree in (self.incumbent, self.candidate))
            yield old, new

    def rounds(self, incumbent: str) -> Iterator[tuple[int, list[WorkTree]]]:
        """A seed and the order of the two trees. What a round writes is removed, so no answer can be cached."""
        self.gate(incumbent, self.incumbent)  # it builds what the command runs, and warms both trees alike
        trees = [self.incumbent, self.candidate]
        random.shuffle(trees)
        before = {tree: tree.untracked() for tree in trees}
        while True:
            trees.reverse()
            try:
                yield random.randrange(1, 2**31), trees
            finally:
                for tree in trees:
                    for path in tree.untracked() - before[tree]:
                        remove(tree.path / path)

    def _eval_job(self, tree: WorkTree, seed: int) -> Job:
        env = {"AUTORESEARCH_CONFIG": str(self.judge.pins.home / "config.json")}
        if self.reference:
            write_atomic(tree.own / "reference.json", json.dumps(self.reference))
            env["AUTORESEARCH_REFERENCE"] = str(tree.own / "reference.json")
        return self.judge.job(tree, self.judge.eval_argv(tree), seed, env)

    def _metric_job(self, tree: WorkTree, seed: int) -> Job:
        return self.judge.job(tree, process.shell(self.config.metric_cmd), seed, {})

    def _run(self, jobs: Sequence[Job], what: str) -> list[ProcessResult]:
        rans = self.judge.run(jobs)
        for ran in rans:
            self.seconds, self.last = ran.seconds, ran
            self.transcript[3:-3] = []
            self.transcript.append(f"--- {what}: exit {ran.code}, {ran.seconds:.2f} s\n{mask(ran.tail(12000))}")
            if ran.timed_out:
                raise TimedOut(f"{what} was still running after {self.config.experiment_timeout_s:g} s")
        return rans

    def _score(self, ran: ProcessResult) -> Score:
        score, self.facts = result.read(ran)
        if self.baseline and (odd := sorted(score.gates.keys() ^ self.baseline.score.gates.keys())):
            raise Unreadable(f"the list of gates differs from the baseline's: {names(odd)}")
        if self.kind in ("composite", "command"):
            return score
        if self.kind not in score.metrics:
            raise Unreadable(f"the eval printed no `METRIC {self.kind}=`, which the goal needs")
        return replace(score, value=score.metrics[self.kind])

    def _reading(self, ran: ProcessResult, tree: WorkTree, shape: list[str] | None) -> Reading:
        if self.kind != "command":
            score = self._score(ran)
            return Reading(score.value, score.metrics)
        if shape == WALL_CLOCK and ran.ok:
            return Reading(ran.seconds, shape=shape)
        if ran.code:
            raise Unreadable(f"the metric command exited with code {ran.code}: {result.last_words(ran)}".rstrip(": "))
        try:
            return metric.read(ran, self.config.metric_name, self.config.metric_cmd, tree.path, shape, self.self_scored)
        except metric.NoMetric:
            if shape is None and self.config.goal == "speed" and not self.config.metric_name:
                return Reading(ran.seconds, shape=WALL_CLOCK)
            raise


def merged(score: Score, reading: Reading) -> Score:
    cases = {**score.cases, **({"goal": reading.cases} if reading.cases else {})}
    # The eval's metrics win: the metric command may be the very file that the model edits.
    metrics = {**reading.metrics, **score.metrics}
    return replace(score, value=reading.value, metrics=metrics, cases=cases, shape=reading.shape)
