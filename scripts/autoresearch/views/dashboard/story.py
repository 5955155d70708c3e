"""What the dashboard shows of one experiment when it is opened."""

from __future__ import annotations

from dataclasses import dataclass

from autoresearch.lab.store import Lab
from autoresearch.records import Experiment
from autoresearch.rules.secrets import mask
from autoresearch.system.git import GitError
from autoresearch.views.facts import Fact
from autoresearch.views.text import block, plain, short
from autoresearch.views.why import why_lines

MAX_DIFF = 200_000  # characters
# More is masked than is shown, so that the cut cannot leave half of a secret that no longer looks like one.
_MASKED_BYTES = 5 * MAX_DIFF


@dataclass(frozen=True)
class Diff:
    text: str = ""
    note: str = ""  # why it is missing or cut short


@dataclass(frozen=True)
class Story:
    facts: list[Fact]
    diff: str
    note: str


def story(lab: Lab, name: str, with_diff: bool = True) -> Story:
    row = lab.state.experiments[name]
    if name in lab.state.certificates:
        facts = why_lines(lab.result_of(name))
    else:
        facts = [Fact("Why", row.reason), Fact("Files", ", ".join(row.files[:50])), Fact("Commit", short(row.commit))]
    facts.append(Fact("Judged against", row.parent))
    facts.append(Fact("Branch", row.branch))
    diff = _diff(lab, row) if with_diff else Diff(note="This file has no room for the diff; the live dashboard has it.")
    return Story([Fact(label, plain(text)) for label, text in facts if text], diff.text, diff.note)


def _diff(lab: Lab, row: Experiment) -> Diff:
    if row.source == "import":
        return Diff(note="Imported history has no diff.")
    if row.status == "baseline" or not row.base or row.commit in ("", row.base):
        return Diff(note="Nothing was changed.")
    try:
        patch = lab.folder.git.patch(row.base, row.commit)
    except GitError:
        return Diff(note=f"Commit {short(row.commit)} is no longer in the repo.")
    text = mask(block(patch[:_MASKED_BYTES].decode(errors="replace")))
    if len(text) > MAX_DIFF or len(patch) > _MASKED_BYTES:
        return Diff(text[:MAX_DIFF], note=f"The diff is cut short; `git show {short(row.commit)}` has all of it.")
    return Diff(text)
