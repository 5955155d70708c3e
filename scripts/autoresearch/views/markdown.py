"""The lab's Markdown files, and the report that joins them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.records import KEPT, Experiment, Score
from autoresearch.views import diagrams, evidence, model, terminal
from autoresearch.views.text import count, duration, fenced, markdown, money, number, signed, timestamp

_DERIVED = "Written from the journal; edits here are overwritten."
LOG_HEAD = f"# Log\n\n{_DERIVED}\n\n"
_REPORTED = 20  # rows of each list in the report; the lab's own files have them all


def log_line(row: Experiment) -> str:
    score = "" if row.metric is None else f" {number(row.metric)}" + (f" ({signed(row.delta)})" if row.delta else "")
    reason = f" — {markdown(row.reason)}" if row.reason else ""
    facts = ", ".join(filter(None, (timestamp(row.time), duration(row.duration_s), money(row.cost_usd))))
    return f"- **{row.id}** `{row.status}`{score}: {markdown(row.description)}{reason} ({facts})\n"


def eval_report(lab: Lab) -> str:
    return _page("# Eval report", _DERIVED, *_evaluation(lab.state))


def branches(lab: Lab) -> str:
    tree = diagrams.mermaid(diagrams.genealogy(lab.state))
    return _page("# Branches", _DERIVED, _branches(lab.state), "## Genealogy", fenced(tree, "mermaid"))


def dead_ends(lab: Lab) -> str:
    about = f"What was tried and failed, newest first. {_DERIVED}"
    return _page("# Dead ends", about, _attempts(model.dead_ends(lab.state)[::-1]))


def parking_lot(lab: Lab) -> str:
    about = f"Ideas that wait to be tried. Add your own to the hypothesis list in `program.md`. {_DERIVED}"
    return _page("# Parking lot", about, _parked(lab))


def report(lab: Lab, live: Score | None = None) -> str:
    state, summary = lab.state, model.status(lab)
    facts = [
        f"{'- **' + label + ':**' if label else '  -'} {markdown(text)}"
        for label, text in terminal.status_lines(summary)
    ]
    parts = [f"# Autoresearch report: {markdown(lab.folder.root.name)}", "\n".join(facts)]
    if summary["keeps"]:
        parts += ["## Kept", _attempts(state.keeps()), f"To review them: `{model.review_command(state)}`"]
    parts += _evaluation(state, live)
    parts += ["## Latest experiments", _attempts(list(state.experiments.values())[: -_REPORTED - 1 : -1])]
    parts += ["## Latest dead ends", _attempts(model.dead_ends(state)[: -_REPORTED - 1 : -1])]
    return _page(*parts, "## Parking lot", _parked(lab, _REPORTED), "## Branches", _branches(state))


def _page(*parts: str) -> str:
    return "\n\n".join(parts) + "\n"


def _table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are Markdown already."""
    body = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(head)} |", "|" + "---|" * len(head), *body]) if body else "None."


def _attempts(rows: Iterable[Experiment]) -> str:
    cells = ((r.id, markdown(r.description), number(r.metric), f"`{r.status}`", markdown(r.reason)) for r in rows)
    return _table(("Id", "Change", "Score", "Verdict", "Why"), cells)


def _parked(lab: Lab, limit: int | None = None) -> str:
    ideas = lab.search.parked()[:limit]
    return _table(("Idea", "From"), ((markdown(idea["text"]), markdown(idea["origin"])) for idea in ideas))


def _evaluation(state: State, live: Score | None = None) -> list[str]:
    if not state.branches:
        return ["No baseline was measured."]
    best = state.current.score
    scores = {f"Baseline ({state.current.baseline})": state.baseline.score, f"Best ({state.current.tip_id})": best}
    if live:
        scores["Your checkout, now"] = live
    rows = evidence.side_by_side(state.baseline.goal, list(scores.values()))
    parts = ["## Scores", _table(("", *scores), ((markdown(name), *map(number, values)) for name, values in rows))]
    if slices := evidence.worst_slices(state):
        cells = (
            (
                markdown(s["gate"]),
                markdown(s["label"]),
                str(s["count"]),
                *(number(s[key]) for key in ("mean", "low", "high")),
            )
            for s in slices
        )
        parts += ["## Weakest slices", _table(("Gate", "Slice", "Cases", "Mean", "95% from", "to"), cells)]
    if best.failing or best.notes:
        listed = "".join(f"\n- {markdown(name)}" for name in best.failing[:50])
        parts += ["## What still fails", f"{count(len(best.failing), 'starting test')} not passing.\n{listed}".strip()]
        parts += [fenced(best.notes)] if best.notes else []
    return parts


def _branches(state: State) -> str:
    rows = [row for row in model.own(state) if row.status != "baseline"]
    tried, kept = Counter(row.branch for row in rows), Counter(row.branch for row in rows if row.status in KEPT)
    cells = (
        (
            markdown(name) + (" (current)" if name == state.branch else ""),
            line.origin,
            f"{tried[name]:,}",
            f"{kept[name]:,}",
            number(state.baselines[line.baseline].score.value),
            f"{number(line.score.value)} ({line.tip_id})",
        )
        for name, line in state.branches.items()
        if name
    )
    return _table(("Branch", "From", "Experiments", "Kept", "Baseline", "Best"), cells)
