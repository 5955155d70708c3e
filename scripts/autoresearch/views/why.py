"""The why-doc: a keep's certificate, for people."""

from __future__ import annotations

from collections.abc import Iterator

from autoresearch.records import Json
from autoresearch.views.text import change, count, markdown, number, short, signed

_SHOWN = 20


def why_doc(keep_event: Json) -> str:
    row = keep_event["experiment"]
    facts = "".join(f"- **{label}:** {markdown(text)}\n" for label, text in why_lines(keep_event))
    return f"# Why {row['id']} was kept\n\n{markdown(row['description'])}\n\n{facts}"


def why_lines(keep_event: Json) -> Iterator[tuple[str, str]]:
    """The evidence as (label, text)."""
    row, proof = keep_event["experiment"], keep_event["certificate"]
    goal, reply = proof["goal"], keep_event.get("reply") or {}
    direction = "lower" if goal["minimize"] else "higher"
    optional = (
        ("Asked to try", (keep_event.get("topic") or {}).get("text")),
        ("Predicted", reply.get("prediction")),
        ("Measured", f"{goal['name']} {change(proof['before'], proof['after'])}; {direction} is better"),
        ("Interval", _interval(proof["interval"])),
        ("Verdict", row["reason"]),
        ("Tests fixed", _some(proof["fixed"])),
        ("Gates", _gates(proof["gates_before"], proof["gates_after"])),
        ("Holdout", "passed" if proof["holdout"] == "passed" else "none is set, so overfitting was not checked"),
        *_critic(proof["critic"]),
        ("Approval", proof["approval"] and f"a person approved {proof['approval']}"),
        ("Files", _some(row["files"])),
        ("Commit", f"{short(proof['commit'])} on {short(proof['base'])}, tree {short(proof['tree'])}"),
        ("Judge", f"pins {short(proof['pins'])}, autonomy level {proof['level']}"),
    )
    return ((label, text) for label, text in optional if text)


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else "")


def _interval(interval: Json | None) -> str:
    if not interval:
        return ""
    over = count(interval["pairs"], "pair") if "pairs" in interval else count(interval["cases"], "case")
    gain, low, high = (signed(interval[key]) for key in ("gain", "low", "high"))
    return f"a gain of {gain}, between {low} and {high}, over {over}"


def _gates(before: dict[str, float], after: dict[str, float]) -> str:
    moved = [
        f"{name} {number(before.get(name))} -> {number(now)}" for name, now in after.items() if before.get(name) != now
    ]
    return "; ".join([*moved, f"{len(after) - len(moved)} unchanged"] if len(moved) < len(after) else moved)


def _critic(critic: Json | None) -> Iterator[tuple[str, str]]:
    if not critic:
        yield "Critic", "not asked"
        return
    same = ", the same model as the builder," if critic["same_model"] else ""
    yield (
        "Critic",
        f"{critic['model'] or 'the agent'}{same} made {count(len(critic['attempts']), 'attempt')} to falsify it",
    )
    for attempt in critic["attempts"][:_SHOWN]:
        yield "Critic tried", attempt["claim"]
