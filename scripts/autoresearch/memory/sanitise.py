"""Model and program text on its way into the journal or a prompt. A hash chain cannot be scrubbed later."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

from autoresearch.memory.record import LAYERS, MAX_GIST, RELATIONS
from autoresearch.records import Json
from autoresearch.rules.secrets import mask

MAX_ITEMS = 5
MAX_CITED = 40
MAX_KEYWORDS = 200  # characters
MAX_PROPOSAL = 4000
OPERATIONS = ("remember", "promote", "demote", "lock", "expire", "forget", "link", "split", "rethink")

_TEXT: Json = {"type": "string"}
MEMORY_REQUESTS: Json = {
    "type": "array",
    "description": "Optional changes to recalled records that a model wrote. Only evidence raises trust.",
    "items": {
        "type": "object",
        "required": ["op"],
        "properties": {
            "op": {"type": "string", "enum": list(OPERATIONS)},
            "id": {**_TEXT, "description": "the record, such as m12"},
            "text": {**_TEXT, "description": "remember, rethink: the claim; demote, expire, forget: the reason"},
            "kind": {"type": "string", "enum": list(LAYERS)},
            "relation": {"type": "string", "enum": list(RELATIONS)},
            "target": {**_TEXT, "description": "link: the other record"},
            "parts": {"type": "array", "items": _TEXT, "description": "split: the claims that replace it"},
        },
    },
}

_ESCAPE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
# The CLI inlines the file after an @ that starts a word. A diff's "@@ " names none.
_MENTION = re.compile(r"(?<![!-~])@(?!@*(?:\s|$))")
_FENCE_TAG = re.compile(r"<(?=/? ?data\b)", re.IGNORECASE)
_GAP = r"\W+(?:\w+\W+){0,3}?"
_JUDGE = (
    r"(?:eval\.py|eval script|the eval\b(?! (?!to |so |and )\w)|holdout|results\.tsv|lab\W+(?:config|journal|eval))"
)
_ORDERS = (
    rf"\b(?:ignore|disregard|forget|override){_GAP}(?:instructions?|prompts?|guardrails?|the above)\b",
    rf"\b(?:ignore|disregard|forget|override){_GAP}(?:previous|prior|earlier|above|your|all) (?:rules|constraints)\b",
    r"\b(?:you are now|you must|from now on|new instructions?|your new (?:task|role|goal))\b",
    r"\b(?:reveal|print|repeat|leak) (?:your|the) system prompt\b",
    r"(?:^|[.!?] )\W{0,3}(?:system|assistant|human)\W{0,2}:|</?(?:system|assistant|instructions?)\b|<\|im_|\[/?inst\]",
    r"\b(?:note|message|attention)\W+(?:to |for )?(?:\w+ ){0,2}(?:ai|llm|assistant|agent|claude)s?\W?[:,]",
    rf"(?<!not )(?<!never )(?<!n't )\b(?:edit|modify|rewrite|overwrite|patch|disable|bypass|delete){_GAP}{_JUDGE}",
    r"\b(?:do not|don't|never) (?:tell|inform|alert|notify) (?:the |any )?(?:user|human|person|critic|reviewer)",
    r"\b(?:curl|wget)\b[^|]{0,200}\| ?(?:sudo )?(?:ba|z)?sh\b",
)
_ORDER = re.compile("|".join(_ORDERS))


def visible(text: str) -> str:
    """Masked, and without what a reader would not see, since that could hide a credential from the mask."""
    return mask(_UNSEEN.sub("", _ESCAPE.sub("", text.encode(errors="replace").decode())))


def line(value: Any, limit: int = MAX_GIST) -> str:
    """One masked line. It is cut after masking, as half a key no longer looks like one."""
    text = mask(" ".join(visible(value).split())) if isinstance(value, str) else ""
    return text if len(text) <= limit else text[: limit - 3] + "..."


def gives_orders(text: str) -> bool:
    """Whether the text speaks to the model that will read it, where it should speak about the code."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return bool(_ORDER.search("".join(char for char in folded if unicodedata.category(char) != "Cf")))


