"""The command line and the environment of `claude -p`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from autoresearch.agent.call import Call
from autoresearch.agent.claude import login
from autoresearch.agent.schemas import SCHEMAS
from autoresearch.records import Json

PROGRAM = "claude"
NOT_INSTALLED = "claude is not on PATH; install it with `npm install -g @anthropic-ai/claude-code`, or set agent_cmd"

_READING_TOOLS = ("Read", "Glob", "Grep")
_EDITING_TOOLS = ("Read", "Edit", "Write", "Glob", "Grep")
_UNATTENDED = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # or a command that times out keeps the CLI alive
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # or one call could leave notes for the next, unseen by the lab
    "DISABLE_AUTOUPDATER": "1",
}
_COMMAND_SEPARATOR = re.compile(r"&&|\|\||;")
_NOT_IN_A_RULE = re.compile(r"[()`\n]")


def environment(env: Mapping[str, str], use_api_key: bool) -> dict[str, str]:
    """Return the environment for a call, given the one that its tree's programs need."""
    result = dict(env) if use_api_key else login.without_api_keys(env)
    result.pop("CLAUDECODE", None)  # some versions refuse to start inside another session
    result.setdefault("CLAUDE_CODE_MAX_RETRIES", "3")  # the loop waits out a longer outage itself
    result.update(_UNATTENDED)
    return result


def arguments(call: Call) -> list[str]:
    """Build the command. Nothing that is not listed here is allowed, and none of the repo's settings are loaded."""
    argv = [PROGRAM, "-p"]
    argv += ["--output-format", "stream-json", "--verbose"]
    argv += ["--model", call.model]
    argv += ["--max-turns", str(call.max_turns)]
    argv += ["--json-schema", json.dumps(SCHEMAS[call.role])]
    argv += ["--permission-mode", "dontAsk"]
    argv += ["--setting-sources", ""]
    argv += ["--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
    if call.max_usd:
        argv += ["--max-budget-usd", f"{call.max_usd:.4f}"]
    if call.role == "builder":
        argv += _builder_permissions(call)
    else:
        argv += ["--tools", ",".join(_READING_TOOLS)]
    argv += ["--disallowedTools", *(f"Read(/{folder}/**)" for folder in call.secret)]
    return argv


def _builder_permissions(call: Call) -> list[str]:
    shell_rules = []
    for command in _simple_commands(call.commands):
        shell_rules += [f"Bash({command})", f"Bash({command} *)"]
    argv = []
    tools = list(_EDITING_TOOLS)
    if shell_rules:
        tools.append("Bash")
        if call.sandbox:
            argv += ["--settings", json.dumps(_sandbox_settings(call))]
    argv += ["--tools", ",".join(tools)]
    argv += ["--allowedTools", "Edit(/**)", *shell_rules]
    return argv


def _sandbox_settings(call: Call) -> Json:
    return {
        "sandbox": {
            "enabled": True,
            "failIfUnavailable": True,
            "allowUnsandboxedCommands": False,
            "autoAllowBashIfSandboxed": False,
            # A permission rule would miss a path that has brackets.
            "filesystem": {"denyRead": [str(folder) for folder in call.secret]},
        }
    }


def _simple_commands(commands: Sequence[str]) -> list[str]:
    """Split compound commands, as the CLI checks each part by itself. Leave out a part that no rule can express."""
    simple = []
    for command in commands:
        for part in _COMMAND_SEPARATOR.split(command):
            text = part.replace("2>&1", "").strip()
            if text and text not in simple and not _NOT_IN_A_RULE.search(text):
                simple.append(text)
    return simple
