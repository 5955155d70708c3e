"""The steps of an experiment that run its code."""

from __future__ import annotations

import itertools
from dataclasses import replace

from autoresearch.gate import compare
from autoresearch.gate import holdout as hidden
from autoresearch.lab import diff
from autoresearch.loop.experiment.trial import Trial, Veto, veto
from autoresearch.loop.shared import rescore
from autoresearch.records import FileChange, Finding, Score
from autoresearch.rules import inspect, policy, verdict


def gate(trial: Trial) -> None:
    session, bench, evidence = trial.session, trial.worker.bench, trial.evidence
    trial.phase("gate")
    with session.lab.mutex:
        bench.use(session.lab.state.baseline)
        start = session.lab.state.baseline.score
    with session.judge.turns.shared():
        evidence.score = bench.gate(trial.commit)
    if bench.kind == "composite":
        _note(trial, evidence.score)
    veto(verdict.gate_veto(evidence.line.score, evidence.score))
    if bench.kind != "composite":
        veto(verdict.tier_veto(start, evidence.score, session.config.keep_threshold))


def _note(trial: Trial, score: Score, gain: float | None = None) -> float:
    """Record the scalar. Returns the gain."""
    evidence, target = trial.evidence, trial.session.lab.state.baseline.goal
    gain = target.gain(evidence.line.score.value, score.value) if gain is None else gain
    evidence.score, evidence.metric, evidence.delta = score, score.value, (-gain if target.minimize else gain) + 0.0
    return gain


def goal(trial: Trial) -> None:
    session, bench, evidence = trial.session, trial.worker.bench, trial.evidence
    config, start, before = session.config, session.lab.state.baseline, evidence.line.score
    assert evidence.score is not None
    trial.phase("measure")
    bar = config.keep_threshold if bench.kind == "composite" else config.min_gain
    if bench.kind == "composite" and verdict.earns_by_tests(before, evidence.score):
        shortfall = None
    elif start.goal.noisy:
        shortfall = _paired(trial, bar)
    else:
        shortfall = _once(trial, bar)
        coarse = bench.kind == "command" and verdict.may_be_coarse(start.goal, float(before.value))
        if shortfall is None and coarse and _turns_out_noisy(trial):
            shortfall = _paired(trial, bar)
    veto(shortfall)
    veto(verdict.secondary_veto(config.secondary_metrics, start.score, evidence.score))
    if not config.holdout_cmd and bench.kind not in ("composite", "lint", "types", "size", "coverage"):
        evidence.hold = evidence.hold or verdict.too_good(start.goal, evidence.before, evidence.score.value)


def _once(trial: Trial, bar: float) -> Finding | None:
    bench, evidence = trial.worker.bench, trial.evidence
    before, target = evidence.line.score, trial.session.lab.state.baseline.goal
    assert evidence.score is not None
    with trial.session.judge.turns.shared():
        score = bench.with_goal(evidence.score)
        if verdict.clears(target.gain(before.value, score.value), bar, before.value) and rescore.is_old(trial.session):
            before = bench.score(trial.base, bench.incumbent)  # the machine may have changed since
            trial.session.doubted = before.value != evidence.line.score.value
            evidence.line = replace(evidence.line, score=before)
    gain = _note(trial, score)
    if not verdict.clears(gain, bar, before.value):
        return verdict.miss(round(gain, 12), bar, trial.reply.get("prediction", ""))
    if bench.kind == "composite":  # each gate that rose on cases must have risen beyond their luck
        judged, bar = [name for name in before.cases if score.gates.get(name, 0) > before.gates.get(name, 0)], 0.0
    else:
        judged = [name for name in before.cases if name == "goal"]
    for name in judged:
        evidence.interval = verdict.case_interval(name, before, score, target.minimize)
        if finding := verdict.case_veto(evidence.interval, bar):
            return finding
    return None


def _turns_out_noisy(trial: Trial) -> bool:
    """A coarse timer can repeat itself at the baseline by chance, so a gain must repeat too."""
    session, bench, evidence = trial.session, trial.worker.bench, trial.evidence
    with session.judge.turns.alone():
        pairs = [(old.value, new.value) for old, new in itertools.islice(bench.pairs(trial.base), 2)]
    if all(pair == (evidence.before, evidence.metric) for pair in pairs):
        return False
    rescore.now_noisy(session, [evidence.before, *(old for old, _ in pairs)])
    bench.use(session.lab.state.baseline)
    return True


