"""The parts that a run's workers share, wired together. Each part owns one concern; this holds no state of its own."""

from __future__ import annotations

import threading
from dataclasses import dataclass

from autoresearch.events import Limits
from autoresearch.gate import editable
from autoresearch.gate.bench import Bench
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab.guarded import GuardedLab
from autoresearch.lab.runs import Runs
from autoresearch.lab.worktree import WorkTree
from autoresearch.loop.briefing.prompts import Prompts
from autoresearch.loop.shared import limits as run_limits
from autoresearch.loop.shared.agents import Agents
from autoresearch.loop.shared.budget import Budget
from autoresearch.loop.shared.lifetime import Lifetime
from autoresearch.loop.shared.log import Log
from autoresearch.loop.shared.modes import Modes
from autoresearch.loop.shared.notify import Notifier
from autoresearch.loop.shared.recorder import Recorder
from autoresearch.loop.shared.rescorer import Rescorer
from autoresearch.loop.shared.watchdog import Watchdog
from autoresearch.loop.workbench.ration import Ration
from autoresearch.loop.workbench.workbench import Workbench
from autoresearch.rules import policy
from autoresearch.views.files import Publisher


@dataclass(frozen=True)
class Worker:
    tree: WorkTree  # the agent's
    bench: Bench
    workbench: Workbench


class Session:
    def __init__(self, lab: GuardedLab, evaluator: Evaluator, log: Log, limits: Limits) -> None:
        config = evaluator.config
        self.lab = lab
        self.evaluator = evaluator
        self.config = config
        self.log = log
        self.limits = limits
        self.policy = editable.policy_for(evaluator.clone, config, lab.state.baseline.commit)
        self.prompts = Prompts(lab, config, self.policy)
        self.runs = Runs(lab.folder, config.runs_max_mb)
        self.publisher = Publisher(lab)
        self.notifier = Notifier(lab, config.notify_cmd)

        self.modes = Modes(lab)
        self.lifetime = Lifetime(lab, self.modes, limits.seconds)
        self.budget = Budget(lab, self.modes, self.lifetime, run_limits.caps(config, limits), limits.workers)
        self.agents = Agents(evaluator, self.budget, self.lifetime, log)
        self.rescorer = Rescorer(lab, log)
        self.watchdog = Watchdog(lab, evaluator.pins, self.publisher, self.lifetime, log)
        self.recorder = Recorder(
            lab=lab,
            kind=config.goal_kind,
            artifacts_max_mb=config.artifacts_max_mb,
            has_elsewhere=len(policy.editable(self.policy)) > 1,
            runs=self.runs,
            publisher=self.publisher,
            notifier=self.notifier,
            log=log,
            modes=self.modes,
        )

        self.ration = Ration()
        self.promotion = threading.Lock()  # whoever holds it knows that the incumbent will not change
        self.phases: dict[str, str] = {}  # what each piece of work is doing now, for the heartbeat
        evaluator.on_outage = self.lifetime.wait_out

    def worker(self, slot: int) -> Worker:
        tree = self.evaluator.tree(f"build-{slot}")
        bench = Bench(self.evaluator, slot)
        workbench = Workbench(
            lab=self.lab,
            runs=self.runs,
            policy=self.policy,
            tree=tree,
            bench=bench,
            profiles=self.prompts.profiles,
            ration=self.ration,
            is_dear=lambda: self.lab.state.baseline.seconds > 60,
        )
        return Worker(tree, bench, workbench)
