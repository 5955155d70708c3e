"""`finalize`: drop the keeps that no longer help, measure the whole gain afresh, and write a clean branch."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autoresearch.codec import encode
from autoresearch.errors import LabError, Unreadable, UsageError
from autoresearch.gate import holdout
from autoresearch.gate.bench import Bench
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import branches, pins
from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.records import KEPT, Experiment, Interval, Json, Score
from autoresearch.rules import noise, verdict
from autoresearch.system.files import write_atomic
from autoresearch.views import pull_request
from autoresearch.views.text import count, plain

FINAL_PAIRS = 10


@dataclass(frozen=True)
class Version:
    """The start with some of the keeps on it, one commit each."""

    keeps: list[Experiment]
    commit: str
    score: Score


def _all_keeps(state: State) -> list[Experiment]:
    """Oldest first, also from before a baseline that only a change of judge called for."""
    found = []
    for row in state.ancestors(state.current.tip_id):
        if row.status in KEPT:
            found.append(row)
        elif not row.parent or state.experiments[row.parent].commit != row.commit:
            break
    return found[::-1]


class Finalizer:
    def __init__(self, lab: Lab, evaluator: Evaluator, say: Callable[[str], None]) -> None:
        self.lab, self.clone, self.config, self.say = lab, evaluator.clone, evaluator.config, say
        self.bench, self.goal, self.keeps = Bench(evaluator), lab.state.baseline.goal, _all_keeps(lab.state)
        self.bench.use(lab.state.baseline)
        if not self.keeps:
            raise LabError("nothing was kept since the baseline, so there is nothing to finalize")
        if changed := pins.differing(lab.state.baseline.pins, evaluator.pins.scoring):
            fix = "take the new baseline with `autoresearch run --max-iterations 0`"
        else:
            changed = [lab.state.branch] * (
                branches.tip(lab.folder.git, lab.state.branch) not in ("", lab.state.current.tip)
            )
            fix = "it is yours to merge as it is, or `autoresearch fork` its last keep"
        if changed:
            raise LabError(f"{verdict.names(changed)} changed since the last run; {fix}")
        self.start = self.keeps[0].base
        self.pairs = min(FINAL_PAIRS, self.bench.pair_cap)

    def run(self, name: str | None) -> None:
        git = self.lab.folder.git
        name = name or branches.unused(git, f"{self.lab.state.branch}-final")
        if (
            name.startswith("-")
            or not git.succeeds("check-ref-format", f"refs/heads/{name}")
            or branches.tip(git, name)
        ):
            raise UsageError(f'"{name}" is taken, or is no valid branch name; give another with --branch')
        self._announce()
        try:
            first = self._measure([], self.start)
            whole = self._measure(self.keeps, self._build(self.keeps))
            final = self._prune(first, whole)
            gain = self._prove(first, final)
        except Unreadable as error:
            raise LabError(f"the study's code cannot be measured now: {error}") from None
        self.clone.bring_back("final", final.commit, self.start)
        if not branches.move(git, name, final.commit, ""):
            raise LabError(f"git cannot create the branch {name}; give another with --branch")
        kept = [row.id for row in final.keeps]
        dropped = [row.id for row in self.keeps if row.id not in kept]
        event = self.lab.append(
            "finalize",
            branch=name,
            commit=final.commit,
            source=self.lab.state.current.tip,
            kept=kept,
            dropped=dropped,
            **gain,
        )
        write_atomic(self.lab.folder.path / "pull-request.md", pull_request.text(self.lab, event, self.config))
        self.say(f"Measured afresh: {pull_request.gain(self.goal, event)}")
        self.say(
            f"Wrote {name}, with {len(kept)} of {count(len(self.keeps), 'keep')}. It {self._merges(final.commit)}."
        )
        self.say(f"The pull request text is in .lab/pull-request.md. Nothing was merged or pushed: `git merge {name}`")

    def _announce(self) -> None:
        keeps, seconds = len(self.keeps), self.lab.state.baseline.seconds
        tried = keeps if keeps > 1 else 0
        evals = 2 + tried + (tried * (2 * self.bench.pair_cap + 2) + 2 * self.pairs + 2 if self.goal.noisy else 0)
        also = ", and the holdout" if self.config.holdout_cmd else ""
        self.say(f"Finalizing {count(keeps, 'keep')} takes at most {evals} evals of about {seconds:.1f} s each{also}.")
        self.say(f"{self.lab.state.branch} {self._merges(self.lab.state.current.tip)}.")

    def _merges(self, commit: str) -> str:
        git = self.lab.folder.git
        head, name = branches.head(git), git("rev-parse", "--abbrev-ref", "HEAD")
        related = self.clone.git.succeeds("merge-base", head, commit)
        clean = related and self.clone.replay(self.clone.git("merge-base", head, commit), commit, head)
        return f"merges cleanly into {name}" if clean else f"conflicts with {name}"

    def _build(self, keeps: Sequence[Experiment]) -> str:
        """Their commits made again on the start, or "" if one cannot stand without a keep that is left out."""
        commit = self.start
        for row in keeps:
            tree = self.clone.replay(row.base, row.commit, commit, force=True)
            if not tree:
                return ""
            commit = self.clone.git.commit(tree, commit, pull_request.commit_message(row, self.goal))
        return commit

    def _measure(self, keeps: list[Experiment], commit: str) -> Version:
        return Version(keeps, commit, self.bench.score(commit))

    def _prune(self, first: Version, whole: Version) -> Version:
        best = whole
        for row in self.keeps:
            rest = [other for other in best.keeps if other is not row]
            commit = self._build(rest) if rest else ""
            try:
                without = self._measure(rest, commit) if commit else None
                if without and not self._helps(best, without) and not self._objection(first, without):
                    self.say(f"Dropping {row.id}, which no longer helps: {plain(row.description)}")
                    best = without
            except Unreadable:
                continue  # the others do not even run without it
        if best is whole and (objection := self._objection(first, whole, prepared=False)):
            raise LabError(f"the study's result does not pass afresh ({objection}), so no branch was written")
        return best

    def _helps(self, with_it: Version, without: Version) -> bool:
        """Under noise a keep stays unless the test can tell that it adds nothing."""
        if verdict.gate_veto(with_it.score, without.score):
            return True
        if self.clone.tree_of(with_it.commit) == self.clone.tree_of(without.commit):
            return False
        if not self.goal.noisy:
            return verdict.clears(self.goal.gain(without.score.value, with_it.score.value), 0.0, with_it.score.value)
        swapped = ((new.value, old.value) for old, new in self.bench.pairs(with_it.commit))
        return noise.decide_when_known(swapped, self.goal, self.bench.pair_cap, 0.0).verdict != "not_better"

    def _objection(self, first: Version, version: Version, prepared: bool = True) -> str:
        """`prepared`: the version is what the bench measured last."""
        config, before, after = self.config, first.score, version.score
        finding = verdict.gate_veto(before, after) or verdict.secondary_veto(config.secondary_metrics, before, after)
        if finding := finding or verdict.tier_veto(before, after, config.keep_threshold):
            return finding.reason
        if config.holdout_cmd and not prepared:
            self.bench.gate(version.commit)
        return "the holdout failed" if config.holdout_cmd and not holdout.passes(self.bench, self.start) else ""

    def _prove(self, first: Version, final: Version) -> Json:
        """One comparison of the two ends: gains multiplied along the way carry every lucky reading."""
        before, after = first.score.value, final.score.value
        gain = self.goal.gain(before, after)
        interval = Interval(gain, gain, gain)
        if self.goal.noisy:
            self.bench.gate(final.commit)
            pairs = [(old.value, new.value) for old, new in itertools.islice(self.bench.pairs(self.start), self.pairs)]
            before, after = (statistics.median(side) for side in zip(*pairs))
            interval = noise.estimate(pairs, self.goal)
        elif "goal" in first.score.cases:
            interval = verdict.case_interval("goal", first.score, final.score, self.goal.minimize)
        fixed = verdict.fixed_tests(first.score, final.score)
        if interval.gain <= 0 and not fixed:
            raise LabError(f"measured afresh there is no gain ({before:.6g} to {after:.6g}), so no branch was written")
        return {"before": before, "after": after, "interval": encode(interval), "fixed": fixed}
