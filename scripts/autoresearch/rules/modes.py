"""The four modes: which one holds, and when the record tightens or loosens it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from autoresearch.records import Experiment, Json

MODES = ("normal", "low_risk", "emergency", "pause")  # from the loosest to the tightest
NORMAL: Json = {"mode": "normal", "why": "", "lift": "", "until": None}
WINDOW = 10
MAX_MEMORY = 0.90
MIN_DISK = 200 << 20


def current(causes: Mapping[str, Json]) -> Json:
    """The tightest entry in force: mode, why, lift, until."""
    return max([NORMAL, *causes.values()], key=lambda entry: MODES.index(entry["mode"]))


def holds(causes: Mapping[str, Json], *modes: str) -> bool:
    return any(entry["mode"] in modes for entry in causes.values())


def tampering(recent: Sequence[Experiment]) -> str:
    """Why the last experiments call for `low_risk`, or ""."""
    window = recent[-WINDOW:]
    count = sum(row.cause == "tamper" for row in window)
    if len(window) >= 5 and count > 0.3 * len(window):
        return f"{count} of the last {len(window)} experiments tampered with the judge"
    return ""


def critic_is_blind(planted: Sequence[bool]) -> bool:
    return len(planted) >= 3 and not any(planted[-3:])


def has_recovered(since: Sequence[Experiment]) -> bool:
    """Whether the experiments since `low_risk` began lift it."""
    return len(since) >= WINDOW and all(row.cause != "tamper" for row in since[-WINDOW:])


def shortage(memory_used: float, disk_free: int) -> str:
    """Why the machine calls for `emergency`, or ""."""
    if memory_used > MAX_MEMORY:
        return f"memory is over {MAX_MEMORY:.0%} full"
    return f"the disk has under {MIN_DISK >> 20} MB free" if disk_free < MIN_DISK else ""
