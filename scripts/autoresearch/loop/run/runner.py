"""A run from the lock to the summary: preflight, recovery, the loop, and a clean end."""

from __future__ import annotations

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

from autoresearch.agent import client
from autoresearch.errors import Cancelled, LabError, explain
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import config, lock, pins
from autoresearch.lab.clone import Clone
from autoresearch.lab.folder import Folder
from autoresearch.lab.guarded import GuardedLab
from autoresearch.loop.briefing import prompts
from autoresearch.loop.experiment import checks
from autoresearch.loop.run import recover, study
from autoresearch.loop.run.schedule import Scheduler
from autoresearch.loop.shared import limits, notify
from autoresearch.loop.shared.log import Log
from autoresearch.loop.shared.session import STOPPED, Ending, Session
from autoresearch.rules import tripwires
from autoresearch.rules.verdict import names
from autoresearch.system import isolate, process
from autoresearch.system.files import resource
from autoresearch.views.terminal import run_summary
from autoresearch.views.text import number, plain
from autoresearch.views.why import why_doc

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def exclusive(folder: Folder, accept_changes: bool = False) -> Iterator[tuple[GuardedLab, Evaluator]]:
    """The lab, locked and recovered, with a pinned judge. From here a signal cancels whatever runs."""
    folder.require_lab()
    settings = config.load(folder.config)
    with lock.hold(folder.path):
        for number_ in _SIGNALS:
            if signal.getsignal(number_) != signal.SIG_IGN or number_ != signal.SIGHUP:  # honour nohup
                signal.signal(number_, lambda *_: process.stop())
        lab = GuardedLab(folder)
        clone = Clone(folder, lab.state.id)
        with process.guarded(clone.cache.name):
            _check_pins(lab, pins.Pins(folder, settings), accept_changes)
            judge = Evaluator(clone, settings, "run")
            judge.on_launch = lambda call: lab.append("outside", **call)
            lab.guard(clone.cache / "journal-copy.jsonl")
            for name in recover.recover(lab, judge):
                folder.run_dir(name).mkdir(parents=True, exist_ok=True)
                (folder.run_dir(name) / "why.md").write_text(why_doc(lab.keep_event(name)), errors="replace")
            yield lab, judge


def _check_pins(lab: GuardedLab, now: pins.Pins, accept: bool) -> None:
    """A change made while a run lasted, or that a kill left unexplained, may be the agent's."""
    state, changed = lab.state, []
    if state.tampered or (state.flight and not state.run["end"]):
        changed = pins.differing(state.run["pins"], now.exact)
    if changed and not accept:
        what = names([f".lab/{name}" for name in changed])
        raise LabError(f"{what} changed during the last run; undo that, or run again with --accept-changes")
    if state.tampered:
        lab.append("tamper", paths=[])


def preflight(judge: Evaluator) -> None:
    prompts.read_program(judge.folder.root, judge.config)
    if wrong := tripwires.replay(json.loads((resource("assets") / "tripwires.json").read_text())):
        raise LabError(f"the safety rules misjudge their own samples ({names(wrong)}); run `autoresearch upgrade`")
    launcher = judge.launcher.check(judge.folder.path) if judge.launcher else ""
    if problem := client.missing(judge.config.agent_cmd) or launcher:
        raise LabError(problem)


def run(folder: Folder, request: limits.Request) -> int:
    with exclusive(folder, request.accept_changes) as (lab, judge):
        log, last = Log(folder.path), dict(lab.state.run)
        if last and not last["end"] and (beat := lock.last_beat(folder.path)).get("pid") == last["pid"]:
            last["last_t"] = max(last["last_t"], beat["t"])
        try:
            preflight(judge)
            study.settle(lab, judge, lambda text: log.say(plain(text)))
        except LabError as error:
            notifier = notify.Notifier(lab, judge.config.notify_cmd)
            notifier.send("needs_person", str(error))
            notifier.close()
            raise
        allowed = limits.resolve(request, judge.config, last)
        lab.append("run", **allowed, pid=os.getpid(), pins=judge.pins.exact)
        session = Session(lab, judge, log, allowed)
        session.publisher.rebuild()
        for cause in ("outage", "budget"):  # the login or the caps may have changed; the next call will tell
            session.lift_mode(cause)
        _introduce(session)
        return _conduct(session)


def _introduce(session: Session) -> None:
    state, settings, say = session.lab.state, session.config, session.log.say
    goal, count = state.baseline.goal, len(session.workers)
    standing = f"{number(state.line.score.value)} (baseline {number(state.baseline.score.value)})"
    say(plain(f"Branch {state.branch}: {'minimize' if goal.minimize else 'maximize'} {goal.name}, now {standing}"))
    say(f"Limits: {limits.describe(settings, session.limits)}" + (f"; {count} workers" if count > 1 else ""))
    say(f"Billing: {client.billing(os.environ, settings.use_api_key, settings.agent_cmd)}")
    if settings.offline and not settings.sandbox and (problem := isolate.offline_problem()):
        say(f"Warning: gates can reach the network: {problem}")


def _conduct(session: Session) -> int:
    lab = session.lab
    try:
        Scheduler(session).run()
    except Cancelled:
        pass
    except (LabError, OSError) as error:
        session.end(Ending(explain(error), 1, True))
    try:
        lab.verify()
        checks.tampering(session)  # a call that was cut short has no row to be blocked in
        ending = session.ending or STOPPED
        lab.append("end", reason=ending.reason, interrupted=ending.interrupted)
        session.publisher.refresh(force=True)
    except OSError as error:
        session.end(Ending(explain(error), 1))
    ending = session.ending or STOPPED
    digest = notify.digest(lab, lab.state.recent(lab.state.run["done"]))
    if ending.code:
        session.notifier.send("needs_person", ending.reason)
    session.notifier.send("finished", run_summary(lab), reason=ending.reason, digest=digest)
    session.notifier.close()
    session.log.say(run_summary(lab) if ending.code else f"{plain(_sentence(ending.reason))}\n{run_summary(lab)}")
    if ending.code:
        raise LabError(ending.reason)
    lab.save_snapshot()
    return 0


def _sentence(reason: str) -> str:
    return reason if reason[0].isupper() else f"The run has ended: {reason}."
