"""Fill the prompt templates. Whatever a model or a program wrote goes in fenced as data."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from string import Template

from autoresearch.agent.claude.files import GUIDES
from autoresearch.errors import UsageError
from autoresearch.lab.config import Config
from autoresearch.lab.store import Lab
from autoresearch.loop.briefing import study
from autoresearch.memory.sanitise import defuse, fence
from autoresearch.records import Role, Score, Topic
from autoresearch.rules import policy
from autoresearch.rules.secrets import mask
from autoresearch.system.files import read_user_text, resource

MAX_PROGRAM = 1 << 20
MAX_GUIDE = 100_000
MAX_DIFF = 400_000


def read_program(root: Path, config: Config) -> str:
    path = root / config.program_md
    if not path.is_file():
        raise UsageError(f"{path} is missing; write it, or correct program_md in .lab/config.json")
    return read_user_text(path, MAX_PROGRAM)


class Prompts:
    def __init__(self, lab: Lab, config: Config, rules: policy.Policy) -> None:
        self.lab = lab
        self.config = config
        templates = (resource("templates") / "prompts").glob("*.md")
        self._templates = {path.stem: Template(path.read_text()) for path in templates}
        self._rules = defuse(policy.describe(rules))
        self._program = read_program(lab.folder.root, config)

    def program(self) -> str:
        """Read afresh, so that the user can steer a run. While it is half saved, the last good text serves."""
        with suppress(UsageError, OSError):
            self._program = read_program(self.lab.folder.root, self.config)
        return self._program

    def builder(self, topic: Topic, recalled: str, shell: str) -> str:
        task = "Choose the change that you expect to gain the most."
        if topic.text:
            task = f"Work on this topic, from the {topic.source} source:\n\n{topic.text}"
        assignment = "\n\n".join([task, *topic.steer])
        return self._fill("builder", topic=defuse(assignment), memory=recalled, shell=defuse(shell))

    def researcher(self, question: str, recalled: str) -> str:
        return self._fill("researcher", question=defuse(question), memory=recalled)

    def critic(self, description: str, diff: str, result: str, recalled: str, score: Score) -> str:
        shown_diff = fence(diff[:MAX_DIFF])
        if len(diff) > MAX_DIFF:
            shown_diff += "\n(The diff is cut here. Read the rest from the files.)"
        slices = study.weak_slices(score, self.lab.state.baseline.goal)
        claim = "\n".join([f"The builder says: {description}", result, *slices])
        return self._fill("critic", claim=fence(claim), diff=shown_diff, memory=recalled)

    def _fill(self, role: Role, **parts: str) -> str:
        with self.lab.mutex:
            goal = study.goal(self.lab.state, self.config)
            failing = study.what_fails(self.lab.state)
        text = self._templates[role].substitute(
            parts,
            goal=defuse(goal),
            standing=fence(failing),
            rules=self._rules,
            program=defuse(self.program()),
            guide=defuse(self._guide()),
        )
        return mask(text)

    def _guide(self) -> str:
        """From the checkout, where the builder cannot rewrite its own instructions."""
        paths = [self.lab.folder.root / name for name in GUIDES]
        distinct = {path.resolve(): path for path in paths if path.is_file()}  # one is often a link to the other
        texts = []
        for path in distinct.values():
            text = path.read_text(encoding="utf-8-sig", errors="replace")
            texts.append(f"From {path.name}:\n\n{text[:MAX_GUIDE]}")
        return "\n\n".join(texts) or "The repo has no CLAUDE.md or AGENTS.md."
