"""The dashboard's page and its data. The live page fetches the data; the file to share carries it."""

from __future__ import annotations

import base64
import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from string import Template
from typing import Any

from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.memory.record import RANK
from autoresearch.memory.store import Memory
from autoresearch.records import Experiment, Json
from autoresearch.rules.secrets import mask
from autoresearch.system.files import resource
from autoresearch.system.git import GitError
from autoresearch.views import diagrams, evidence, model, terminal
from autoresearch.views.text import block, clip, plain, short
from autoresearch.views.why import why_lines

MAX_DIFF = 200_000  # characters
SHARED_DIFFS = 200
_RECORDS = 8  # shown for each step of trust
_ROLES = ("builder", "researcher", "critic")


def study(lab: Lab, known: int = 0) -> Json:
    """All that the page shows, less the first `known` rows. Rows are only ever added, so it keeps those it has."""
    state, summary = lab.state, model.status(lab)
    roots = model.baseline_of(state)
    scores = [state.baseline.score, state.current.score] if state.branches else []
    return {
        "lab": state.id,
        "repo": plain(lab.folder.root.name),
        "summary": summary,
        "lines": [(label, plain(text)) for label, text in terminal.status_lines(summary)],
        "known": known,
        "rows": [_row(row, roots.get(row.id, "")) for row in list(state.experiments.values())[known:]],
        "trunk": [state.current.baseline, *(row.id for row in state.keeps())] if state.branches else [],
        "scores": evidence.side_by_side(state.baseline.goal, scores) if scores else [],
        "slices": evidence.worst_slices(state) if scores else [],
        "memory": _by_trust(lab.memory),
        "strategies": {role: lab.memory.strategy(role) for role in _ROLES},
        "genealogy": diagrams.text(diagrams.genealogy(state)),
    }


def detail(lab: Lab, name: str, with_diff: bool = True) -> Json:
    """What a click on an experiment shows besides its row."""
    row = lab.state.experiments[name]
    if name in lab.state.certificates:
        facts = list(why_lines(lab.keep_event(name)))
    else:
        facts = [("Why", row.reason), ("Files", ", ".join(row.files[:50])), ("Commit", short(row.commit))]
    facts += [("Judged against", row.parent), ("Branch", row.branch)]
    diff, note = (
        _diff(lab, row) if with_diff else ("", "This file has no room for the diff; the live dashboard has it.")
    )
    return {"facts": [(label, plain(text)) for label, text in facts if text], "diff": diff, "note": note}


def live() -> tuple[str, str]:
    """The page that follows a server, and its content security policy."""
    return _page(None, "connect-src 'self'")


def shared(lab: Lab) -> str:
    """The page as one file, with no secrets and no home paths."""
    roomy = _worth_a_diff(lab.state)
    details = {name: detail(lab, name, name in roomy) for name in dict.fromkeys([*roomy, *lab.state.certificates])}
    homes = [re.escape(str(home)) for home in {Path.home(), Path.home().resolve()} if home.name]
    places = "|".join(
        [*sorted(homes, key=len, reverse=True), r"/(?:home|Users)/[\w.@-]+", r"[A-Z]:\\+Users\\+[\w.@-]+"]
    )
    data = _redacted({**study(lab), "details": details}, re.compile(rf"(?<![\w.])(?:{places})(?![\w-])"))
    return _page(data, "connect-src 'none'")[0]


def _worth_a_diff(state: State) -> list[str]:
    """Held changes first, then the newest keeps, then the newest of the rest."""
    names = dict.fromkeys([*state.held, *reversed(state.certificates), *reversed(state.experiments)])
    return list(names)[:SHARED_DIFFS]


def _row(row: Experiment, baseline: str) -> list[object]:
    """A list, since there may be 10,000. dashboard.js names the fields."""
    words = (plain(row.description), plain(row.reason))
    return [row.id, row.time, row.status, *words, row.metric, row.delta, row.duration_s, row.cost_usd, baseline]


def _by_trust(memory: Memory) -> list[Json]:
    counts = Counter(record.trust for record in memory.records.values())
    newest: dict[str, list[Json]] = {trust: [] for trust in RANK}
    for record in reversed(memory.records.values()):
        if len(newest[record.trust]) < _RECORDS and record.trust != "retired":
            newest[record.trust].append({"id": record.id, "kind": record.kind, "gist": clip(record.gist, 200)})
    return [
        {"trust": trust, "count": counts[trust], "newest": newest[trust]} for trust in reversed(RANK) if counts[trust]
    ]


def _diff(lab: Lab, row: Experiment) -> tuple[str, str]:
    """The change, and what to say of it."""
    if row.source == "import":
        return "", "Imported history has no diff."
    if row.status == "baseline" or not row.base or row.commit in ("", row.base):
        return "", "Nothing was changed."
    try:
        patch = lab.folder.git.patch(row.base, row.commit)
    except GitError:
        return "", f"Commit {short(row.commit)} is no longer in the repo."
    # Masked with a margin, so that the cut cannot leave half of a secret that no longer looks like one.
    text = mask(block(patch[: 5 * MAX_DIFF].decode(errors="replace")))
    is_cut = len(text) > MAX_DIFF or len(patch) > 5 * MAX_DIFF
    return text[:MAX_DIFF], f"The diff is cut short; `git show {short(row.commit)}` has all of it." if is_cut else ""


def _redacted(value: Any, homes: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return homes.sub("~", mask(value))
    if isinstance(value, dict):
        return {key: _redacted(item, homes) for key, item in value.items()}
    return [_redacted(item, homes) for item in value] if isinstance(value, (list, tuple)) else value


def _page(data: Json | None, connect: str) -> tuple[str, str]:
    page, style, script = (
        (resource("assets") / f"dashboard.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    policy = (
        f"default-src 'none'; style-src {_pin(style)}; script-src {_pin(script)}; img-src data:; {connect}; "
        "base-uri 'none'; form-action 'none'"
    )
    inert = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # so that no text can end its element
    return Template(page).substitute(policy=policy, style=style, script=script, data=inert), policy


def _pin(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
