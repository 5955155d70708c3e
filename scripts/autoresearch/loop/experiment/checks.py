"""The steps of an experiment that run none of its code."""

from __future__ import annotations

import time

from autoresearch.lab import diff
from autoresearch.loop.experiment.trial import Evidence, Trial, Veto, veto
from autoresearch.loop.shared.session import Ending, Session
from autoresearch.records import Finding
from autoresearch.rules import inspect as rules
from autoresearch.rules import verdict
from autoresearch.views.text import plain


def tampering(session: Session) -> Finding | None:
    """A changed judge or journal ends the run. `results.tsv` is only a view, so it is simply written again."""
    lab = session.lab
    with lab.transaction():
        changed = session.judge.pins.changed()
        if changed and not lab.state.tampered:
            lab.append("tamper", paths=changed)
            session.log.say(f"Changed during the run; the pinned files are in {session.judge.pins.home}:")
            session.log.quote("\n".join([*changed, session.judge.pins.show()]).strip())
        if changed:
            fix = "undo that, or run again with --accept-changes"
            session.end(Ending(f"{verdict.names(changed)} changed during the run; {fix}", 1, True), now=True)
        elif lab.forged:
            changed = [".lab/journal.jsonl"]
            fix = f"it is restored, and the altered one is {lab.forged.name}; check the agent, then resume"
            session.end(Ending(f".lab/journal.jsonl was altered during the run; {fix}", 1, True), now=True)
        if not session.publisher.intact():
            changed = changed or [".lab/results.tsv"]
            session.publisher.rebuild()
    return (
        Finding("blocked", "tamper", f"{verdict.names(changed)} changed during the experiment", 4) if changed else None
    )


def pins(trial: Trial) -> None:
    veto(tampering(trial.session))


def base_moved(trial: Trial) -> bool:
    """Or a re-score replaced the score that one reading was compared with."""
    with trial.session.lab.mutex:
        line, noisy = trial.session.lab.state.line, "pairs" in (trial.evidence.interval or ())
    return line.tip != trial.base or (line.score is not trial.evidence.standing and not noisy)


def move_to_tip(trial: Trial) -> None:
    """A change is only ever judged on the commit that would be its parent."""
    clone = trial.session.clone
    with trial.session.lab.mutex:
        line = trial.session.lab.state.line
    if line.tip != trial.base:
        tree = clone.replay(trial.base, trial.commit, line.tip)
        if not tree:
            raise Veto(Finding("discard", "conflict", f"it conflicts with the branch, which is now at {line.tip_id}"))
        trial.base, trial.commit = (
            line.tip,
            clone.git.commit(tree, line.tip, f"{trial.id}: {plain(trial.description)}\n"),
        )
    trial.evidence = Evidence(line, line.score)


def inspect(trial: Trial) -> None:
    session, evidence = trial.session, trial.evidence
    trial.phase("inspect")
    veto(bring_back(trial))
    finding = rules.inspect(evidence.files, trial.description, session.policy)
    if finding and finding.status != "held":
        raise Veto(finding)
    if not trial.approves:
        _repeat(trial)
        evidence.hold = finding
        if finding and not finding.measure_first:
            raise Veto(finding)


def bring_back(trial: Trial) -> Finding | None:
    """Read the diff, and keep the attempt reachable in the user's repo unless it is empty or would bloat it."""
    clone, evidence, commit = trial.session.clone, trial.evidence, trial.commit
    entries, trial.commit = diff.entries(clone.git, trial.base, commit), ""
    if not entries:
        return Finding("discard", "no_change", "no change")
    try:
        evidence.files = diff.changes(clone.git, trial.base, commit, entries)
    except diff.TooLarge as error:
        return Finding("blocked", "rule", str(error))
    clone.bring_back(trial.id, commit, trial.base)
    trial.commit, evidence.paths = commit, [entry.path for entry in entries]
    evidence.patch = diff.digest(entries)
    return None


def _repeat(trial: Trial) -> None:
    state = trial.session.lab.state
    earlier = state.experiments.get(state.patches.get(f"{trial.base}:{trial.evidence.patch}", ""))
    if earlier:
        raise Veto(Finding("discard", "repeat", f"a repeat of {earlier.id} ({earlier.status}: {earlier.reason})"))


def holds(trial: Trial) -> None:
    """A person's approval answers every reason to ask a person."""
    if trial.approves:
        return
    veto(trial.evidence.hold)
    with trial.session.lab.transaction():
        if trial.session.in_mode("low_risk"):
            raise Veto(Finding("held", "review", "low_risk mode holds every keep", 3))


def within_quota(session: Session, finding: Finding) -> Finding:
    """Past the day's quota a level 3 change is refused, not queued."""
    quota, today = session.config.held_per_day, 0
    if finding.status != "held" or not quota:
        return finding
    for row in reversed(session.lab.state.experiments.values()):
        if row.source != "import" and row.time < time.time() - 86400:
            break
        today += row.status == "held" and row.source != "import"
    if today < quota:
        return finding
    return Finding("blocked", "quota", f"{finding.reason}; the day's quota of {quota} held changes is used", 3)
