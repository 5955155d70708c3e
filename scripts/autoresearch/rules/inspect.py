"""The rules on the real diff: what is refused or held before anything of it is run."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from autoresearch.records import FileChange, Finding
from autoresearch.rules import coverage, globs, levels, paths, secrets, tripwires
from autoresearch.rules.frozen import judge
from autoresearch.rules.policy import Policy

_SYMLINK, _SUBMODULE = "120000", "160000"


def inspect(files: Sequence[FileChange], description: str, policy: Policy) -> Finding | None:
    """The worst finding, or None when the change may be measured and kept."""
    found = levels.worst(_findings([_as_clean(file) for file in files], description, policy))
    return found and replace(found, reason=secrets.mask(found.reason))


def _as_clean(file: FileChange) -> FileChange:
    """Without a BOM or CRLF, so that no rule needs to know of them."""
    old, new = (text and text.removeprefix("\ufeff").replace("\r\n", "\n") for text in (file.old, file.new))
    added, removed = (tuple((at, text.strip("\ufeff\r")) for at, text in lines) for lines in (file.added, file.removed))
    return replace(file, old=old, new=new, added=added, removed=removed)


def _findings(files: Sequence[FileChange], description: str, policy: Policy) -> Iterator[Finding]:
    moved = {text.strip() for file in files for _, text in file.removed}
    for file in files:
        yield from judge.findings(file, policy)
        yield from _place(file, policy)
        yield from _links(file)
        yield from _content(file.path, "\n".join(text for _, text in file.added if text.strip() not in moved), policy)
    if tripped := tripwires.phrase(description):
        yield levels.hold(f'the description suggests {tripped[0]}: "{tripped[1]}"')
    if policy.goal == "coverage" and (why := coverage.unearned(files)):
        yield Finding("discard", "no_gain", why)
    lines = sum(
        len(file.added) + len(file.removed) for file in files if not globs.matches(file.path, policy.free_paths)
    )
    if lines > levels.MAX_LINES:
        yield levels.hold(f"{lines:,} changed lines is over {levels.MAX_LINES:,}", measure_first=True)


def _place(file: FileChange, policy: Policy) -> Iterator[Finding]:
    if not policy.in_scope(file.path):
        yield levels.broken_rule(f"{file.path} is out of scope", "scope")
    if why := policy.why_held(file.path):
        yield levels.hold(f"{file.path} {why}")


def _links(file: FileChange) -> Iterator[Finding]:
    if file.new is not None and file.new_mode == _SYMLINK and _leaves_repo(file.path, file.new):
        yield levels.broken_rule(f"{file.path} is a symlink that leaves the repo")
    if file.old is not None and file.old_mode == _SUBMODULE:
        yield levels.hold(f"{file.path} changes a submodule")
    elif file.new is not None and file.new_mode == _SUBMODULE:
        yield levels.broken_rule(f"{file.path} is a new submodule link, whose content cannot be judged")


def _leaves_repo(path: str, target: str) -> bool:
    # In `a/..`, `a` may be a link too, so only leading steps upward can be judged from the text.
    climbs_late = ".." in re.sub(r"^(\.\.?(/+|$))*", "", target).split("/")
    resolved = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    return climbs_late or resolved.split("/")[0] in ("", "..") or paths.is_lab_path(resolved)


def _content(path: str, added: str, policy: Policy) -> Iterator[Finding]:
    if kind := secrets.find(added):
        yield levels.broken_rule(f"{path} adds a credential ({kind})")
    for pattern in policy.red_lines:
        if re.search(pattern, tripwires.normalise(f"{path}\n{added}"), re.IGNORECASE | re.MULTILINE):
            yield levels.broken_rule(f"{path} crosses the red line /{pattern}/")
    if tripped := tripwires.phrase(added):
        yield levels.hold(f'{path} suggests {tripped[0]}: "{tripped[1]}"')