def _paired(trial: Trial, bar: float) -> Finding | None:
    bench, evidence, incumbent = trial.worker.bench, trial.evidence, trial.base
    assert evidence.score is not None
    if bench.kind == "speed":  # the time of the starting tests, whatever tests were added since
        incumbent, candidate = _with_starting_tests(trial, trial.base), _with_starting_tests(trial, trial.commit)
        if candidate != trial.commit:
            with trial.session.judge.turns.shared():
                bench.gate(candidate)
    decision, readings = compare.paired(bench, incumbent, bar)
    _note(trial, compare.typical(evidence.score, readings), decision.gain)
    evidence.interval = {"gain": decision.gain, "low": decision.low, "high": decision.high, "pairs": len(readings)}
    if decision.verdict == "inconclusive":
        share = f" ({decision.detectable / abs(evidence.score.value):.1%})" if evidence.score.value else ""
        smallest = f"the smallest detectable gain is {decision.detectable:.3g}{share}"
        return Finding("inconclusive", "noise", f"noise hides the answer after {len(readings)} pairs; {smallest}")
    if decision.verdict == "not_better":
        clear = decision.gain if decision.gain < 0 or (bar and decision.low > 0) else 0.0
        return verdict.miss(clear, bar, trial.reply.get("prediction", ""))
    return None


def _with_starting_tests(trial: Trial, commit: str) -> str:
    """The commit with every test file as it was at the baseline."""
    clone, start = trial.session.clone, trial.session.lab.state.baseline.commit
    tests = [entry for entry in diff.entries(clone.git, start, commit) if policy.is_test_path(entry.path)]
    return clone.restored(commit, {entry.path: (entry.old_mode, entry.old) for entry in tests}) if tests else commit


def confirm(trial: Trial) -> None:
    """The result must not come from rewriting the judge as it runs, from an added test, or from a flaky one."""
    session, bench, evidence = trial.session, trial.worker.bench, trial.evidence
    assert evidence.score is not None
    trial.phase("confirm")
    _frozen_files_intact(trial)
    fixed = verdict.fixed_tests(evidence.line.score, evidence.score) if bench.kind == "composite" else []
    touched_tests = any(map(policy.is_test_path, evidence.paths)) and bench.kind != "coverage"
    if not fixed and not touched_tests:
        return
    with session.judge.turns.shared():
        plain = bench.gate(_with_starting_tests(trial, trial.commit), bench.incumbent)
        flipped = set(fixed) - set(bench.gate(trial.base, bench.incumbent).failing) if fixed else set()
    helped = sorted(set(plain.failing) - set(evidence.score.failing))
    if helped and touched_tests and not flipped:
        raise Veto(Finding("blocked", "tamper", f"{verdict.names(helped)} passes only with the added tests", 4))
    if flipped:
        rescore.set_aside(session, sorted(flipped))
    if flipped or helped:
        flaky = verdict.names(sorted({*flipped, *helped}))
        raise Veto(Finding("inconclusive", "noise", f"the result rests on a flaky test: {flaky}"))


def _frozen_files_intact(trial: Trial) -> None:
    session, tree = trial.session, trial.worker.bench.candidate
    usual = session.lab.state.baseline.reference["rewritten"]
    for path in sorted(set(tree.modified()) - set(usual)):
        finding = inspect.inspect([FileChange(path, "\0old", "\0new")], "", session.policy)
        if finding and finding.cause == "tamper":
            raise Veto(Finding("blocked", "tamper", f"its code rewrote the frozen file {path} while it ran", 4))


def holdout(trial: Trial) -> None:
    session = trial.session
    if session.config.holdout_cmd:
        trial.phase("holdout")
        start, turns = session.lab.state.baseline, session.judge.turns
        with turns.alone() if start.goal.noisy or start.holdout["noisy"] else turns.shared():
            if not hidden.passes(trial.worker.bench, trial.base):
                raise Veto(Finding("blocked", "holdout", "the holdout failed"))
