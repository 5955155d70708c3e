"""The command line and the environment of `claude`."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path

from autoresearch.agent.call import Call
from autoresearch.agent.claude import permissions, sandbox
from autoresearch.agent.claude.login import Login
from autoresearch.agent.schemas import SCHEMAS
from autoresearch.records import Json
from autoresearch.system.git import without_git

PROGRAM = "claude"
NOT_INSTALLED = "claude is not on PATH; install it with `npm install -g @anthropic-ai/claude-code`, or set agent_cmd"

_UNATTENDED = {
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",  # or a command that times out keeps the CLI alive
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",  # or one call could leave notes for the next, unseen by the lab
    "DISABLE_AUTOUPDATER": "1",
}


def environment(env: Mapping[str, str], login: Login, timeout: float) -> dict[str, str]:
    """Add the login to the environment of a tree's programs. An `agent_cmd` gets this too: it may start `claude`."""
    result = dict(env)
    for name, value in without_git(login.env).items():
        aimed_at_the_tree = name == "PATH" or env.get(name) != os.environ.get(name)
        if not aimed_at_the_tree:
            result[name] = value
    for name in login.withheld:
        result.pop(name, None)
    result.pop("CLAUDECODE", None)  # some versions refuse to start inside another session
    result.setdefault("CLAUDE_CODE_MAX_RETRIES", "3")  # the loop waits out a longer outage itself
    result.update(_UNATTENDED)
    # A measurement may wait for its turn on the machine, so one command may take as long as the whole call.
    milliseconds = str(round(timeout * 1000))
    result["BASH_DEFAULT_TIMEOUT_MS"] = milliseconds
    result["BASH_MAX_TIMEOUT_MS"] = milliseconds
    return result


def sandbox_environment(private: Path) -> dict[str, str]:
    """Give a sandboxed call temporary files of its own, and not the folder that all the user's sessions share."""
    return {"TMPDIR": str(private), "CLAUDE_CODE_TMPDIR": str(private)}


def arguments(call: Call, private: Path) -> list[str]:
    """Build the command for a call. Its settings are written to the folder `private`."""
    settings = dict(call.login.settings)
    if call.shell and call.shell.sandboxed:
        settings.update(sandbox.settings(writable=call.writable, secret=call.secret))
    argv = [PROGRAM, "-p"]
    argv += ["--output-format", "stream-json", "--verbose"]
    argv += ["--model", call.model]
    argv += ["--max-turns", str(call.max_turns)]
    argv += ["--json-schema", json.dumps(SCHEMAS[call.role])]
    argv += _only_these_settings(settings, private)
    argv += ["--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence"]
    if call.max_usd:
        argv += ["--max-budget-usd", f"{call.max_usd:.4f}"]
    return argv + permissions.arguments(call)


def status_arguments(login: Login, private: Path) -> list[str]:
    """Build the command that asks whether a call would be logged in."""
    return [PROGRAM, *_only_these_settings(login.settings, private), "auth", "status"]


def _only_these_settings(settings: Json, private: Path) -> list[str]:
    argv = ["--setting-sources", ""]
    if settings:
        path = private / "settings.json"  # they may hold a key, and other users can read a command line
        path.write_text(json.dumps(settings))
        argv += ["--settings", str(path)]
    return argv
