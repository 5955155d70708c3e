"""What the workers of one run share, and the ways in which a run waits and ends."""

from __future__ import annotations

import threading
import time
from dataclasses import dataclass

from autoresearch.errors import Cancelled, Outage
from autoresearch.gate import baseline
from autoresearch.gate.bench import Bench
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab.guarded import GuardedLab
from autoresearch.lab.runs import Runs
from autoresearch.lab.worktree import WorkTree
from autoresearch.loop.briefing.prompts import Prompts
from autoresearch.loop.shared.log import Log
from autoresearch.loop.shared.notify import Notifier
from autoresearch.records import Json
from autoresearch.rules import modes, policy
from autoresearch.system import process
from autoresearch.views.files import Publisher

MAX_BACKOFF = 300


@dataclass(frozen=True)
class Ending:
    reason: str
    code: int = 0
    interrupted: bool = False  # `resume` takes over what is left of the limits


STOPPED = Ending("it was stopped", interrupted=True)


@dataclass(frozen=True)
class Worker:
    tree: WorkTree  # the agent's
    bench: Bench


class Session:
    def __init__(self, lab: GuardedLab, judge: Evaluator, log: Log, limits: Json) -> None:
        self.lab, self.judge, self.log, self.limits = lab, judge, log, limits
        self.config, self.clone, self.folder = judge.config, judge.clone, judge.folder
        self.policy = baseline.policy_for(self.clone, self.config, lab.state.baseline.commit)
        self.has_elsewhere = len(policy.editable(self.policy)) > 1
        self.prompts = Prompts(lab, self.config, self.policy)
        self.runs = Runs(self.folder, self.config.runs_max_mb)
        self.publisher = Publisher(lab)
        self.notifier = Notifier(lab, self.config.notify_cmd)
        self.workers = [Worker(judge.tree(f"build-{slot}"), Bench(judge, slot)) for slot in range(limits["workers"])]
        self.deadline = time.time() + limits["seconds"] if limits["seconds"] is not None else float("inf")
        self.promotion = threading.Lock()  # whoever holds it knows that the tip will not move
        self.phases: dict[str, str] = {}
        self.ending: Ending | None = None
        self.calls_in_flight = 0
        self.budget_tight = False
        self.outages = 0  # in a row
        self.calls_allowed = True
        self.doubted = False  # a fresh reading of the incumbent differed from its score
        judge.on_outage = self._wait_out

    def end(self, ending: Ending, now: bool = False) -> None:
        """Start no more experiments; with `now`, also cancel those in flight, and a fault outranks an earlier one."""
        if self.ending is None or ending.code > self.ending.code or (now and ending.code):
            self.ending = ending
        if now:
            process.cancel.set()

    def set_mode(self, cause: str, mode: str, why: str, lift: str, until: float | None = None) -> None:
        with self.lab.transaction():
            entry = {"mode": mode, "why": why, "lift": lift, "until": until}
            if any(self.lab.state.modes.get(cause, {}).get(key) != value for key, value in entry.items()):
                self.lab.append("mode", cause=cause, **entry)

    def lift_mode(self, cause: str) -> None:
        with self.lab.transaction():
            if cause in self.lab.state.modes:
                self.lab.append("lift", cause=cause)

    def in_mode(self, *names: str) -> bool:
        with self.lab.mutex:
            return modes.holds(self.lab.state.modes, *names)

    def back_off(self, why: str, until: float | None = None) -> None:
        """Pause every worker until the given time, or for longer with each outage in a row."""
        self.outages += 1
        soonest = time.time() + min(MAX_BACKOFF, 2 ** min(self.outages - 1, 10))
        with self.lab.transaction():
            already = self.lab.state.modes.get("outage", {}).get("until") or 0
            self.set_mode("outage", "pause", why, "waiting", max(until + 1 if until else 0, soonest, already))

    def sleep(self, seconds: float = 0.1) -> None:
        """One step of a wait, which is given up when the run ends."""
        if process.cancel.wait(seconds) or self.ending or time.time() >= self.deadline:
            raise Cancelled

    def wait_until_clear(self) -> None:
        while self.in_mode("pause", "emergency"):
            self.sleep()

    def _wait_out(self, outage: Outage) -> None:
        self.back_off(f"eval_launcher: {outage}")
        self.wait_until_clear()
