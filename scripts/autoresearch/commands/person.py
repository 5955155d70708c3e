"""Decisions that only a person may take."""

from __future__ import annotations

import os

from autoresearch.errors import UsageError


def require_person() -> None:
    """Refuse a command that the lab's own agent has started."""
    if os.environ.get("AUTORESEARCH_ROLE"):
        raise UsageError("only a person may do this, and AUTORESEARCH_ROLE says that the lab's agent is asking")
