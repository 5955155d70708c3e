"""What an agent call came to, read from the CLI's fields and never from its prose."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from autoresearch.records import Json

MAX_REPLY = 1 << 20
_TOKEN_FIELDS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_LOGIN = "claude is not logged in; run `claude` and /login, or set use_api_key in .lab/config.json to use an API key"
_NEEDS_PERSON = {
    "authentication_failed": _LOGIN,
    "no_credential": _LOGIN,
    401: _LOGIN,
    403: "the API refused this account; check the login with `claude`",
    "billing_error": "the account has no credit; add credit or log in with a subscription, then resume",
    "model_not_found": "the model was not found; correct model or critic_model in .lab/config.json",
    "sandbox_required_unavailable": "the builder's sandbox cannot start; install bubblewrap and socat",
}


@dataclass(frozen=True)
class Reply:
    # ok; no_reply (it finished without the structured reply); failed; timeout;
    # limit and outage (wait and call again); needs_person.
    outcome: str
    data: Json = field(default_factory=dict)
    text: str = ""  # its last words, or what went wrong
    usd: float | None = None  # None when the call ended without saying
    tokens: int | None = None
    model: str = ""
    resets_at: float | None = None
    overage: bool = False


def parse_object(line: str | bytes) -> Json:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return mapping(value)


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < math.inf else None


def count_tokens(usage: Any) -> int:
    return int(sum(_amount(mapping(usage).get(name)) or 0 for name in _TOKEN_FIELDS))


def classify(lines: Iterable[str], code: int, stderr: str, from_claude: bool) -> Reply:
    """Another agent's CLI may print claude's events too; otherwise its last line is its reply."""
    result: Json = {}
    limit: Json = {}
    error = last = ""
    for line in filter(str.strip, lines):
        last = line.strip()
        event = parse_object(last) if last.startswith("{") else {}
        if event.get("type") == "result":
            result = event
        elif event.get("type") == "rate_limit_event":
            limit = mapping(event.get("rate_limit_info"))
        elif event.get("type") == "assistant":
            error = str(event.get("error", ""))
    if result:
        reply = _from_result(result, limit, error, code)
    elif code or from_claude:
        said = (stderr.strip() or ("" if from_claude else last)).rpartition("\n")[2][:300]
        free = None if from_claude and last else 0  # claude prints its first event before it spends anything
        reply = Reply("failed", text=f"it exited with code {code} and no result. {said}".strip(), usd=free, tokens=free)
    else:
        data = parse_object(last)
        usd, tokens = _amount(data.get("cost_usd")) or 0.0, int(_amount(data.get("tokens")) or 0)
        reply = Reply("ok" if data else "no_reply", data, last, usd, tokens, str(data.get("model", ""))[:100])
    if reply.outcome in ("ok", "no_reply") and len(reply.text) + len(json.dumps(reply.data)) > MAX_REPLY:
        return replace(reply, outcome="failed", data={}, text=f"its reply is past the limit of {MAX_REPLY >> 20} MB")
    return reply


def _from_result(result: Json, limit: Json, error: str, code: int) -> Reply:
    models = mapping(result.get("modelUsage"))
    main_model = max(models, key=lambda name: _amount(mapping(models[name]).get("costUSD")) or 0, default="")
    reply = Reply(
        "failed",
        text=str(result.get("result") or ""),
        usd=_amount(result.get("total_cost_usd")),
        tokens=count_tokens(result.get("usage")),
        model=main_model,
        overage=bool(limit.get("isUsingOverage")),
    )
    if code == 0 and not result.get("is_error"):
        data = mapping(result.get("structured_output"))
        return replace(reply, outcome="ok" if data else "no_reply", data=data)
    status = int(_amount(result.get("api_error_status")) or 0)
    for sign in (error, str(result.get("api_error")), status, str(result.get("startup_failure_reason"))):
        if sign in _NEEDS_PERSON:
            return replace(reply, outcome="needs_person", text=_NEEDS_PERSON[sign])
    rejected = limit.get("status") == "rejected" and (status == 429 or not reply.overage)
    if rejected or result.get("api_error") == "usage_limit_reached":
        return replace(reply, outcome="limit", text="usage limit reached", resets_at=_amount(limit.get("resetsAt")))
    refused = result.get("stop_reason") == "refusal"
    if result.get("terminal_reason") == "api_error" and not refused and (status in (0, 408, 409, 429) or status >= 500):
        return replace(reply, outcome="outage", text=f"API unavailable ({status or result.get('api_error')})")
    why = "refusal" if refused else result.get("terminal_reason") or result.get("subtype")
    return replace(reply, text=f"it ended with {why}" + (f" (HTTP {status})" if status else ""))
