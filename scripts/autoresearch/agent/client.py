"""The one place that starts `claude -p`, or the `agent_cmd` that stands in for it."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from autoresearch.agent.reply import Reply, classify, count_tokens, mapping, parse_object
from autoresearch.agent.schemas import SCHEMAS
from autoresearch.errors import Cancelled
from autoresearch.system import process

_API_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")  # either silently beats a subscription login
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Vertex",
    "CLAUDE_CODE_USE_FOUNDRY": "Foundry",
}
_QUIET = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "DISABLE_AUTOUPDATER": "1",
}
_INSTALL = "claude is not on PATH; install it with `npm install -g @anthropic-ai/claude-code`, or set agent_cmd"


@dataclass(frozen=True)
class Call:
    role: str
    prompt: str
    cwd: Path
    env: Mapping[str, str]
    model: str
    timeout: float
    max_turns: int
    agent_cmd: str = ""
    max_usd: float = 0.0
    max_tokens: int = 0
    commands: Sequence[str] = ()  # all that a builder's shell may run
    secret: Sequence[Path] = ()  # folders that no tool may read
    sandbox: bool = False


class Stopped(Cancelled):
    """A cancelled call, with what it had cost."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def environment(env: Mapping[str, str], use_api_key: bool) -> dict[str, str]:
    dropped = ("CLAUDECODE", *(() if use_api_key else _API_KEYS))
    return {"CLAUDE_CODE_MAX_RETRIES": "3", **{name: env[name] for name in env if name not in dropped}, **_QUIET}


def billing(env: Mapping[str, str], use_api_key: bool, agent_cmd: str) -> str:
    keys = [name for name in _API_KEYS if env.get(name)]
    ignored = f"; {keys[0]} is not passed on, as use_api_key is off" if keys and not use_api_key else ""
    if agent_cmd:
        return f"whatever agent_cmd uses{ignored}"
    for name, cloud in _CLOUDS.items():
        if env.get(name, "") not in ("", "0"):
            return f"your {cloud} account, per token"
    if keys and use_api_key:
        return f"API key ({keys[0]}), per token"
    return f"your claude login (on a subscription, dollars are list-price estimates){ignored}"


def missing(agent_cmd: str) -> str:
    return "" if agent_cmd or shutil.which("claude") else _INSTALL


def login_problem(env: Mapping[str, str], cwd: Path) -> str:
    """Only `doctor` asks: polling the login can spoil a token refresh."""
    ran = process.run(["claude", "auth", "status"], cwd, 30, env)
    return "" if ran.ok else "claude is not logged in; run `claude` and /login"


def arguments(call: Call) -> list[str]:
    """Least privilege: nothing that is not listed here is allowed, and none of the repo's settings are loaded."""
    argv = [
        "claude", "-p", "--output-format", "stream-json", "--verbose", "--model", call.model,
        "--max-turns", str(call.max_turns), "--json-schema", json.dumps(SCHEMAS[call.role]),
        "--permission-mode", "dontAsk", "--setting-sources", "", "--strict-mcp-config",
        "--disable-slash-commands", "--no-session-persistence",
    ]  # fmt: skip
    if call.max_usd:
        argv += ["--max-budget-usd", f"{call.max_usd:.4f}"]
    denied = [f"Read(/{folder}/**)" for folder in call.secret]
    if call.role != "builder":
        return [*argv, "--tools", "Read,Glob,Grep", "--disallowedTools", *denied]
    rules = [f"Bash({part}{tail})" for part in _simple_commands(call.commands) for tail in ("", " *")]
    if call.sandbox and rules:
        box = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
        hidden = {"denyRead": [str(folder) for folder in call.secret]}  # a rule would miss a path with brackets
        settings = {"sandbox": {**box, "autoAllowBashIfSandboxed": False, "filesystem": hidden}}
        argv += ["--settings", json.dumps(settings)]
    tools = "Read,Edit,Write,Glob,Grep" + (",Bash" if rules else "")
    return [*argv, "--tools", tools, "--allowedTools", "Edit(/**)", *rules, "--disallowedTools", *denied]


def _simple_commands(commands: Sequence[str]) -> list[str]:
    """The CLI checks each part of a compound command by itself, and a rule cannot hold a parenthesis."""
    parts = (part.replace("2>&1", "").strip() for command in commands for part in re.split(r"&&|\|\||;", command))
    return list(dict.fromkeys(part for part in parts if part and not re.search(r"[()`\n]", part)))


class _Meter:
    """The CLI has no cap on tokens, so they are counted as its events arrive."""

    def __init__(self, cap: int) -> None:
        self.cap, self.offset = cap, 0
        self.by_message: dict[str, int] = {}

    @property
    def over(self) -> bool:
        return sum(self.by_message.values()) > self.cap

    def __call__(self, output: process.Output) -> bool:
        block = output.read(self.offset, process.MAX_LINE)
        whole = block if len(block) == process.MAX_LINE else block[: block.rfind(b"\n") + 1]
        self.offset += len(whole)
        for line in whole.splitlines():
            message = mapping(parse_object(line).get("message"))
            self.by_message[str(message.get("id"))] = count_tokens(message.get("usage"))
        return self.over


def start(call: Call) -> Reply:
    argv = process.shell(call.agent_cmd) if call.agent_cmd else arguments(call)
    env, meter = {**call.env, "AUTORESEARCH_ROLE": call.role}, _Meter(call.max_tokens)
    try:
        ran = process.run(
            argv, call.cwd, call.timeout, env, call.prompt, interrupt_first=True, enough=meter if meter.cap else None
        )
    except process.Interrupted as interrupted:
        raise Stopped(_read(call, interrupted.ran)) from None
    reply = _read(call, ran)
    if ran.timed_out and meter.over:
        return replace(reply, outcome="failed", text=f"it passed its cap of {meter.cap:,} tokens")
    if ran.timed_out and reply.outcome not in ("limit", "needs_person"):
        return replace(reply, outcome="timeout", text=f"it was still running after {call.timeout:g} s")
    if ran.code in (126, process.NOT_FOUND):
        cannot = f"agent_cmd cannot be started ({ran.stderr.tail(200).strip()}); correct it in .lab/config.json"
        return Reply("needs_person", text=cannot if call.agent_cmd else _INSTALL, usd=0.0, tokens=0)
    return reply


def _read(call: Call, ran: process.ProcessResult) -> Reply:
    reply = classify(ran.stdout.lines(), ran.code, ran.stderr.tail(2000), not call.agent_cmd)
    silent = ran.timed_out and reply.usd == 0 and not reply.tokens
    return replace(reply, usd=None, tokens=None) if silent else reply  # cut short before it could report