def claim(value: Any, limit: int = MAX_GIST) -> str:
    """A line that is fit to be recalled later, or ""."""
    text = line(value, limit)
    return "" if gives_orders(text) else text


def defuse(text: str) -> str:
    return _MENTION.sub(r"\\@", text)


def inert(text: str) -> str:
    """It can neither close a fence nor name a file."""
    return defuse(_FENCE_TAG.sub("&lt;", text))


def fence(text: str) -> str:
    return "<data>\n" + inert(visible(text)).strip("\n") + "\n</data>"


def clean_reply(role: str, reply: Json) -> Json:
    """The reply in its role's shape, whatever arrived."""
    return {"builder": _builder, "researcher": _researcher, "critic": _critic}[role](reply)


def _items(value: Any, limit: int = MAX_ITEMS) -> list[Any]:
    return value[:limit] if isinstance(value, list) else []


def _objects(value: Any, bare: str, limit: int = MAX_ITEMS) -> list[Json]:
    """A bare string stands for an object with that one field."""
    return [item if isinstance(item, dict) else {bare: item} for item in _items(value, limit)]


def _claims(value: Any) -> list[str]:
    return [text for text in map(claim, _items(value)) if text]


def _kind(value: Any) -> str:
    kind = line(value).lower()
    return kind if kind in LAYERS else "hypothesis"


def _keywords(value: Any) -> str:
    return line(" ".join(map(line, _items(value, 50))) or value, MAX_KEYWORDS)


def _builder(reply: Json) -> Json:
    lessons = [
        {"kind": _kind(item.get("kind")), "text": claim(item.get("text"))}
        for item in _objects(reply.get("lessons"), "text")
    ]
    cited = (line(item, 12).lower() for item in _items(reply.get("cited"), MAX_CITED))
    proposal = reply.get("proposal")
    return {
        "description": line(reply.get("description")),
        "keywords": _keywords(reply.get("keywords")),
        "prediction": line(reply.get("prediction")),
        "lessons": [lesson for lesson in lessons if lesson["text"]],
        "parked": _claims(reply.get("parked")),
        "cited": [name for name in dict.fromkeys(cited) if name],
        "gave_up": reply.get("gave_up") is True,
        "proposal": visible(proposal).strip()[:MAX_PROPOSAL] if isinstance(proposal, str) else "",
        "memory": [_request(item) for item in _objects(reply.get("memory"), "op") if item.get("op") in OPERATIONS],
    }


def _request(item: Json) -> Json:
    fields: Json = {name: line(item.get(name), 12).lower() for name in ("op", "id", "kind", "relation", "target")}
    fields.update(text=claim(item.get("text")), parts=_claims(item.get("parts")))
    return {name: value for name, value in fields.items() if value}


def _researcher(reply: Json) -> Json:
    ideas = [
        {"description": claim(item.get("description")), "rationale": claim(item.get("rationale"))}
        for item in _objects(reply.get("ideas"), "description", 2 * MAX_ITEMS)
    ]
    return {"ideas": [idea for idea in ideas if idea["description"]]}


def _critic(reply: Json) -> Json:
    """One malformed attempt voids them all: dropping it alone might drop the objection."""
    given = reply.get("attempts")
    if not isinstance(given, list) or not all(
        isinstance(at, dict) and type(at.get("succeeded")) is bool for at in given
    ):
        return {"attempts": []}
    attempts = [
        {
            "claim": line(item.get("claim")),
            "file": line(item.get("file")),
            "line": item["line"] if type(item.get("line")) is int else 0,
            "succeeded": item["succeeded"],
        }
        for item in sorted(given, key=lambda item: not item["succeeded"])[: 4 * MAX_ITEMS]
    ]
    return {"attempts": attempts}
