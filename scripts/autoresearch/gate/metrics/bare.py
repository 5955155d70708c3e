"""A number alone on the last line of stdout."""

from __future__ import annotations

import re
from dataclasses import dataclass

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import quantity
from autoresearch.gate.metrics.form import Form, Found, check_count
from autoresearch.gate.metrics.printed import Printed
from autoresearch.records import Case

_BARE_LINE = re.compile(rf"\n[ \t]*{quantity.FIGURE}[ \t]*(?=\n)")


@dataclass(frozen=True)
class BareForm(Form):
    kind = "bare"

    count: int  # of the lines that held only a number

    def read(self, printed: Printed, cases: list[Case]) -> Found:
        last = _last_number(printed)
        if not last:
            raise Unreadable("its last line is not a number, as it was at the baseline")
        check_count("a bare number", _count(printed), self.count, log_may_vary=printed.editable)
        return Found(quantity.parse(last, "the last line").value)

    def to_fields(self) -> list[str]:
        return [str(self.count)]

    @classmethod
    def from_fields(cls, fields: list[str]) -> BareForm:
        return cls(count=int(fields[0]))


def find(printed: Printed) -> BareForm | None:
    return BareForm(_count(printed)) if _last_number(printed) else None


def _last_number(printed: Printed) -> str:
    last_line = printed.tail("stdout").rstrip().rpartition("\n")[2].strip()
    return last_line if re.fullmatch(quantity.FIGURE, last_line) else ""


def _count(printed: Printed) -> int:
    return sum(len(_BARE_LINE.findall(block)) for block in printed.blocks("stdout"))
