"""One request to the agent."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from autoresearch.records import Role


@dataclass(frozen=True)
class Call:
    """What the agent is asked, where it works, and the limits that it works within. A cap of 0 means none."""

    role: Role
    prompt: str
    cwd: Path
    env: Mapping[str, str]
    model: str
    timeout: float
    max_turns: int
    agent_cmd: str = ""  # a shell command that stands in for `claude`
    max_usd: float = 0.0
    max_tokens: int = 0
    commands: Sequence[str] = ()  # all that a builder's shell may run
    secret: Sequence[Path] = ()  # folders that no tool may read
    sandbox: bool = False
