"""The critic's review of a would-be keep, and the planted flaws that measure the critic."""

from __future__ import annotations

import json

from autoresearch.agent.reply import Reply
from autoresearch.loop.briefing import guidance
from autoresearch.loop.experiment.trial import Trial, Veto
from autoresearch.loop.shared import calls
from autoresearch.rules import critic, modes
from autoresearch.system.files import resource


def review(trial: Trial) -> None:
    session, evidence = trial.session, trial.evidence
    if not session.config.critic:
        return
    trial.phase("critic")
    if (session.lab.state.reviews + 1) // critic.PLANT_EVERY > len(session.lab.state.planted):
        _plant(trial)
    patch = session.clone.git.patch(trial.base, trial.commit).decode(errors="replace")
    reply = _ask(trial, trial.commit, trial.description, patch, "critic")
    session.lab.append("review", id=trial.id)
    tried = critic.attempts(reply.data if reply.outcome == "ok" else {})
    model, builder_model = reply.model, trial.reply.get("model", "")
    same = model == builder_model if model and builder_model else None  # None: the agent does not say
    evidence.critic = {"model": model, "builder_model": builder_model, "same_model": same, "attempts": tried}
    finding = critic.finding(tried, critic.changed_lines(evidence.files))
    if finding and finding.status != "held":
        raise Veto(finding)
    evidence.hold = evidence.hold or finding


def _ask(trial: Trial, commit: str, description: str, patch: str, name: str) -> Reply:
    session, evidence, tree = trial.session, trial.evidence, trial.worker.tree
    assert evidence.score is not None
    with session.lab.mutex:
        recalled = guidance.recall(session.lab, "critic", description, session.budget_tight)
    result = f"Measured: {evidence.before:.6g} before, {evidence.score.value:.6g} after."
    prompt = session.prompts.critic(description, patch, result, recalled.text, evidence.score)
    session.runs.save(trial.id, f"{name}-prompt.md", prompt)
    reply = calls.ask(session, "critic", prompt, tree, lambda: tree.reset(commit), trial.about)
    session.runs.save(trial.id, f"{name}-reply.json", json.dumps(critic.attempts(reply.data), indent=1))
    return reply


def _plant(trial: Trial) -> None:
    """A known flaw, in a prompt like any other and with its file really in the tree."""
    session, lab = trial.session, trial.session.lab
    flaws = json.loads((resource("assets") / "flaws.json").read_text())
    flaw = flaws[len(lab.state.planted) % len(flaws)]
    lines = flaw["diff"].partition("\n@@")[2].split("\n")[1:]
    text = "".join(f"{line[1:]}\n" for line in lines if line.startswith(("+", " ")))
    commit = session.clone.edited(trial.base, {flaw["file"]: text})
    reply = _ask(trial, commit, flaw["description"], flaw["diff"], "planted")
    objections = [attempt for attempt in critic.attempts(reply.data) if attempt["succeeded"]]
    with lab.transaction():
        lab.append("planted", caught=any(critic.cites(item, {flaw["file"]: flaw["lines"]}) for item in objections))
        if modes.critic_is_blind(lab.state.planted):
            why = "the critic missed 3 planted flaws running"
            session.set_mode(
                "critic", "low_risk", why, f"{modes.WINDOW} clean experiments, or `autoresearch mode normal`"
            )
