"""Hand work to free workers until a limit is reached. One worker takes the same path as many."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from autoresearch import events
from autoresearch.errors import Cancelled
from autoresearch.gate.bench import Bench
from autoresearch.loop.briefing import guidance
from autoresearch.loop.experiment.evidence import Attempt
from autoresearch.loop.experiment.pipeline import Pipeline
from autoresearch.loop.night import pending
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
PROVE = "prove"
_MEASURING = ("measure", "confirm", "holdout", "critic", "prove")


@dataclass(frozen=True)
class Task:
    name: str  # an experiment's id, RESCORE, RESEARCH or PROVE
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
        self.workers = session.workers()
        self._redone: set[str] = set()
        self.active: dict[Future[None], Task] = {}

    def run(self) -> None:
        self._alone(pending.take_up)
        self._run_experiments()
        ending = self.lifetime.ending
        if ending and not ending.interrupted:
            self._alone(pending.prove_last)

    def _alone(self, work: Callable[[Session, Bench], None]) -> None:
        """Work on the provisional changes, while this thread keeps the heartbeat and listens for a stop."""
        if not self.state.provisional:
            return
        worker = self.workers[0]
        task = Task(PROVE, worker, lambda: work(self.session, worker.bench))
        with self._pool() as pool:
            self.active[pool.submit(self._perform, task)] = task
            while self.active:
                with suppress(Cancelled):
                    self._obey_user()
                    self.monitor.tick()
                self._collect()

    def _run_experiments(self) -> None:
        with self._pool() as pool:
            while self.active or self.lifetime.ending is None:
                with suppress(Cancelled):  # a stop can arrive during the health command
                    self._obey_user()
                    self.monitor.tick()
                    self._hand_out(pool)
                self._collect()

    @contextmanager
    def _pool(self) -> Iterator[ThreadPoolExecutor]:
        with ThreadPoolExecutor(len(self.workers)) as pool:
            try:
                yield pool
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
        for worker in self.workers:
            if not self._is_free(worker):
                continue
            task = self._next_task(worker)
            if task is None:
                return
            self.active[pool.submit(self._perform, task)] = task

    def _is_free(self, worker: Worker) -> bool:
        """A worker and its spare count as one, except that a builder may think during a dear measurement."""
        for task in self.active.values():
            if task.worker is worker:
                return False
            if task.worker.tree.worker == worker.tree.worker:
                is_measuring = self.session.phases.get(task.name) in _MEASURING
                if not (is_measuring and self.session.night.overlaps):
                    return False
        return True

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
            # Between dear screens, a routine re-score would only keep the next builder from starting.
            is_busy_night = session.night.screens and session.night.overlaps
            if session.rescorer.is_due(routinely=not is_busy_night) and RESCORE not in running:
                return Task(RESCORE, worker, lambda: self._rescore(worker))
            if waiting := attempts.unjudged(self.state, running) or attempts.approved(self.lab):
                return self._experiment(worker, waiting)
            if not self.endings.worth_building(running):
                return None
            program = session.prompts.program()
            if RESEARCH not in running and (question := guidance.wants_ideas(self.lab, program)):
                return Task(RESEARCH, worker, lambda: self._research(worker, question))
            topic = attempts.overtaken(self.state, self._redone) if session.night.overlaps else None
            topic = topic or guidance.pick_open_topic(self.lab, program, worker.tree.clone.git, session.log.say)
            return self._experiment(worker, attempts.start(self.lab, attempts.aware_of_others(self.state, topic)))

    def _experiment(self, worker: Worker, attempt: Attempt) -> Task:
        pipeline = Pipeline(self.session, worker, attempt)
        if len(self.state.unfinished[attempt.id].deaths) < MAX_TRIES:
            return Task(attempt.id, worker, pipeline.run)
        fatal = Finding("crash", "eval", f"the runner died {MAX_TRIES} times while judging it")
        return Task(attempt.id, worker, lambda: pipeline.refuse(fatal))

    def _rescore(self, worker: Worker) -> None:
        with worker.station, self.session.promotion:
            self.session.rescorer.run(worker.bench, self.session.night.rescore_reads_goal())

    def _research(self, worker: Worker, question: str) -> None:
        session = self.session
        with self.lab.mutex:
            recalled = guidance.recall(self.lab, "researcher", question, session.budget.tight)
            commit = self.state.incumbent.commit
        prompt = session.prompts.researcher(question, recalled.text)
        answer = session.agents.ask_reader(Question("researcher", prompt), worker.tree, commit)
        with self.lab.transaction():
            guidance.add_ideas(self.lab, read_reply.researcher(answer.data))
