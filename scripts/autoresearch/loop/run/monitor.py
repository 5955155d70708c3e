"""The runner's pulse: the heartbeat, and the modes that come from the machine, the clock and the user."""

from __future__ import annotations

import shutil
import time

from autoresearch.gate.result import last_words
from autoresearch.lab import lock
from autoresearch.loop.shared import notify
from autoresearch.loop.shared.session import Session
from autoresearch.records import Json
from autoresearch.rules import modes
from autoresearch.system import machine, process
from autoresearch.views.text import plain

BEAT_EVERY = 5.0
RECHECK_EVERY = 2.0
HEALTH_TIMEOUT = 30
DAY = 86400


class Monitor:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._beaten: tuple[float, dict[str, str]] = (0.0, {})
        self._checked = 0.0
        self._mode: Json = modes.NORMAL
        self._digested = (time.time(), session.lab.state.run["done"])

    def tick(self) -> None:
        """Deadlines are read off the wall clock, so a suspended laptop wakes to the right state."""
        session, state, now = self.session, self.session.lab.state, time.time()
        with session.lab.transaction():
            for cause in [cause for cause, entry in state.modes.items() if (entry["until"] or now + 1) <= now]:
                session.lift_mode(cause)
            self._check_queue()
            self._announce(modes.current(state.modes))
            if now - self._digested[0] >= DAY:
                summary = notify.digest(session.lab, state.recent(state.run["done"] - self._digested[1]))
                session.notifier.send("digest", f"{len(summary['keeps'])} kept in the last day", digest=summary)
                self._digested = (now, state.run["done"])
        if session.in_mode("emergency") and now - self._checked > RECHECK_EVERY:
            self.check_machine()
        phases = dict(session.phases)
        if abs(now - self._beaten[0]) > (0.2 if phases != self._beaten[1] else BEAT_EVERY):
            lock.beat(session.folder.path, phases)
            self._beaten = (now, phases)

    def check_machine(self) -> None:
        session = self.session
        free = min(shutil.disk_usage(path).free for path in (session.folder.root, session.clone.cache))
        why = modes.shortage(machine.memory_used(), free)
        if not why and session.config.health_cmd:
            ran = process.run(process.shell(session.config.health_cmd), session.folder.root, HEALTH_TIMEOUT)
            known = session.lab.state.modes.get("machine", {}).get("why", "")
            failure = known if known.startswith("health_cmd") else f"health_cmd failed: {last_words(ran)}".rstrip(": ")
            why = "" if ran.ok else failure
        if why:
            session.set_mode("machine", "emergency", why, "the cause clearing")
        else:
            session.lift_mode("machine")
        self._checked = time.time()

    def _check_queue(self) -> None:
        session, most = self.session, self.session.config.max_held
        if most and sum(state == "waiting" for state in session.lab.state.held.values()) > most:
            session.set_mode(
                "queue", "pause", f"more than {most} changes are held", "`autoresearch approve` or `reject`"
            )
        else:
            session.lift_mode("queue")

    def _announce(self, mode: Json) -> None:
        if mode == self._mode:
            return
        until = time.strftime(" until %Y-%m-%d %H:%M:%S", time.localtime(mode["until"])) if mode["until"] else ""
        text = plain(
            f"Mode {mode['mode']}{until}" + (f": {mode['why']}. Lifted by: {mode['lift']}." if mode["why"] else ".")
        )
        self.session.log.say(text)
        self.session.notifier.send("mode", text, **{key: mode[key] for key in modes.NORMAL})
        self._mode = mode
