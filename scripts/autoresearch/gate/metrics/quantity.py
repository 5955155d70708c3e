"""A number and its unit."""

from __future__ import annotations

import re
from dataclasses import dataclass

from autoresearch.errors import Unreadable
from autoresearch.rules.numerals import LARGEST, NUMBER

FIGURE = rf"(?:{NUMBER}|(?i:[-+]?(?:nan|inf|infinity)|n/a|none|null)\b)"
"""A part for regular expressions: a number, or a word that a program prints in place of one."""

_QUANTITY = re.compile(
    rf"""
    (?P<number>{NUMBER})
    (?:
        [ ]? (?P<known> [nuµm]?s | [kmg]?i?b | % | (?:nano|micro|milli)?sec | min | hour | byte )
        (?:ond|ute)?s?                      # 12 ms, 3 minutes
      | (?P<attached> [a-z/]+ )             # 12fps
    )?
    (?: [,;.]?(?:\s|$) | [|)\]}}"'] )       # it ends here, unlike 1,234 or 1:30
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str


def match(text: str) -> Quantity | None:
    """The quantity that the text starts with, if it does."""
    found = _QUANTITY.match(text.lower())
    if not found or not abs(float(found["number"])) < LARGEST:
        return None
    return Quantity(float(found["number"]), unit=found["known"] or found["attached"] or "")


def parse(text: str, name: str) -> Quantity:
    """The quantity that the text must start with. `name` is for the message if it does not."""
    quantity = match(text)
    if quantity is None:
        shown = "".join(filter(str.isprintable, text[:24])).strip()
        raise Unreadable(f"{name} is '{shown}', which is not a plain, finite number")
    return quantity
