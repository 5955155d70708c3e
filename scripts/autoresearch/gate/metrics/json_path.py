"""A number in JSON on stdout, named by its path: `val.loss` in `{"val": {"loss": 0.4}}`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.gate.metrics import quantity
from autoresearch.gate.metrics.form import Form, Found
from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.series import Series, Value, step_of
from autoresearch.records import Case

MAX_STDOUT = 16 << 20
MAX_TORN = 20  # lines that start like JSON and are none; each costs a pass over the text
MAX_PATH = 200

_START = re.compile(r'\n(?=\{\s*"|\[\s*\{\s*")')  # a line that opens an object, or a list of objects
_INDEX = re.compile(r"\[(\d+)\]")


@dataclass(frozen=True)
class JsonForm(Form):
    kind = "json"

    path: str
    count: int  # of the documents that had it
    unit: str

    def read(self, printed: Printed, cases: list[Case]) -> Found:
        if printed.ran.stdout.size > MAX_STDOUT:
            raise Unreadable(f"it printed over {MAX_STDOUT >> 20} MB, which is too much to read as JSON")
        series = _series(_stdout(printed), self.path)
        return Found(series.final_value(self.path, self.count, self.unit, printed.editable))

    def label(self) -> str:
        return self.path.rpartition(".")[2]

    def value_unit(self) -> str:
        return self.unit

    def to_fields(self) -> list[str]:
        return [self.path, str(self.count), self.unit]

    @classmethod
    def from_fields(cls, fields: list[str]) -> JsonForm:
        path, count, unit = fields
        return cls(path, count=int(count), unit=unit)


def find(printed: Printed, name: str, has_rival: bool) -> JsonForm | None:
    """`has_rival` says that a log gives this name too. JSON then wins only as the one result that ends the output."""
    if not name or printed.ran.stdout.size > MAX_STDOUT:
        return None
    path = _INDEX.sub(r".\1", name).removeprefix("$").lstrip(".")  # as jq spells it: .runs[0].loss
    text = _stdout(printed)
    series = _series(text, path)
    is_closing_result = series.count == 1 and text.rstrip().endswith(("}", "]"))
    if series.count == 0 or (has_rival and not is_closing_result):
        return None
    return JsonForm(path, count=series.count, unit=series.unit)


def documents(text: str) -> Iterator[dict[str, str]]:
    """Each JSON document that starts a line, as the text of each of its values by path."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)
    position = 0
    torn = 0
    while torn < MAX_TORN and (start := _START.search(text, position)):
        try:
            document, position = decoder.raw_decode(text, start.end())
            values = dict(_leaves(document, ""))
        except (ValueError, RecursionError):
            position = start.end()
            torn += 1
        else:
            yield values


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if len(path) > MAX_PATH:
        return
    if isinstance(value, (dict, list)):
        children = value.items() if isinstance(value, dict) else enumerate(value)
        for key, child in children:
            yield from _leaves(child, f"{path}.{key}" if path else str(key))
    elif value is None:
        yield path, "null"
    elif isinstance(value, str) and re.match(quantity.FIGURE, value) and " " not in value.strip().partition(" ")[2]:
        yield path, value  # a number and at most a unit, unlike "3 of 4 passed"


def _series(text: str, path: str) -> Series:
    series = Series()
    for document in documents(text):
        values = {key.lower(): value for key, value in document.items()}
        if path.lower() in values:
            as_a_line = " ".join(f"{key}={value}" for key, value in values.items())
            series.add(Value(values[path.lower()], step_of(as_a_line)))
    return series


def _stdout(printed: Printed) -> str:
    return printed.tail("stdout", MAX_STDOUT)
