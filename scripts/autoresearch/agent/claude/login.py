"""Which account `claude` uses, and who pays for it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from autoresearch.system import process

_VARIABLE_PREFIXES = ("ANTHROPIC_", "CLAUDE")
_API_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")  # either silently beats a subscription login
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Vertex",
    "CLAUDE_CODE_USE_FOUNDRY": "Foundry",
}


def without_account(env: Mapping[str, str]) -> dict[str, str]:
    """Drop every variable of Claude's, as any of them may hold a credential."""
    return {name: value for name, value in env.items() if not name.startswith(_VARIABLE_PREFIXES)}


def without_api_keys(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _API_KEYS}


def billing(env: Mapping[str, str], use_api_key: bool, agent_cmd: str) -> str:
    """Say who pays for the calls."""
    key = next((name for name in _API_KEYS if env.get(name)), "")
    withheld = ""
    if key and not use_api_key:
        withheld = f"; {key} is not passed on, as use_api_key is off"
    if agent_cmd:
        return f"whatever agent_cmd uses{withheld}"
    for name, cloud in _CLOUDS.items():
        if env.get(name, "") not in ("", "0"):
            return f"your {cloud} account, per token"
    if key and use_api_key:
        return f"API key ({key}), per token"
    return f"your claude login (on a subscription, dollars are list-price estimates){withheld}"


def login_problem(env: Mapping[str, str], cwd: Path) -> str:
    """Ask `claude` whether it is logged in. Only `doctor` does, because polling can spoil a token refresh."""
    status = process.run(["claude", "auth", "status"], cwd=cwd, timeout=30, env=env)
    return "" if status.ok else "claude is not logged in; run `claude` and /login"
