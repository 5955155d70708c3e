"""Fill the prompt templates. Whatever a model or a program wrote goes in fenced as data."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from string import Template

from autoresearch.errors import UsageError
from autoresearch.lab.config import Config
from autoresearch.lab.store import Lab
from autoresearch.memory.sanitise import defuse, fence
from autoresearch.records import Score, Topic
from autoresearch.rules import cases, policy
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
        self.lab, self.config = lab, config
        self._templates = {
            path.stem: Template(path.read_text()) for path in (resource("templates") / "prompts").iterdir()
        }
        self._rules = defuse(policy.describe(rules))
        self._program = read_program(lab.folder.root, config)

    def program(self) -> str:
        """Read afresh, so that the user can steer a run. While it is half saved, the last good text serves."""
        with suppress(UsageError, OSError):
            self._program = read_program(self.lab.folder.root, self.config)
        return self._program

    def builder(self, topic: Topic, recalled: str, commands: list[str]) -> str:
        task = f"Work on this topic, from the {topic.source} source:\n\n{defuse(topic.text)}" if topic.text else (
            "Choose the change that you expect to gain the most."
        )  # fmt: skip
        shell = ", ".join(f"`{command}`" for command in commands)
        return self._fill(
            "builder",
            topic="\n\n".join([task, *map(defuse, topic.steer)]),
            memory=recalled,
            shell=f"Your shell runs only {defuse(shell)}, with any arguments." if shell else "You have no shell.",
        )

    def researcher(self, question: str, recalled: str) -> str:
        return self._fill("researcher", question=defuse(question), memory=recalled)

    def critic(self, description: str, diff: str, result: str, recalled: str, score: Score) -> str:
        cut = "\n(The diff is cut here. Read the rest from the files.)" if len(diff) > MAX_DIFF else ""
        claim = fence("\n".join([f"The builder says: {description}", result, *self._slices(score)]))
        return self._fill("critic", claim=claim, diff=fence(diff[:MAX_DIFF]) + cut, memory=recalled)

    def _fill(self, role: str, **parts: str) -> str:
        with self.lab.mutex:
            goal, standing = self._goal(), fence(self._standing())
        own = {"program": defuse(self.program()), "guide": defuse(self._guide())}
        text = self._templates[role].substitute(parts, goal=goal, standing=standing, rules=self._rules, **own)
        return mask(text)

    def _guide(self) -> str:
        """From the checkout, where the builder cannot rewrite its own instructions."""
        paths = [self.lab.folder.root / name for name in ("CLAUDE.md", "AGENTS.md")]
        found = {os.path.realpath(path): path for path in paths if path.is_file()}.values()
        texts = [f"From {path.name}:\n\n{path.read_text('utf-8-sig', 'replace')[:MAX_GUIDE]}" for path in found]
        return "\n\n".join(texts) or "The repo has no CLAUDE.md or AGENTS.md."

    def _goal(self) -> str:
        config, state = self.config, self.lab.state
        goal, now, start = state.baseline.goal, state.current.score.value, state.baseline.score.value
        lines = [
            f"{'Lower' if goal.minimize else 'Raise'} **{goal.name}**. It is {now:.6g}, from {start:.6g} at the start."
        ]
        if hint := config.goal_kind.hint:
            lines.append(hint.format(**vars(config)))
        if goal.noisy:
            lines.append(f"Readings vary by about {goal.noise:.2g}, so a much smaller gain cannot be confirmed.")
        for metric in config.secondary_metrics:
            if metric.tolerance is not None:
                lines.append(f"{metric.name} may be at most {metric.tolerance * 100:g}% worse than at the start.")
        if config.holdout_cmd:
            lines.append("A gain must also hold on hidden data.")
        return defuse(" ".join(lines))

    def _standing(self) -> str:
        score = self.lab.state.current.score
        lines = [f"gate {name}: {value:.4f}" for name, value in score.gates.items() if value < 1][:15]
        lines += [f"failing: {name[:120]}" for name in score.failing[:10]]
        if len(score.failing) > 10:
            lines.append(f"and {len(score.failing) - 10} more failing tests")
        return "\n".join(filter(None, [*lines, *self._slices(score), score.notes[:1800]])) or "Nothing fails."

    def _slices(self, score: Score) -> list[str]:
        minimize = self.lab.state.baseline.goal.minimize
        return [
            f"weak slice of {name}: {part.label}, mean {part.mean:.4g} over {part.count} cases"
            for name, found in score.cases.items()
            for part in cases.slices(found, minimize and name == "goal", most=3)
        ]
