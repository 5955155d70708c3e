"""The terminal's views: a progress line, the summaries, and the status screen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from autoresearch.lab.store import Lab
from autoresearch.records import KEPT, Experiment, Goal, Json
from autoresearch.views import model
from autoresearch.views.text import change, clip, count, duration, local_time, money, number, plain, signed

_BARS = "▁▂▃▄▅▆▇█"
_LABEL = 13
_SHOWN = 3  # of each list, so that the screen stays one screen
_COLOURS = {"Score": "1", "Next": "1;36", "Mode": "33", "Held": "33", "Drift": "33", "Changed": "1;31"}


def progress_line(experiment: Experiment, goal: Goal) -> str:
    row, score = experiment, "not scored"
    if row.metric is not None:
        score = f"{plain(goal.name)} {number(row.metric)}" + (f" ({signed(row.delta)})" if row.delta else "")
    verdict = row.status + (f": {clip(row.reason, 300)}" if row.reason else "")
    cost = f"{duration(row.duration_s)}, {money(row.cost_usd)}"
    return f"{row.id}  {clip(row.description, 100)} | {score} | {verdict} | {cost}"


def run_summary(lab: Lab) -> str:
    """What the last run gained, and how to review it."""
    state, summary = lab.state, model.status(lab)
    rows = state.recent(state.done_in_run)
    tally = _tally(Counter(row.status for row in rows))
    lines = [
        ("This run", f"{count(len(rows), 'experiment')}{tally}; {money(state.run.spend.usd if state.run else 0.0)}"),
        ("Score", _score(summary)),
        *_paired(summary),
    ]
    if summary["keeps"]:
        kept = [f"{row.id}  {clip(row.description, 80)}" for row in reversed(rows) if row.status in KEPT]
        lines += _listed("Kept", kept, "in .lab/log.md", shown=10)
        lines += [("Branch", state.branch), ("Review", model.review_command(state))]
        lines += [("Prove", "autoresearch finalize (measures the gain afresh and writes a clean branch)")]
    lines += _held(summary)
    lines.append(("Look", "autoresearch dashboard"))
    return layout(lines)


def lab_summary(lab: Lab) -> str:
    summary = model.status(lab)
    return layout([("Goal", _goal(summary)), _experiments(summary), ("Score", _score(summary)), *_last(summary)])


def status_screen(lab: Lab, summary: Json, colour: bool = False) -> str:
    lines = list(status_lines(summary))
    if summary["experiments"] and summary["goal"]:
        at = [label for label, _ in lines].index("Score") + 1
        lines.insert(at, ("", sparkline(model.best_so_far(lab.state))))
    if summary["dead_ends"]:
        latest = model.dead_ends(lab.state)[: -_SHOWN - 1 : -1]
        lines[-1:-1] = [("", f"{row.id}  {clip(row.description, 56)}") for row in latest]
    return layout(lines, colour)


def status_lines(summary: Json) -> Iterator[tuple[str, str]]:
    """The summary in words, as (label, text). The report and the page show the same ones."""
    yield "State", _state(summary)
    yield "Mode", _mode(summary)
    if summary["tampered"]:
        yield "Changed", f"the judge changed during a run: {', '.join(summary['tampered'][:5])}; undo it, or accept it"
    yield "Goal", _goal(summary)
    yield "Branch", summary["branch"] or "none until the first run"
    yield "Score", _score(summary)
    yield from _paired(summary)
    yield _experiments(summary)
    yield from _last(summary)
    yield from _listed("Signals", [f"{name}: {why}" for name, why in summary["signal_details"].items()], shown=10)
    yield from _held(summary)
    approved = [entry["id"] for entry in summary["held"] if entry["review"] == "approved"]
    unjudged = approved + [name for name in summary["unjudged"] if name not in summary["phases"]]
    if unjudged:
        yield "To be judged", ", ".join(unjudged) + ("" if summary["pid"] else " (by the next run)")
    if summary["drift"]:
        yield "Drift", _drift(summary["drift"])
    if summary["critic"]["reviews"] or summary["critic"]["planted"]:
        yield "Critic", _critic(summary["critic"])
    yield "Spend", f"{money(summary['spend_usd'])} at list price, {count(summary['spend_tokens'], 'token')}"
    if summary["dead_ends"]:
        yield "Dead ends", f"{summary['dead_ends']:,}, in .lab/dead-ends.md"
    yield "Next", summary["next"]


def sparkline(values: Sequence[float], width: int = 48) -> str:
    if len(values) > width:
        values = [values[round(step * (len(values) - 1) / (width - 1))] for step in range(width)]
    low, span = min(values), max(values) - min(values)
    return "".join(_BARS[round((value - low) / span * (len(_BARS) - 1)) if span else 0] for value in values)


def layout(lines: Sequence[tuple[str, str]], colour: bool = False) -> str:
    shown = []
    for label, text in lines:
        code = _COLOURS.get(label) if colour and text != "normal" else None
        text = clip(text, 300)
        shown.append(label.ljust(_LABEL) + (f"\x1b[{code}m{text}\x1b[0m" if code else text))
    return "\n".join(shown)


def _listed(label: str, items: Sequence[str], rest: str = "", shown: int = _SHOWN) -> list[tuple[str, str]]:
    more = [f"and {len(items) - shown:,} more {rest}"] if len(items) > shown else []
    return [("" if index else label, item) for index, item in enumerate([*items[:shown], *more])]


def _state(summary: Json) -> str:
    name: str = summary["state"]
    if name == "ready":
        return "ready: never run"
    if not summary["pid"]:
        return f"{name}: {summary['ended'] or 'the runner was killed'}"
    until = f" until {local_time(summary['until'])}" if name == "waiting" and summary["until"] else ""
    phases = ", ".join(f"{experiment} {phase}" for experiment, phase in summary["phases"].items())
    return f"{name}{until} (pid {summary['pid']})" + (f": {phases}" if phases else "")


def _mode(summary: Json) -> str:
    if summary["mode"] == "normal":
        return "normal"
    until = f" (until {local_time(summary['until'])})" if summary["until"] and summary["state"] != "waiting" else ""
    return f"{summary['mode']}: {summary['mode_why']}{until}; lifted by: {summary['mode_lift']}"


def _goal(summary: Json) -> str:
    goal = summary["goal"]
    if not goal:
        return "not set"
    return f"{goal['name']}, {'lower' if goal['minimize'] else 'higher'} is better{', noisy' if goal['noisy'] else ''}"


def _score(summary: Json) -> str:
    if not summary["goal"]:
        return "no baseline was measured"
    if not summary["keeps"]:
        return f"baseline {number(summary['baseline'])}; nothing kept yet"
    return f"{change(summary['baseline'], summary['best'])}, baseline to best in {count(summary['keeps'], 'keep')}"


def _paired(summary: Json) -> list[tuple[str, str]]:
    """The baseline and the best were read at different times, so drift can hide or feign a noisy gain."""
    if not (summary["keeps"] and summary["goal"]["noisy"]):
        return []
    return [("In pairs", f"{signed(summary['deltas'])} in all, from each keep measured beside its parent")]


def _tally(counts: dict[str, int]) -> str:
    parts = [f"{amount:,} {name}" for name, amount in counts.items() if amount and name != "baseline"]
    return f": {', '.join(parts)}" if parts else ""


def _experiments(summary: Json) -> tuple[str, str]:
    imported = f"; also {summary['imported']:,} imported" if summary["imported"] else ""
    return "Experiments", f"{summary['experiments']:,}{_tally(summary['counts'])}{imported}"


def _last(summary: Json) -> list[tuple[str, str]]:
    last = summary["last"]
    return [("Last", f"{last['id']} {last['status']}: {clip(last['description'], 100)}")] if last else []


def _held(summary: Json) -> list[tuple[str, str]]:
    waiting = [entry for entry in summary["held"] if entry["review"] == "waiting"]
    items = [f"{entry['id']} {clip(entry['description'], 50)} ({clip(entry['reason'], 80)})" for entry in waiting]
    return _listed("Held", items, "in `autoresearch review`")


def _drift(drift: Json) -> str:
    return f"the same code, measured again, moved {change(drift['before'], drift['after'])}"


def _critic(critic: Json) -> str:
    caught = f"caught {critic['caught']} of {count(critic['planted'], 'planted flaw')}"
    return f"{count(critic['reviews'], 'review')}; {caught if critic['planted'] else 'no flaw planted yet'}"
