"""The words of a finalized branch."""

from __future__ import annotations

from autoresearch.lab.config import Config
from autoresearch.lab.store import Lab
from autoresearch.records import Experiment, Goal, Json
from autoresearch.views.text import change, clip, markdown, plain, signed


def commit_message(row: Experiment, goal: Goal) -> str:
    description = plain(row.description)
    subject = clip(description, 72)
    body = [description] * (subject != description) + [plain(f"{goal.name} when it was kept: {row.reason}")]
    return "\n\n".join([subject, *body, f"Experiment: {row.id}"]) + "\n"


def gain(goal: Goal, final: Json) -> str:
    before, after, interval = final["before"], final["after"], final["interval"]
    moved = f"{plain(goal.name)} {change(before, after)}"
    for unit in ("pairs", "cases"):
        if unit in interval:
            bounds = (
                f"95% interval {signed(interval['low'])} to {signed(interval['high'])} over {interval[unit]} {unit}"
            )
            doubt = ", which includes no gain at all" if interval["low"] <= 0 else ""
            return f"{moved}; gain {signed(interval['gain'])}, {bounds}{doubt}"
    return f"{moved}; exact, as the same code always scores the same"


def text(lab: Lab, final: Json, config: Config) -> str:
    goal, rows = lab.state.baseline.goal, lab.state.experiments
    lines = [f"# {'Lower' if goal.minimize else 'Raise'} {markdown(goal.name)}", ""]
    lines += [f"Measured afresh, start against end: {markdown(gain(goal, final))}.", ""]
    sections = {
        "Changes": [f"{rows[name].description} ({name}: {rows[name].reason})" for name in final["kept"]],
        "Tests that now pass": final["fixed"][:50],
        "Left out, as they no longer help": [f"{rows[name].description} ({name})" for name in final["dropped"]],
        "Checked on the final tree": [
            "No starting test was lost, and no gate went from PASS to FAIL.",
            *["Every secondary metric is within its tolerance."] * bool(config.secondary_metrics),
            "The holdout passes." if config.holdout_cmd else "There was no holdout.",
        ],
    }
    for title, items in sections.items():
        if items:
            lines += [f"## {title}", "", *(f"- {markdown(item)}" for item in items), ""]
    return "\n".join([*lines, "A model wrote these changes, under autoresearch. Review them like any others.", ""])
