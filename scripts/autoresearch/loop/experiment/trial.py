"""An experiment in flight, and the exception that ends it short of a keep."""

from __future__ import annotations

import time
from dataclasses import dataclass, field

from autoresearch.lab.state import Line
from autoresearch.loop.shared.session import Session, Worker
from autoresearch.records import FileChange, Finding, Json, Score, Topic


class Veto(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def veto(finding: Finding | None) -> None:
    if finding:
        raise Veto(finding)


@dataclass
class Evidence:
    """What is known of a commit on one incumbent. A replay on another starts afresh."""

    line: Line
    standing: Score | None = None  # the incumbent's journaled score when judging began
    files: list[FileChange] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)
    patch: str = ""
    hold: Finding | None = None  # applies only if the change would be kept
    score: Score | None = None
    metric: float | None = None
    delta: float | None = None
    interval: Json | None = None
    critic: Json | None = None

    @property
    def before(self) -> float:
        """The incumbent's scalar in this very comparison: under noise it was measured afresh."""
        if self.metric is not None and self.delta is not None and "pairs" in (self.interval or ()):
            return self.metric - self.delta
        return self.line.score.value


@dataclass
class Trial:
    session: Session
    worker: Worker
    id: str
    topic: Topic
    evidence: Evidence
    approves: str = ""
    base: str = ""
    commit: str = ""
    reply: Json = field(default_factory=dict)
    recalled: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @property
    def description(self) -> str:
        return str(self.reply.get("description") or self.topic.text[:200] or "(no description)")

    @property
    def about(self) -> Json:
        """For the audit trail of its calls."""
        return {"id": self.id, "level": 3 if self.approves else 1, "approval": self.approves}

    def phase(self, name: str) -> None:
        self.session.phases[self.id] = name
