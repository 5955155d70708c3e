"""`--dry-run`: ask the read-only researcher what it would try. Nothing under the repo is written."""

from __future__ import annotations

import os
from dataclasses import replace

from autoresearch.agent import client
from autoresearch.errors import LabError
from autoresearch.gate import baseline
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import config
from autoresearch.lab.clone import Clone
from autoresearch.lab.folder import Folder
from autoresearch.lab.store import Lab
from autoresearch.lab.worktree import WorkTree
from autoresearch.loop.briefing import guidance
from autoresearch.loop.briefing.prompts import Prompts
from autoresearch.loop.run import study
from autoresearch.loop.shared import calls, limits
from autoresearch.memory.sanitise import clean_reply
from autoresearch.rules.secrets import mask
from autoresearch.system import process
from autoresearch.system.files import locked
from autoresearch.views.text import plain


def run(folder: Folder, request: limits.Request) -> int:
    lab, settings = Lab(folder), config.load(folder.config)
    clone, start = Clone(folder, lab.state.id), lab.state.baseline
    if problem := client.missing(settings.agent_cmd):
        raise LabError(problem)
    allowed = limits.resolve(request, settings, lab.state.run)
    print(
        f"Dry run: one read-only call, no edit and no eval. A real run's limits: {limits.describe(settings, allowed)}"
    )
    print(f"Billing: {client.billing(os.environ, settings.use_api_key, settings.agent_cmd)}", flush=True)
    question = f"Propose the next {min(allowed['iterations'] or 5, 5)} experiments, the most promising first."
    prompts = Prompts(lab, settings, baseline.policy_for(clone, settings, start.commit))
    prompt = prompts.researcher(question, guidance.recall(lab, "researcher", question).text)
    caps = limits.caps(settings, allowed)
    usd, tokens = (
        min((cap for name, cap in caps.items() if cap and name.endswith(unit)), default=0) for unit in ("usd", "tokens")
    )
    with locked(clone.cache), process.guarded(f"dry-{clone.lab_id}-{os.getpid()}"):
        tree = WorkTree(clone, "dry")
        tree.reset(study.starting_point(lab, clone)[0])
        call = calls.describe(Evaluator(clone, settings, "dry"), "researcher", prompt, tree)
        reply = client.start(replace(call, max_usd=usd, max_tokens=int(tokens)))
    if reply.outcome not in ("ok", "no_reply"):
        raise LabError(f"the researcher did not answer: {mask(reply.text)}")
    ideas = clean_reply("researcher", reply.data)["ideas"]
    for rank, idea in enumerate(ideas, 1):
        print(
            f"{rank}. {plain(idea['description'])}"
            + (f"\n   {plain(idea['rationale'])}" if idea.get("rationale") else "")
        )
    print(f"{len(ideas)} ideas, ${reply.usd or 0:.2f}. Nothing was written.")
    return 0
