"""Certify a change and move the branch: journal the intent, swap the ref, journal the result."""

from __future__ import annotations

import time
from dataclasses import dataclass, replace

from autoresearch import events
from autoresearch.errors import LabError
from autoresearch.lab import branches, pins
from autoresearch.lab.clone import Clone
from autoresearch.lab.config import Config
from autoresearch.lab.store import Lab
from autoresearch.loop.experiment import rows
from autoresearch.loop.experiment.evidence import Attempt, Evidence
from autoresearch.loop.run import study
from autoresearch.loop.shared.recorder import Recorder
from autoresearch.records import Finding
from autoresearch.rules import verdict
from autoresearch.rules.keep import Measurement
from autoresearch.views.text import number, plain

_WAITS = (0.2, 1.0, 0.0)  # the user's own git may hold the ref's lock for a moment


@dataclass(frozen=True)
class Promoter:
    lab: Lab
    clone: Clone
    config: Config
    recorder: Recorder

    def keep(self, attempt: Attempt, evidence: Evidence, measurement: Measurement) -> None:
        """The caller holds the promotion lock, and the attempt's base is the tip."""
        goal = self.lab.state.baseline.goal
        finding = self._finding(attempt, measurement)
        message = f"{plain(attempt.description)}\n\n{plain(f'{goal.name}: {finding.reason}')}\n\n"
        tree = self.clone.tree_of(attempt.commit)
        commit = self.clone.git.commit(tree, attempt.base, f"{message}Experiment: {attempt.id}\n")
        self.clone.bring_back(attempt.id, commit, attempt.base)
        certificate = events.Certificate(
            base=attempt.base,
            commit=commit,
            tree=tree,
            pins=pins.digest(self.lab.state.baseline.pins),
            goal=goal,
            before=measurement.value_before(goal),
            after=measurement.after.value,
            gates_before=measurement.before.gates,
            gates_after=measurement.after.gates,
            fixed=verdict.fixed_tests(measurement.before, measurement.after),
            interval=evidence.interval,
            holdout="passed" if self.config.holdout_cmd else "none",
            critic=evidence.critic,
            level=finding.level,
            approval=attempt.approves,
        )
        result = rows.result(self.lab.state, attempt, evidence, finding)
        row = replace(result.experiment, commit=commit)
        self._move_branch(replace(result, experiment=row, score=measurement.after, certificate=certificate))

    def _finding(self, attempt: Attempt, measurement: Measurement) -> Finding:
        before = measurement.value_before(self.lab.state.baseline.goal)
        reasons = [f"{number(before)} -> {number(measurement.after.value)}"]
        if fixed := verdict.fixed_tests(measurement.before, measurement.after):
            reasons.append(f"fixes {verdict.names(fixed)}")
        if fell := verdict.secondary_losses(self.config.secondary_metrics, measurement.before, measurement.after):
            reasons.append(f"{verdict.names(fell)} got worse")
        return Finding("keep*" if fell else "keep", "gain", "; ".join(reasons), level=3 if attempt.approves else 2)

    def _move_branch(self, result: events.Result) -> None:
        state = self.lab.state
        row = result.experiment
        for wait in _WAITS:
            self._leave_branch_if_taken()
            result = replace(result, experiment=replace(row, branch=state.branch))
            self.lab.record(events.KeepIntended(result))
            if branches.move(self.lab.folder.git, state.branch, row.commit, row.base):
                self.recorder.finish(result)
                return
            time.sleep(wait)
        raise LabError(f"git cannot move {state.branch}; remove its stale .lock file under .git/refs, then resume")

    def _leave_branch_if_taken(self) -> None:
        git = self.lab.folder.git
        branch = self.lab.state.current
        if branches.checked_out(git, branch.name) or branches.tip(git, branch.name) != branch.tip:
            study.branch_at(self.lab, self.config, branch.tip_id)
            moved = f"You have checked out or changed {branch.name}, so the study goes on in {self.lab.state.branch}."
            self.recorder.log.say(moved)
