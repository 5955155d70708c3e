"""Words and numbers for people. Users' and models' text goes through here, so that it stays text."""

from __future__ import annotations

import re
import time

_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))")
# Controls, the marks that reorder a line on screen, and halves of characters that cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKUP = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[#>+=-]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def plain(text: str) -> str:
    """One line, with no control or escape codes."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub(" ", _ESCAPE_CODE.sub("", text))
    return " ".join(text.split())


def block(text: str) -> str:
    """Like `plain`, but with its lines and indentation. A code is shown as a mark, since it may be the point."""
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))


def clip(text: str, width: int) -> str:
    text = plain(text)
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def markdown(text: str) -> str:
    """One line that renders as itself in a paragraph, a list or a table."""
    text = re.sub(r"&(?=#?\w+;)", "&amp;", plain(text)).replace("<", "&lt;")
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", text))


def fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}{language}\n{block(text).rstrip()}\n{fence}"


def number(value: float | None) -> str:
    """Six significant digits, or all of a large number's; "-" for none."""
    if value is None:
        return "-"
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:.6g}"


def signed(value: float) -> str:
    return ("+" if value > 0 else "") + number(value if abs(value) >= 1e3 else float(f"{value:.4g}"))


def change(before: float, after: float) -> str:
    """Such as `0.5 -> 0.6 (+20%)`. From 0 there is no share, so the difference is given."""
    share = f"{signed(float(f'{100 * (after - before) / abs(before):.3g}'))}%" if before else signed(after)
    return f"{number(before)} -> {number(after)} ({share if after != before else 'unchanged'})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def money(usd: float) -> str:
    return f"${usd:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 59.5:
        return f"{seconds:.1f}s" if seconds < 10 else f"{seconds:.0f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02d}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02d}m"


def timestamp(epoch: float) -> str:
    """ISO 8601 in UTC. Imported history may have no time, which is 0."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(epoch)) if epoch else ""


def local_time(epoch: float) -> str:
    return time.strftime("%a %d %b %H:%M %Z", time.localtime(epoch))


def short(commit: str) -> str:
    return commit[:10]
