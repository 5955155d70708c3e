"""Hand work to free workers until a limit is reached. One worker takes the same path as many."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

from autoresearch.errors import Cancelled
from autoresearch.gate import selftest
from autoresearch.loop.briefing import guidance
from autoresearch.loop.experiment import outcome
from autoresearch.loop.experiment import pipeline as experiment
from autoresearch.loop.experiment.trial import Evidence, Trial
from autoresearch.loop.run.monitor import Monitor
from autoresearch.loop.run.recover import MAX_TRIES
from autoresearch.loop.shared import calls, rescore
from autoresearch.loop.shared.session import STOPPED, Ending, Session, Worker
from autoresearch.memory.sanitise import clean_reply
from autoresearch.records import KEPT, Finding, Topic
from autoresearch.rules import budget
from autoresearch.system import process

AGENT_FAILURES = 5  # in a row: then the agent is broken, not unlucky
RESCORE, RESEARCH = "re-score", "research"
Task = tuple[str, Callable[[], None]]


class Scheduler:
    def __init__(self, session: Session) -> None:
        self.session, self.lab, self.state = session, session.lab, session.lab.state
        self.monitor = Monitor(session)
        self.excused = 0  # calls that the budget cut short say nothing of the agent
        self.active: dict[Future[None], tuple[str, Worker]] = {}

    def run(self) -> None:
        with ThreadPoolExecutor(len(self.session.workers)) as pool:
            try:
                while self._step(pool):
                    pass
            except BaseException:
                process.cancel.set()  # or the pool would wait for every call in flight
                raise

    def _step(self, pool: ThreadPoolExecutor) -> bool:
        session = self.session
        with suppress(Cancelled):  # a stop can arrive during the health command
            self._obey_user()
            self.monitor.tick()
            busy = [worker for _, worker in self.active.values()]
            for worker in (worker for worker in session.workers if worker not in busy):
                task = self._next_task(worker)
                if task is None:
                    break
                self.active[pool.submit(self._guarded, *task)] = (task[0], worker)
        if not self.active:
            if session.ending is None:
                time.sleep(0.1)
            return session.ending is None
        for future in wait(self.active, 0.1, FIRST_COMPLETED).done:
            del self.active[future]
            future.result()
        return True

    def _obey_user(self) -> None:
        """A stop, or a pause by hand, cancels what is in flight; committed changes are judged later."""
        if process.stopping.is_set():
            self.session.end(STOPPED, now=True)
        elif self.state.modes.get("pause") and self.active:
            process.cancel.set()
        elif process.cancel.is_set() and not self.active and self.session.ending is None:
            process.cancel.clear()

    def _guarded(self, name: str, task: Callable[[], None]) -> None:
        self.session.phases[name] = name if name in (RESCORE, RESEARCH) else "start"
        try:
            task()
        except Cancelled:
            pass
        finally:
            del self.session.phases[name]
            with self.lab.transaction():
                if name in self.state.flight and not self.state.flight[name].get("commit"):
                    self.lab.append("void", id=name)

    def _next_task(self, worker: Worker) -> Task | None:
        session, names = self.session, [name for name, _ in self.active.values()]
        if session.ending or process.cancel.is_set() or not self._within_limits(names):
            return None
        if not session.in_mode("pause", "emergency"):
            self.monitor.check_machine()
        if session.in_mode("pause", "emergency"):
            return None
        self.lab.save_snapshot(only_if_stale=True)
        with self.lab.transaction():
            if rescore.due(session) and RESCORE not in names:
                return RESCORE, partial(rescore.run, session, worker)
            trial = self._unjudged(worker, names) or self._approved(worker)
            if trial is None and self._worth_building(names):
                question = guidance.wants_ideas(self.lab, session.prompts.program()) if RESEARCH not in names else ""
                if question:
                    return RESEARCH, partial(_research, session, worker, question)
                trial = self._start(worker, guidance.pick_topic(self.lab, session.prompts.program()))
        return (trial.id, partial(self._conduct, trial)) if trial else None

    def _within_limits(self, names: list[str]) -> bool:
        session, most = self.session, self.session.limits["iterations"]
        with self.lab.mutex:
            done, running = self.state.run["done"], sum(name in self.state.flight for name in names)
        if time.time() >= session.deadline:
            session.end(Ending("the time limit was reached"))
        elif most is not None and done >= most:
            session.end(Ending("the iteration limit was reached"))
        return session.ending is None and (most is None or done + running < most)

    def _worth_building(self, names: list[str]) -> bool:
        """Ends the run when it is not, unless work in flight could still change that."""
        session, done, stall = self.session, self.state.run["done"], self.session.limits["stall"]
        last = self.state.recent(min(done, max(stall, AGENT_FAILURES)))
        allowance, ending = calls.allowance(session), None
        if isinstance(allowance, budget.Spent):
            self.excused = done
        if why := outcome.ceiling(session):
            ending = Ending(selftest.no_headroom(session.judge, why, self.state.baseline))
        elif done - self.excused >= AGENT_FAILURES and all(row.cause == "agent" for row in last[-AGENT_FAILURES:]):
            ending = Ending(f"{AGENT_FAILURES} times running {last[-1].reason}; run `autoresearch doctor`", 1, True)
        elif stall and len(last) >= stall and not any(row.status in KEPT for row in last[-stall:]):
            ending = Ending(f"{stall} experiments in a row brought no keep (stall_limit)")
        if not names and ending:
            session.end(ending)
        elif not names and isinstance(allowance, budget.Spent):
            calls.out_of_budget(session, allowance)
        return ending is None and isinstance(allowance, budget.Grant)

    def _start(self, worker: Worker, topic: Topic, approves: str = "") -> Trial:
        name = self.state.next_id()
        self.lab.append("start", id=name, topic=vars(topic), approves=approves)
        return Trial(self.session, worker, name, topic, Evidence(self.state.line), approves)

    def _unjudged(self, worker: Worker, names: list[str]) -> Trial | None:
        for name, flight in self.state.flight.items():
            if name not in names:
                known = {key: flight[key] for key in ("approves", "base", "commit", "reply", "recalled")}
                return Trial(self.session, worker, name, Topic(**flight["topic"]), Evidence(self.state.line), **known)
        return None

    def _approved(self, worker: Worker) -> Trial | None:
        taken = {flight["approves"] for flight in self.state.flight.values()}
        for name in (name for name, state in self.state.held.items() if state == "approved" and name not in taken):
            held = self.state.experiments[name]
            trial = self._start(worker, Topic("approval"), name)
            trial.base, trial.commit = held.base, held.commit
            trial.reply = clean_reply("builder", {"description": held.description})
            self.lab.append("built", id=trial.id, base=held.base, commit=held.commit, reply=trial.reply, recalled=[])
            return trial
        return None

    def _conduct(self, trial: Trial) -> None:
        trial.worker.bench.transcript.clear()
        if len(self.state.flight[trial.id].get("deaths", ())) >= MAX_TRIES:
            outcome.record(trial, Finding("crash", "eval", f"the runner died {MAX_TRIES} times while judging it"))
        else:
            experiment.run(trial)


def _research(session: Session, worker: Worker, question: str) -> None:
    lab, tree = session.lab, worker.tree
    with lab.mutex:
        recalled, tip = guidance.recall(lab, "researcher", question, session.budget_tight), lab.state.line.tip
    prompt = session.prompts.researcher(question, recalled.text)
    about = {"id": "", "level": 1, "approval": ""}
    reply = calls.ask(session, "researcher", prompt, tree, lambda: tree.reset(tip), about)
    with lab.transaction():
        guidance.add_ideas(lab, clean_reply("researcher", reply.data)["ideas"])
