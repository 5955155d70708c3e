"""One function starts the agent: reserve, call, settle. An outage is waited out here, and is never an experiment."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable
from dataclasses import replace

from autoresearch.agent import client
from autoresearch.agent.reply import Reply
from autoresearch.errors import Cancelled, LabError
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab.config import Config
from autoresearch.lab.worktree import WorkTree
from autoresearch.loop.shared import limits
from autoresearch.loop.shared.session import Ending, Session
from autoresearch.memory.sanitise import line
from autoresearch.records import Json
from autoresearch.rules import budget
from autoresearch.rules.secrets import mask
from autoresearch.system import process


def shell_commands(config: Config) -> list[str]:
    """What the builder may run: the project's own checks, and never the metric or the holdout."""
    commands = (config.test_cmd, config.build_cmd, config.lint_cmd, config.types_cmd)
    return list(filter(None, commands)) if config.builder_shell else []


def describe(judge: Evaluator, role: str, prompt: str, tree: WorkTree) -> client.Call:
    config = judge.config
    return client.Call(
        role, prompt, tree.path, client.environment(judge.environment(tree), config.use_api_key),
        config.critic_model if role == "critic" else config.model, config.agent_timeout_s, config.max_turns,
        config.agent_cmd, commands=shell_commands(config), secret=[judge.folder.path], sandbox=config.sandbox,
    )  # fmt: skip


def ask(session: Session, role: str, prompt: str, tree: WorkTree, prepare: Callable[[], None], about: Json) -> Reply:
    """`prepare` resets the tree before each try. `about` has the experiment's id, level and approval."""
    while True:
        grant, number = _reserve(session, role, prompt, about)
        reply = Reply("cancelled", usd=0.0, tokens=0)
        try:
            with session.judge.turns.shared():
                prepare()
                call = describe(session.judge, role, prompt, tree)
                reply = client.start(replace(call, max_usd=grant.usd, max_tokens=grant.tokens))
        except client.Stopped as stopped:
            reply = replace(stopped.reply, outcome="cancelled")
            raise
        finally:
            reply = replace(reply, model=line(reply.model, 80))
            _settle(session, number, grant, reply)
        if reply.outcome == "needs_person":
            raise LabError(mask(reply.text))
        if reply.overage and not session.config.allow_overage:
            session.calls_allowed = False
            session.end(Ending("the plan's usage is spent and paid overage began; set allow_overage to go on", 1, True))
        if reply.outcome not in ("limit", "outage"):
            session.outages = 0
            return reply
        session.back_off(mask(reply.text), reply.resets_at)


def _reserve(session: Session, role: str, prompt: str, about: Json) -> tuple[budget.Grant, int]:
    lab, config = session.lab, session.config
    while True:
        session.wait_until_clear()
        if process.cancel.is_set() or not session.calls_allowed:
            raise Cancelled
        with lab.transaction():
            grant = allowance(session)
            if isinstance(grant, budget.Grant):
                model = "agent_cmd" if config.agent_cmd else config.critic_model if role == "critic" else config.model
                digest = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:16]
                event = lab.append(
                    "reserve", role=role, model=model, prompt=digest, usd=grant.usd, tokens=grant.tokens, **about
                )
                session.calls_in_flight += 1
                session.budget_tight = grant.tight
                return grant, event["seq"]
            if not session.calls_in_flight:  # otherwise a reservation may yet come back unspent
                out_of_budget(session, grant)
        session.sleep()


def allowance(session: Session) -> budget.Grant | budget.Spent:
    state, sharers = session.lab.state, max(1, len(session.workers) - session.calls_in_flight)
    return budget.allow(limits.caps(session.config, session.limits), state.run, state.calls, time.time(), sharers)


def out_of_budget(session: Session, spent: budget.Spent) -> None:
    if spent.until is None:
        session.end(Ending(spent.why))
    else:
        session.set_mode("budget", "pause", spent.why, "older spend leaving the window", spent.until)


def _settle(session: Session, number: int, grant: budget.Grant, reply: Reply) -> None:
    """A call that did not say what it cost is charged its reservation."""
    usd = grant.usd if reply.usd is None else reply.usd
    tokens = grant.tokens if reply.tokens is None else reply.tokens
    with session.lab.transaction():
        session.calls_in_flight -= 1
        session.lab.append("settle", call=number, usd=usd, tokens=tokens, outcome=reply.outcome, model=reply.model)
