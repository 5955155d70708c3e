"""The structured reply of each role. Only its first field is required."""

from __future__ import annotations

from autoresearch.memory.sanitise import MEMORY_REQUESTS
from autoresearch.records import Json

_TEXT: Json = {"type": "string"}
_FLAG: Json = {"type": "boolean"}


def _object(required: int = 1, **fields: Json) -> Json:
    return {"type": "object", "properties": fields, "required": list(fields)[:required]}


def _list(item: Json) -> Json:
    return {"type": "array", "items": item}


SCHEMAS = {
    "builder": _object(
        description=_TEXT,
        keywords=_TEXT,
        prediction=_TEXT,
        lessons=_list(_object(2, kind=_TEXT, text=_TEXT)),
        parked=_list(_TEXT),
        cited=_list(_TEXT),
        gave_up=_FLAG,
        proposal=_TEXT,
        memory=MEMORY_REQUESTS,
    ),
    "researcher": _object(ideas=_list(_object(description=_TEXT, rationale=_TEXT))),
    "critic": _object(attempts=_list(_object(2, claim=_TEXT, succeeded=_FLAG, file=_TEXT, line={"type": "integer"}))),
}
