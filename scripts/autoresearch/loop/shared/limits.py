"""How long a run may last."""

from __future__ import annotations

from dataclasses import dataclass

from autoresearch.lab.config import Config
from autoresearch.records import Json


@dataclass(frozen=True)
class Request:
    """The flags of `run` and `resume`. None is not given."""

    iterations: int | None = None
    seconds: float | None = None
    budget_usd: float | None = None
    workers: int | None = None
    forever: bool = False
    resume: bool = False
    accept_changes: bool = False


def resolve(request: Request, config: Config, last: Json) -> Json:
    """The fields of a `run` event. None, and a stall limit of 0, are no limit."""
    open_ended = request.forever or request.seconds is not None
    limits: Json = {
        "iterations": None if open_ended else config.max_iterations or None,
        "seconds": None,
        "budget_usd": None,
        "stall": 0 if open_ended else config.stall_limit,
        "workers": 1,
        "carried": {"usd": 0.0, "tokens": 0},
    }
    if request.resume and last:
        interrupted = not last["end"] or last["end"]["interrupted"]
        if interrupted or last["budget_usd"]:  # a spent budget never turns into no budget
            limits.update(budget_usd=last["budget_usd"], carried={"usd": last["usd"], "tokens": last["tokens"]})
        if interrupted:
            limits["workers"] = last["workers"]
        if interrupted and not open_ended:
            limits["stall"] = last["stall"]
            limits["iterations"] = _left(last["iterations"], last["done"])
            limits["seconds"] = _left(last["seconds"], last["last_t"] - last["t"])
    given = {key: getattr(request, key) for key in ("iterations", "seconds", "budget_usd", "workers")}
    return {**limits, **{key: value for key, value in given.items() if value is not None}}


def _left(limit: float | None, used: float) -> float | None:
    return None if limit is None else max(0, limit - used)


def caps(config: Config, limits: Json) -> dict[str, float]:
    return {**config.budget, **({"run_usd": limits["budget_usd"]} if limits["budget_usd"] else {})}


def describe(config: Config, limits: Json) -> str:
    parts = []
    if limits["iterations"] is not None:
        parts.append(f"{limits['iterations']} experiment{'' if limits['iterations'] == 1 else 's'}")
    if limits["seconds"] is not None:
        seconds = limits["seconds"]
        parts.append(f"{seconds / 3600:.3g} h" if seconds >= 3600 else f"{seconds:.0f} s")
    if limits["stall"]:
        parts.append(f"{limits['stall']} in a row without a keep")
    capped = {name: cap for name, cap in caps(config, limits).items() if cap}
    for name, cap in capped.items():
        window, unit = name.split("_")
        parts.append(f"${cap:g} a {window}" if unit == "usd" else f"{cap:,.0f} tokens a {window}")
    if capped and limits["carried"]["usd"]:
        parts.append(f"${limits['carried']['usd']:.2f} already spent")
    return ", ".join([*parts, *([] if capped else ["no cap on spend"])])
