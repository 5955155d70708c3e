"""One experiment, from the builder's call to its row.

The steps live in the neighbouring modules. Each takes what it needs and returns what it found; only this class
remembers their findings. Any step may end the experiment with a `Veto`.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from autoresearch.errors import TimedOut, Unreadable
from autoresearch.lab import artifacts
from autoresearch.lab.runs import OUTPUT
from autoresearch.loop.briefing.evidence import output_of
from autoresearch.loop.experiment import checks, confirm, left_out, measure, rows, scrutiny
from autoresearch.loop.experiment.build import Builder
from autoresearch.loop.experiment.critic import Critic
from autoresearch.loop.experiment.evidence import Attempt, Change, Evidence, Veto, veto
from autoresearch.loop.experiment.promote import Promoter
from autoresearch.loop.shared.session import Session, Worker
from autoresearch.records import Finding, Incumbent, Score
from autoresearch.rules import critic, inspect, keep
from autoresearch.rules.keep import KeepRules, Measurement


class Pipeline:
    def __init__(self, session: Session, worker: Worker, attempt: Attempt) -> None:
        self.session = session
        self.lab = session.lab
        self.clone = session.evaluator.clone
        self.tree = worker.tree
        self.bench = worker.bench
        self.workbench = worker.workbench
        self.attempt = attempt
        self.evidence = Evidence(self._incumbent())
        self.bench.transcript.clear()

    def run(self) -> None:
        try:
            if not self.attempt.commit:  # an approved change, or one that a kill left unjudged, has its commit
                self._build()
            measurement = self._assess()
            with self.session.promotion:
                if self._is_outdated():
                    measurement = self._assess()
                self._keep(measurement)
        except Veto as refusal:
            self.refuse(self._needs_test_edits(refusal.finding) or refusal.finding)
        except Unreadable as error:
            self.refuse(Finding("timeout" if isinstance(error, TimedOut) else "crash", "eval", str(error)))

    def _assess(self) -> Measurement:
        """Cheapest first. Only the goal earns a keep; every other step can only veto or hold."""
        self._check_pins()
        self._move_to_incumbent()
        change = self._inspect()
        gated = self._gate()
        measurement = self._measure(gated)
        self._save_artifacts()
        self._confirm(change, measurement)
        self._holdout()
        self._check_pins()
        if not self._is_outdated():  # if another worker won meanwhile, the critic is saved for the replay
            self._review(change, measurement)
            self._obey_holds()
        return measurement

    def _build(self) -> None:
        session = self.session
        self._enter("build")
        builder = Builder(
            self.lab,
            session.evaluator,
            session.agents,
            session.prompts,
            session.runs,
            self.tree,
            session.policy,
            self.workbench,
        )
        building = builder.build(self.attempt, self.evidence.incumbent, session.budget.tight)
        self.attempt = building.attempt
        veto(building.failure)

    def _move_to_incumbent(self) -> None:
        incumbent = self._incumbent()
        self.attempt = checks.moved_onto(self.clone, self.attempt, incumbent)
        self.evidence = Evidence(incumbent)

    def _inspect(self) -> Change:
        self._enter("inspect")
        change = checks.read_change(self.clone, self.attempt)
        self.evidence.change = change
        finding = inspect.inspect(change.files, self.attempt.description, self.session.policy)
        if finding and finding.status != "held":
            raise Veto(finding)
        if self.attempt.approves:
            return change
        veto(checks.repeat(self.lab.state, self.attempt.base, change))
        if finding and not finding.measure_first:
            raise Veto(finding)
        self.evidence.hold(finding)
        return change

    def _gate(self) -> Score:
        self._enter("gate")
        with self.lab.mutex:
            self.bench.use(self.lab.state.baseline)
        with self.session.evaluator.machine.shared():
            gated = self.bench.gate(self.attempt.commit)
        rules = self._rules()
        before = self.evidence.incumbent.score
        self.evidence.gated = gated
        if rules.kind.is_composite:  # so even a refused change's row has its score
            self.evidence.measurement = keep.exact(rules.goal, before, gated)
        veto(keep.guard_veto(rules, before, gated))
        return gated

    def _measure(self, gated: Score) -> Measurement:
        self._enter("measure")
        measurement = measure.goal(self.bench, self._rules(), self.session.rescorer, self.evidence.incumbent, gated)
        self.evidence.measurement = measurement
        verdict = keep.decide(self._rules(), measurement, self.attempt.reply.prediction)
        self.evidence.interval = verdict.interval
        self.evidence.hold(verdict.hold)
        veto(verdict.refusal)
        return measurement

    def _save_artifacts(self) -> None:
        if notice := artifacts.save(self.lab.folder, self.session.config, self.bench.candidate, self.attempt.id):
            self.session.recorder.log.say(f"{self.attempt.id}: {notice}")

    def _confirm(self, change: Change, measurement: Measurement) -> None:
        self._enter("confirm")
        veto(confirm.frozen_files(self.bench, self.session.policy))
        doubt = scrutiny.check(self.bench, self.attempt.base, change.files, measurement)
        if doubt and doubt.status != "held":
            raise Veto(doubt)
        self.evidence.hold(doubt)
        veto(confirm.tests(self.bench, self.session.rescorer, self.attempt, change, measurement))
        veto(confirm.same_output(self.bench, self.bench.start.commit))

    def _holdout(self) -> None:
        if self.session.config.holdout_cmd:
            self._enter("holdout")
            veto(confirm.holdout(self.bench, self.attempt.base))

    def _review(self, change: Change, measurement: Measurement) -> None:
        session = self.session
        if not session.config.critic:
            return
        self._enter("critic")
        reviewer = Critic(
            self.lab, session.agents, session.prompts, session.runs, session.modes, self.tree, session.budget.tight
        )
        self.evidence.critic = reviewer.review(self.attempt, measurement)
        finding = critic.finding(self.evidence.critic.attempts, critic.changed_lines(change.files))
        if finding and finding.status != "held":
            raise Veto(finding)
        self.evidence.hold(finding)

    def _obey_holds(self) -> None:
        """A person's approval answers every reason to ask a person."""
        if self.attempt.approves:
            return
        if self.evidence.holds:
            raise Veto(self.evidence.holds[0])
        with self.lab.transaction():
            if self.session.modes.holds("low_risk"):
                raise Veto(Finding("held", "review", "low_risk mode holds every keep", level=3))

    def _keep(self, measurement: Measurement) -> None:
        self._enter("certify")
        self._check_pins()
        self._save_transcript()
        promoter = Promoter(self.lab, self.clone, self.session.config, self.session.recorder)
        promoter.keep(self.attempt, self.evidence, measurement)

    def _needs_test_edits(self, refusal: Finding) -> Finding | None:
        if refusal.cause == "no_change":  # the gate has not run
            with self.lab.mutex:
                self.bench.use(self.lab.state.baseline)
        return left_out.tampering(self.bench, self.attempt, self.evidence, refusal)

    def refuse(self, finding: Finding) -> None:
        """Any end but a keep. Tampering outranks whatever else went wrong."""
        finding = self.session.watchdog.tampering() or finding
        if self.attempt.commit and self.evidence.change is None:
            with suppress(Veto):
                change = checks.read_change(self.clone, self.attempt)
                self.evidence.change = replace(change, patch="")  # it was never judged, so it may be tried again
        self._save_transcript()
        with self.lab.transaction():
            finding = checks.within_quota(self.lab.state, self.session.config.held_per_day, finding)
            if finding.status == "held":
                self._copy_for_review()
            self.session.recorder.finish(rows.result(self.lab.state, self.attempt, self.evidence, finding))

    def _copy_for_review(self) -> None:
        """A held change must outlast the cache, however large it is."""
        change = self.evidence.change
        if change and not change.commit:
            self.clone.bring_back(self.attempt.id, self.attempt.commit, self.attempt.base)
            self.evidence.change = replace(change, commit=self.attempt.commit)

    def _is_outdated(self) -> bool:
        """Whether the incumbent has changed, or a re-score replaced the score that one reading was compared with."""
        now = self._incumbent()
        was_read_afresh = self.evidence.measurement is not None and self.evidence.measurement.paired is not None
        was_rescored = now.score is not self.evidence.incumbent.score
        return now.commit != self.attempt.base or (was_rescored and not was_read_afresh)

    def _incumbent(self) -> Incumbent:
        with self.lab.mutex:
            return self.lab.state.incumbent

    def _rules(self) -> KeepRules:
        return self.session.config.keep_rules(self.bench.start)

    def _check_pins(self) -> None:
        veto(self.session.watchdog.tampering())

    def _save_transcript(self) -> None:
        if self.bench.transcript:
            self.session.runs.save(self.attempt.id, "eval.txt", "\n".join(self.bench.transcript) + "\n")
            found = self.evidence
            if output := output_of(self.bench, found.incumbent.score, found.gated, found.measurement):
                self.session.runs.save(self.attempt.id, OUTPUT, output + "\n")

    def _enter(self, phase: str) -> None:
        self.session.phases[self.attempt.id] = phase
