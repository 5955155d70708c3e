"""The dashboard as one file to share, with no secrets and no home paths."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from autoresearch.codec import encode
from autoresearch.lab.state import State
from autoresearch.lab.store import Lab
from autoresearch.rules.secrets import mask
from autoresearch.views.dashboard import data, page, story

MOST_DIFFS = 200
_USUAL_HOMES = (r"/(?:home|Users)/[\w.@-]+", r"[A-Z]:\\+Users\\+[\w.@-]+")


def html(lab: Lab) -> str:
    with_diff = _worth_a_diff(lab.state)
    details = {}
    for name in dict.fromkeys([*with_diff, *lab.state.certificates]):
        details[name] = encode(story.story(lab, name, with_diff=name in with_diff))
    everything = {**data.as_json(data.study(lab)), "details": details}
    return page.carrying(_redacted(everything, _home_paths())).html


def _worth_a_diff(state: State) -> list[str]:
    """Return the held changes first, then the newest keeps, then the newest of the rest."""
    names = dict.fromkeys([*state.held, *reversed(state.certificates), *reversed(state.experiments)])
    return list(names)[:MOST_DIFFS]


def _home_paths() -> re.Pattern[str]:
    """Return a pattern for this user's home folder, and for anyone's in the usual places."""
    own = [re.escape(str(home)) for home in {Path.home(), Path.home().resolve()} if home.name]
    places = "|".join([*sorted(own, key=len, reverse=True), *_USUAL_HOMES])
    return re.compile(rf"(?<![\w.])(?:{places})(?![\w-])")


def _redacted(value: Any, homes: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        return homes.sub("~", mask(value))
    if isinstance(value, dict):
        return {key: _redacted(item, homes) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_redacted(item, homes) for item in value]
    return value
