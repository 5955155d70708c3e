"""What the name of a metric says about it. Only whole words count: `sentiment_f1` has nothing to do with time."""

from __future__ import annotations

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-zµμ]+")  # p95LatencyMs is p, Latency, Ms
_TIME_UNITS = frozenset({"ns", "us", "µs", "μs", "ms", "s", "sec", "secs", "second", "seconds", "millis", "nanos"})
_DURATIONS = frozenset({"time", "times", "timing", "runtime", "walltime", "cputime", "latency", "duration", "elapsed"})
_RATES = frozenset({"throughput", "speedup", "fps", "qps", "rps", "tps", "hz", "flops", "gflops", "tflops", "iops"})
_OTHER_TIMINGS = frozenset({"speed", "ops"})  # lower may be better, or higher
_MEMORY = frozenset({"rss", "maxrss", "mem", "memory"})
_PER_TIME = re.compile(r" per (?:[mnu]?s|sec|second|min|minute)$")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_rate(name: str) -> bool:
    """Whether it counts work in a given time, so that higher is faster."""
    words = _words(name.replace("/", " per "))
    return bool(_PER_TIME.search(" ".join(["", *words]))) or not _RATES.isdisjoint(words)


def is_timing(name: str) -> bool:
    """Whether it comes from a clock, as a duration or as a rate."""
    words = _words(name)
    return is_rate(name) or bool(time_unit(name)) or any(word in _DURATIONS | _OTHER_TIMINGS for word in words)


def is_memory(name: str) -> bool:
    return not _MEMORY.isdisjoint(_words(name))


def time_unit(name: str) -> str:
    """The unit of time that the name of a duration ends with, as `parse_ms` does, or ""."""
    words = _words(name)
    ends_with_unit = bool(words) and words[-1] in _TIME_UNITS
    return words[-1] if ends_with_unit and not is_rate(name) else ""
