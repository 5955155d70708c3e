"""A diff as the dashboard shows it: masked, and of a bounded size."""

from __future__ import annotations

from dataclasses import dataclass

from autoresearch.records import Experiment
from autoresearch.rules.secrets import mask
from autoresearch.system.git import Git, GitError
from autoresearch.views import invocation
from autoresearch.views.text import block, short

MAX_DIFF = 200_000  # characters
# More is masked than is shown, so that the cut cannot leave half of a secret that no longer looks like one.
_MASKED_BYTES = 5 * MAX_DIFF


@dataclass(frozen=True)
class Diff:
    text: str = ""
    note: str = ""  # why it is missing or cut short


def of_row(git: Git, row: Experiment) -> Diff:
    if row.source == "import":
        return Diff(note="Imported history has no diff.")
    if row.files and not row.commit:
        return Diff(note="The change was not saved in your repo.")
    if row.status == "baseline" or not row.base or not row.commit:
        return Diff(note="Nothing was changed.")
    return between(git, row.base, row.commit)


def between(git: Git, old: str, new: str) -> Diff:
    if old == new:
        return Diff(note="Nothing was changed.")
    try:
        patch = git.patch(old, new)
    except GitError:
        return Diff(note=f"Commit {short(new)} is no longer in the repo.")
    text = mask(block(patch[:_MASKED_BYTES].decode(errors="replace")))
    if len(text) > MAX_DIFF or len(patch) > _MASKED_BYTES:
        whole = invocation.git(f"diff {short(old)} {short(new)}")
        return Diff(text[:MAX_DIFF], note=f"The diff is cut short; `{whole}` has all of it.")
    return Diff(text)
