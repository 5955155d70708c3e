"""A number and its unit."""

from __future__ import annotations

import re
from dataclasses import dataclass

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import units
from autoresearch.rules.numerals import LARGEST, NUMBER

FIGURE = rf"(?:{NUMBER}|(?i:[-+]?(?:nan|inf|infinity)|n/a|none|null)\b)"
"""A part for regular expressions: a number, or a word that a program prints in place of one."""

_END = r"""(?= [,;.]?(?:\s|$) | [|│┃±)\]}"'] | ,["'] )"""  # the number ends here, unlike 1,234 or 1:30
_QUANTITY = re.compile(
    rf"""
    ["']? (?P<number>{NUMBER})
    (?: [ ]? (?P<unit>
        %
      | (?:[kKMGT][ ])?                     # 1.2k tokens/s
        (?: [^\W\d_] | / ){{1,30}}          # 12 ms, 12fps, 1.2 GB/s
    ))?
    {_END}
    """,
    re.VERBOSE,
)
_DURATION = re.compile(
    rf"""
    (?: (?P<hours>\d{{1,9}}) [ ]? (?:h|hrs?|hours?) [ ]? )?
    (?: (?P<minutes>\d{{1,9}}) [ ]? (?:m|mins?|minutes?) [ ]? )?
    (?: (?P<seconds>\d{{1,9}}(?:[.,]\d+)?) [ ]? (?:s|secs?|seconds?) )?     # 0m1.250s, 1h 2min
    {_END}
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str  # the word after the number, which may prove to be no unit

    def in_unit(self, unit: str) -> float | None:
        """The value in another unit, or None if it cannot be compared with values in that unit."""
        converted = units.convert(self.value, self.unit, into=unit)
        if converted is not None or units.is_known(self.unit) or units.is_known(unit):
            return converted
        # Neither word is a unit, as in "loss 0.4" and "loss 0.3 improved".
        return self.value * units.multiplier(self.unit) / units.multiplier(unit)


def match(text: str) -> Quantity | None:
    """The quantity that the text starts with, if it does."""
    if duration := _compound_duration(text):
        return duration
    found = _QUANTITY.match(text)
    if not found or not abs(float(found["number"])) < LARGEST:
        return None
    return Quantity(float(found["number"]), unit=found["unit"] or "")


def parse(text: str, name: str) -> Quantity:
    """The quantity that the text must start with. `name` is for the message if it does not."""
    quantity = match(text)
    if quantity is None:
        shown = "".join(filter(str.isprintable, text[:24])).strip()
        raise Unreadable(f"{name} is '{shown}', which is not a plain, finite number")
    return quantity


def _compound_duration(text: str) -> Quantity | None:
    found = _DURATION.match(text)
    if not found or sum(part is not None for part in found.groups()) < 2:
        return None
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in found.groups("0"))
    return Quantity(hours * 3600 + minutes * 60 + seconds, "s")
