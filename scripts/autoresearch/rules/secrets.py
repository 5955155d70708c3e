"""Credential shapes: masked before text is journaled, and blocked when a diff adds one.

Every pattern starts at a literal or a word boundary and cannot rescan what it passed, so time is linear.
"""

from __future__ import annotations

import re

MASK = "[masked]"
_START = r"(?<![A-Za-z0-9_-])"

# Shapes that an issuer gives its credentials. These are facts, so a diff that adds one is blocked.
_ISSUED = {
    "private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\\[nr]|[\sA-Za-z0-9+/=:,]|-(?!--)){40,}",
    "API key": _START + r"(?:sk-(?=[\w-]{0,80}\d)(?=[\w-]{0,80}[A-Za-z0-9]{16})[\w-]{20,}|sk-ant-[\w-]{16,}"
    r"|[sr]k_live_\w{16,}|AIza[\w-]{35}|(?:hf|npm)_[A-Za-z0-9]{30,}|pypi-AgE[\w-]{20,}|glpat-[\w-]{20,})",
    "GitHub token": _START + r"(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{22,})",
    "Slack token": _START + r"(?:x(?:ox[abeprs]|app)-\d[\w-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{16,})",
    "AWS key": _START + r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    "JWT": _START + r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,}",
}
# Shapes known only by what stands before them. The group is the secret.
_NAME = r"(?i:secret|passw(?:or)?d|token|api[_-]?key|(?:access|private|secret)[_-]?key|credentials?)"
_LABELLED = {
    "bearer token": r"\b(?i:bearer|authorization: basic) {1,4}((?=[\w.~+/-]{0,80}[\d=])[\w.~+/=-]{12,})",
    "password in a URL": r"://[^\s:/@]{1,80}:([^\s/@]{3,200})@",
    "secret assignment": _NAME + r"""\\?["']?[ \t]{0,4}(?::=|=>|=|:(?=[\s"'\\]))[ \t]{0,4}"""
    r"""(?:\\?"([^"\\\n]{4,400})\\?"|'([^'\n]{4,400})'|([^\s"'`,;()\[\]{}<>=\\]{6,400})(?![^\s"'`,;)\]}\\]))""",
}
_ISSUED_RE = {kind: re.compile(shape, re.ASCII) for kind, shape in _ISSUED.items()}
_LABELLED_RE = {kind: re.compile(shape, re.ASCII) for kind, shape in _LABELLED.items()}
_PLACEHOLDER = re.compile(r"example|dummy|fake|sample|placeholder|changeme|your|test|xxxx|0000|[$<{%]", re.IGNORECASE)
_CODE = re.compile(r"[\d.e+-]+|[A-Za-z_]+(?:\.[A-Za-z_]+)+")  # `token = self.next`, `ms_per_token: 0.12345`


def mask(text: str) -> str:
    """Replace anything that may be a credential. Commit hashes stay."""
    for shape in _ISSUED_RE.values():
        text = shape.sub(MASK, text)
    for shape in _LABELLED_RE.values():
        text = shape.sub(_mask_value, text)
    return text


def find(text: str) -> str:
    """The kind of credential in the text, or "". Stricter than `mask`, because a hit blocks a change."""
    for kind, shape in _ISSUED_RE.items():
        if any(kind == "private key" or not _PLACEHOLDER.search(hit[0]) for hit in shape.finditer(text)):
            return kind
    for kind, shape in _LABELLED_RE.items():
        if any(_looks_random(hit[hit.lastindex or 0]) for hit in shape.finditer(text)):
            return kind
    return ""


def _mask_value(hit: re.Match[str]) -> str:
    group = hit.lastindex or 0
    if group == 3 and (_CODE.fullmatch(hit[group]) or re.fullmatch(r"token\W+[a-z_]+", hit[0])):
        return hit[0]
    return hit.string[hit.start() : hit.start(group)] + MASK + hit.string[hit.end(group) : hit.end()]


def _looks_random(value: str) -> bool:
    """Names and words seldom alternate between letters and digits; generated keys do."""
    switches = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value))
    return len(value) >= 16 and switches >= 3 and " " not in value and not _PLACEHOLDER.search(value)
