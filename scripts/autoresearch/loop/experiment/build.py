"""Recall, call the builder, and commit what it left."""

from __future__ import annotations

import json

from autoresearch.errors import Unreadable
from autoresearch.loop.briefing import guidance
from autoresearch.loop.experiment.trial import Trial, Veto
from autoresearch.loop.shared import calls
from autoresearch.memory.sanitise import clean_reply
from autoresearch.records import Finding
from autoresearch.system.git import GitError
from autoresearch.views.text import plain


def change(trial: Trial) -> None:
    session, tree = trial.session, trial.worker.tree
    trial.phase("build")
    with session.lab.mutex:
        trial.base = trial.evidence.line.tip
        recalled = guidance.recall(session.lab, "builder", trial.topic.text, session.budget_tight)
    trial.recalled = list(recalled.ids)
    commands = calls.shell_commands(session.config)
    prompt = session.prompts.builder(trial.topic, recalled.text, commands)
    session.runs.save(trial.id, "prompt.md", prompt)
    session.runs.save(trial.id, "recall.json", json.dumps(recalled.why, indent=1))

    def prepare() -> None:
        if session.config.builder_shell:
            session.judge.prepare(tree, trial.base)
        else:
            tree.reset(trial.base)

    reply = calls.ask(session, "builder", prompt, tree, prepare, trial.about)
    if reply.outcome in ("failed", "timeout"):
        raise Veto(
            Finding("timeout" if reply.outcome == "timeout" else "crash", "agent", f"the agent failed: {reply.text}")
        )
    said = reply.data if reply.outcome == "ok" else {"description": reply.text.strip().rpartition("\n")[2]}
    trial.reply = {**clean_reply("builder", said), "model": reply.model}
    session.runs.save(trial.id, "reply.json", json.dumps(trial.reply, indent=1))
    if trial.reply["proposal"]:
        session.runs.save(trial.id, "proposal.md", trial.reply["proposal"] + "\n")
    if trial.reply["gave_up"]:
        raise Veto(Finding("discard", "gave_up", "no change: the builder gave up"))
    _commit(trial)


def _commit(trial: Trial) -> None:
    session = trial.session
    try:
        with session.judge.turns.shared():
            commit = trial.worker.tree.snapshot(f"{trial.id}: {plain(trial.description)}\n")
    except GitError as error:
        if "No space left" in str(error):
            raise
        raise Unreadable(f"the builder's tree cannot be committed: {error}") from None
    # The commit waits in the private clone: `checks.inspect` brings it back once it knows its size.
    trial.commit = commit
    session.lab.append("built", id=trial.id, base=trial.base, commit=commit, reply=trial.reply, recalled=trial.recalled)
