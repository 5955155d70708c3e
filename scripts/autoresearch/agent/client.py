"""The one place that starts `claude -p`, or the `agent_cmd` that stands in for it."""

from __future__ import annotations

import shutil
from dataclasses import replace

from autoresearch.agent.call import Call
from autoresearch.agent.claude import command
from autoresearch.agent.claude.command import environment
from autoresearch.agent.claude.events import TokenMeter
from autoresearch.agent.claude.login import billing, login_problem
from autoresearch.agent.output import classify
from autoresearch.agent.reply import Reply
from autoresearch.errors import Cancelled
from autoresearch.system import process

__all__ = ["Call", "Stopped", "billing", "environment", "login_problem", "missing", "start"]


class Stopped(Cancelled):
    """A cancelled call, with what it had cost."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def missing(agent_cmd: str) -> str:
    """Say how to get an agent if there is none. Return "" if there is one."""
    if agent_cmd or shutil.which(command.PROGRAM):
        return ""
    return command.NOT_INSTALLED


def start(call: Call) -> Reply:
    """Run the agent to its end. Raise `Stopped` if the run is cancelled meanwhile."""
    argv = process.shell(call.agent_cmd) if call.agent_cmd else command.arguments(call)
    meter = TokenMeter(call.max_tokens)
    try:
        result = process.run(
            argv,
            cwd=call.cwd,
            timeout=call.timeout,
            env={**call.env, "AUTORESEARCH_ROLE": call.role},
            stdin=call.prompt,
            interrupt_first=True,  # claude then still reports what it has spent
            enough=meter.watch if call.max_tokens else None,
        )
    except process.Interrupted as interrupted:
        raise Stopped(_read(call, interrupted.result)) from None

    reply = _read(call, result)
    if result.timed_out and meter.over:
        return replace(reply, outcome="failed", text=f"it passed its cap of {meter.cap:,} tokens")
    if result.timed_out and reply.outcome not in ("limit", "needs_person"):
        return replace(reply, outcome="timeout", text=f"it was still running after {call.timeout:g} s")
    if result.code in (process.NOT_EXECUTABLE, process.NOT_FOUND):
        return Reply("needs_person", text=_cannot_start(call, result), usd=0.0, tokens=0)
    return reply


def _read(call: Call, result: process.ProcessResult) -> Reply:
    reply = classify(
        result.stdout.lines(),
        exit_code=result.code,
        stderr=result.stderr.tail(2000),
        from_claude=not call.agent_cmd,
    )
    if result.timed_out and reply.usd == 0 and not reply.tokens:  # it was cut short before it could report
        return replace(reply, usd=None, tokens=None)
    return reply


def _cannot_start(call: Call, result: process.ProcessResult) -> str:
    if not call.agent_cmd:
        return command.NOT_INSTALLED
    complaint = result.stderr.tail(200).strip()
    return f"agent_cmd cannot be started ({complaint}); correct it in .lab/config.json"
