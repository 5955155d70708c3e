"""The documented share of the starting public API."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict

from autoresearch.gate.builtin.context import Context
from autoresearch.records import Json
from autoresearch.rules.paths import is_test_path

MIN_WORDS = 2
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_A-Za-z]+")
_PLACEHOLDER = re.compile(
    r"(?i)\W*(todo|fixme|tbd|xxx|wip|placeholder|lorem ipsum|undocumented|no (doc|descr)|doc(string|umentation)?s? "
    r"(for|of|goes|here)|(add|insert|write) (a )?(doc|descr)|_?summary_)"
)
_EMPTY_WORDS = """
    a an the this that it its is are be of for to in on with and or as by from given some something stuff thing
    things do does get gets set sets return returns handle handles perform performs implement implements run runs
    function method class type struct module object helper utility public operation functionality logic
    doc docs docstring documentation documented description comment here see above below code name self
    arg args argument arguments param params parameter parameters value result none
"""
_SAYS_NOTHING = frozenset(_EMPTY_WORDS.split())


def gist(name: str, text: str) -> int:
    """A digest of what the text says beyond the name. 0 for filler."""
    stems = {word.lower()[:4] for word in _WORD.findall(name)}
    words = {word.lower() for word in _WORD.findall(text[:2000])} - _SAYS_NOTHING
    own = sorted(word for word in words if len(word) > 1 and word[:4] not in stems and word[:-1] not in stems)
    return 0 if len(own) < MIN_WORDS or _PLACEHOLDER.match(text) else zlib.crc32(" ".join(own).encode()) or 1


def docs(context: Context) -> float | None:
    """A starting name that is gone costs as much as a documented one earns."""
    now = _api(context)
    start = context.start("api", now)
    moved = {name: said for path in now for name, said in _names(now, path).items() if name not in _names(start, path)}
    gists = {
        (path, name): _names(now, path).get(name, moved.get(name)) for path in start for name in _names(start, path)
    }
    users = defaultdict(set)
    for (_, name), said in gists.items():
        users[said].add(re.split(r"[.:]", name)[-1])
    gone = [key for key, said in gists.items() if said is None]
    bare = [key for key, said in gists.items() if said is not None and (not said or len(users[said]) > 1)]
    if gone:
        context.note("Public names that are gone:", (f"{path}: {name}" for path, name in gone))
    if bare and context.config.goal == "tests" and not (context.config.metric_cmd or context.failing):
        context.note("Public names with no real documentation:", (f"{path}: {name}" for path, name in bare))
    penalty = sum(not _names(start, path)[name] for path, name in gone)
    return max(0, len(gists) - len(gone) - len(bare) - penalty) / len(gists) if gists else None


def _names(api: Json, path: str) -> dict[str, int]:
    return api[path]["names"] if path in api else {}


def _api(context: Context) -> Json:
    """Path -> its digest and its names' gists. Only the files that differ from the baseline's are parsed."""
    known, found = context.reference.get("api", {}), {}
    scripts = set(context.config.metric_cmd.split())  # a program that is run has no API
    for path, text in context.sources.items():
        if is_test_path(path) or path in scripts:
            continue
        digest = zlib.crc32(text.encode())
        if path in known and known[path]["digest"] == digest:
            found[path] = known[path]
        else:
            names = context.stack.public_api(path, text)
            found[path] = {"digest": digest, "names": {name: gist(name, doc) for name, doc in names.items()}}
    return found
