"""What several verbs print, and how they read their flags' values."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Callable

from autoresearch.views.invocation import runnable
from autoresearch.views.text import plain

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}
# One part of a duration. Example: "1h30m" has the parts "1h" and "30m"
_DURATION_PART = re.compile(r"(?P<amount> \d+ (?: \.\d+ )? ) (?P<unit> [smhd] )", re.VERBOSE)


def say(text: str) -> None:
    """Print text that may come from a user or a model, so that it cannot control the terminal.

    A command in it is spelled as the user can run it.
    """
    lines = [runnable(plain(line)) for line in text.split("\n")]
    print("\n".join(lines), flush=True)


def duration(text: str) -> float:
    """Read a flag such as `--for 1h30m` as seconds."""
    parts = list(_DURATION_PART.finditer(text.lower()))
    understood = "".join(part[0] for part in parts)
    if not parts or understood != text.lower():
        raise argparse.ArgumentTypeError(f'"{text}" is no duration; write it like 8h, 90m or 1h30m')
    return sum(float(part["amount"]) * _SECONDS_IN[part["unit"]] for part in parts)


def bounded(parse: Callable[[str], float], least: float, most: float = math.inf) -> Callable[[str], float]:
    """Return a reader of finite numbers within these bounds."""

    def number(text: str) -> float:  # argparse puts this name in its message
        value = parse(text)
        if least <= value <= most and not math.isinf(value):
            return value
        if most == math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        raise argparse.ArgumentTypeError(f"must be at least {least} and at most {most}")

    return number
