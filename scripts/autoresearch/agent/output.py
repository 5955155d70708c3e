"""Turn all that an agent printed into a `Reply`."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import replace

from autoresearch.agent.claude.events import Transcript
from autoresearch.agent.loose_json import as_amount, as_count, parse_object
from autoresearch.agent.reply import Reply

MAX_REPLY = 1 << 20


def classify(lines: Iterable[str], exit_code: int, stderr: str, from_claude: bool) -> Reply:
    """Read a finished call. Another agent may print claude's events too; otherwise its last line is its reply."""
    transcript = Transcript()
    last_line = ""
    for line in lines:
        text = line.strip()
        if text:
            last_line = text
        if text.startswith("{"):
            transcript.add(parse_object(text))

    if transcript.result:
        reply = transcript.reply(exit_code)
    elif exit_code or from_claude:
        reply = _without_result(exit_code, stderr=stderr, last_line=last_line, from_claude=from_claude)
    else:
        reply = _from_last_line(last_line)

    size = len(reply.text) + len(json.dumps(reply.data))
    if reply.outcome in ("ok", "no_reply") and size > MAX_REPLY:
        return replace(reply, outcome="failed", data={}, text=f"its reply is past the limit of {MAX_REPLY >> 20} MB")
    return reply


def _without_result(exit_code: int, *, stderr: str, last_line: str, from_claude: bool) -> Reply:
    complaint = stderr.strip().rpartition("\n")[2]
    if not complaint and not from_claude:
        complaint = last_line
    text = f"it exited with code {exit_code} and no result. {complaint[:300]}".strip()
    if from_claude and last_line:  # claude prints its first event before it spends anything
        return Reply("failed", text=text, usd=None, tokens=None)
    return Reply("failed", text=text, usd=0, tokens=0)


def _from_last_line(line: str) -> Reply:
    data = parse_object(line)
    return Reply(
        outcome="ok" if data else "no_reply",
        data=data,
        text=line,
        usd=as_amount(data.get("cost_usd")) or 0.0,
        tokens=as_count(data.get("tokens")),
        model=str(data.get("model", ""))[:100],
    )
