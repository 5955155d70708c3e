"""Hand work to free workers until a limit is reached. One worker takes the same path as many."""

from __future__ import annotations

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass

from autoresearch import events
from autoresearch.errors import Cancelled
from autoresearch.loop.briefing import guidance
from autoresearch.loop.experiment.evidence import Attempt
from autoresearch.loop.experiment.pipeline import Pipeline
from autoresearch.loop.run import attempts
from autoresearch.loop.run.endings import Endings
from autoresearch.loop.run.monitor import Monitor
from autoresearch.loop.run.recover import MAX_TRIES
from autoresearch.loop.shared.agents import Question
from autoresearch.loop.shared.lifetime import STOPPED
from autoresearch.loop.shared.session import Session, Worker
from autoresearch.memory import read_reply
from autoresearch.records import Finding
from autoresearch.system import process

RESCORE = "re-score"
RESEARCH = "research"


@dataclass(frozen=True)
class Task:
    name: str  # an experiment's id, RESCORE or RESEARCH
    worker: Worker
    work: Callable[[], None]


class Scheduler:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.lab = session.lab
        self.state = session.lab.state
        self.lifetime = session.lifetime
        self.monitor = Monitor(session)
        self.endings = Endings(session)
        self.workers = [session.worker(slot) for slot in range(session.limits.workers)]
        self.active: dict[Future[None], Task] = {}

    def run(self) -> None:
        with ThreadPoolExecutor(len(self.workers)) as pool:
            try:
                while self.active or self.lifetime.ending is None:
                    with suppress(Cancelled):  # a stop can arrive during the health command
                        self._obey_user()
                        self.monitor.tick()
                        self._hand_out(pool)
                    self._collect()
            except BaseException:
                process.cancel.set()  # or the pool would wait for every call under way
                raise

    def _obey_user(self) -> None:
        """A stop, or a pause by hand, cancels what is under way; committed changes are judged later."""
        if process.stopping.is_set():
            self.lifetime.end(STOPPED, now=True)
        elif "pause" in self.state.modes and self.active:
            process.cancel.set()
        elif process.cancel.is_set() and not self.active and self.lifetime.ending is None:
            process.cancel.clear()

    def _hand_out(self, pool: ThreadPoolExecutor) -> None:
        busy = [task.worker for task in self.active.values()]
        for worker in self.workers:
            if worker in busy:
                continue
            task = self._next_task(worker)
            if task is None:
                return
            self.active[pool.submit(self._perform, task)] = task

    def _collect(self) -> None:
        if self.active:
            for future in wait(self.active, 0.1, FIRST_COMPLETED).done:
                del self.active[future]
                future.result()
        elif self.lifetime.ending is None:
            time.sleep(0.1)

    def _perform(self, task: Task) -> None:
        phases = self.session.phases
        phases[task.name] = "start" if task.name in self.state.unfinished else task.name
        try:
            with suppress(Cancelled):
                task.work()
        finally:
            del phases[task.name]
            with self.lab.transaction():
                abandoned = self.state.unfinished.get(task.name)
                if abandoned and not abandoned.built:
                    self.lab.record(events.Voided(task.name))

    def _next_task(self, worker: Worker) -> Task | None:
        session = self.session
        running = [task.name for task in self.active.values()]
        if self.lifetime.ending or process.cancel.is_set() or not self.endings.within_limits(running):
            return None
        if not session.modes.halt_work():
            self.monitor.check_machine()
        if session.modes.halt_work():
            return None
        self.lab.save_snapshot(only_if_stale=True)
        with self.lab.transaction():
            if session.rescorer.is_due() and RESCORE not in running:
                return Task(RESCORE, worker, lambda: self._rescore(worker))
            if waiting := attempts.unjudged(self.state, running) or attempts.approved(self.lab):
                return self._experiment(worker, waiting)
            if not self.endings.worth_building(running):
                return None
            program = session.prompts.program()
            if RESEARCH not in running and (question := guidance.wants_ideas(self.lab, program)):
                return Task(RESEARCH, worker, lambda: self._research(worker, question))
            topic = guidance.pick_open_topic(self.lab, program, worker.tree.clone.git, self.session.log.say)
            return self._experiment(worker, attempts.start(self.lab, topic))

    def _experiment(self, worker: Worker, attempt: Attempt) -> Task:
        pipeline = Pipeline(self.session, worker, attempt)
        if len(self.state.unfinished[attempt.id].deaths) < MAX_TRIES:
            return Task(attempt.id, worker, pipeline.run)
        fatal = Finding("crash", "eval", f"the runner died {MAX_TRIES} times while judging it")
        return Task(attempt.id, worker, lambda: pipeline.refuse(fatal))

    def _rescore(self, worker: Worker) -> None:
        with self.session.promotion:
            self.session.rescorer.run(worker.bench)

    def _research(self, worker: Worker, question: str) -> None:
        session = self.session
        with self.lab.mutex:
            recalled = guidance.recall(self.lab, "researcher", question, session.budget.tight)
            commit = self.state.incumbent.commit
        prompt = session.prompts.researcher(question, recalled.text)
        answer = session.agents.ask_reader(Question("researcher", prompt), worker.tree, commit)
        with self.lab.transaction():
            guidance.add_ideas(self.lab, read_reply.researcher(answer.data))
