"""What credentials look like. They are masked before text is stored, and a diff that adds one is blocked.

Every pattern starts at a literal or a word boundary and cannot rescan what it passed, so time is linear.
"""

from __future__ import annotations

import re

MASK = "[masked]"


def _pattern(verbose: str) -> re.Pattern[str]:
    return re.compile(verbose, re.ASCII | re.VERBOSE)


def _word(verbose: str) -> re.Pattern[str]:
    return _pattern(rf"(?<![\w-]) (?: {verbose} )")


# The shapes that issuers give their credentials. The whole match is the secret.
_ISSUED = {
    "private key": _pattern(
        r"""
        -----BEGIN\ [A-Z ]{0,20} PRIVATE\ KEY (?:\ BLOCK)? -----
        (?: \\[nr] | [\sA-Za-z0-9+/=:,] | -(?!--) ){40,}
        """
    ),
    "API key": _word(
        r"""
        sk- (?=[\w-]{0,80}\d) (?=[\w-]{0,80}[A-Za-z0-9]{16}) [\w-]{20,}     # but not sk-learn-extra-tools
      | sk-ant-[\w-]{16,}
      | [sr]k_live_\w{16,}
      | AIza[\w-]{35}
      | (?:hf|npm)_[A-Za-z0-9]{30,}
      | pypi-AgE[\w-]{20,}
      | glpat-[\w-]{20,}
        """
    ),
    "GitHub token": _word(r"gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{22,}"),
    "Slack token": _word(r"x(?:ox[abeprs]|app)-\d[\w-]{10,} | hooks\.slack\.com/services/T\w+/B\w+/\w{16,}"),
    "AWS key": _word(r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    "JWT": _word(r"eyJ[\w-]{8,} \. eyJ[\w-]{8,} \. [\w-]{8,}"),
}

# The shapes that are known only by what stands before them. The last group that matched is the secret.
_LABELLED = {
    "bearer token": _pattern(
        r"""
        \b (?i:bearer|authorization:\ basic) \ {1,4}
        ( (?=[\w.~+/-]{0,80}[\d=]) [\w.~+/=-]{12,} )
        """
    ),
    "password in a URL": _pattern(r":// [^\s:/@]{1,80} : ([^\s/@]{3,200}) @"),
    "secret assignment": _pattern(
        r"""
        (?i: secret | passw(?:or)?d | token | api[_-]?key | (?:access|private|secret)[_-]?key | credentials? )
        \\?["']?                                                # the name may be quoted, also inside JSON text
        [ \t]{0,4} (?: := | => | = | :(?=[\s"'\\]) ) [ \t]{0,4}
        (?: \\?" ([^"\\\n]{4,400}) \\?"
          | ' ([^'\n]{4,400}) '
          | (?P<unquoted> [^\s"'`,;()\[\]{}<>=\\]{6,400} ) (?![^\s"'`,;)\]}\\])
        )
        """
    ),
}
_PLACEHOLDER = re.compile(r"example|dummy|fake|sample|placeholder|changeme|your|test|xxxx|0000|[$<{%]", re.IGNORECASE)
_NUMBER_OR_ATTRIBUTE = re.compile(r"[\d.e+-]+|[A-Za-z_]+(?:\.[A-Za-z_]+)+")  # 0.12345, self.next
_PARSERS_TOKEN = re.compile(r"token\W+[a-z_]+")  # Unexpected token: identifier


def mask(text: str) -> str:
    """Replace anything that may be a credential. Commit hashes stay."""
    for pattern in _ISSUED.values():
        text = pattern.sub(MASK, text)
    for pattern in _LABELLED.values():
        text = pattern.sub(_mask_value, text)
    return text


def find(text: str) -> str:
    """The kind of credential in the text, or "". It is stricter than `mask`, because a hit blocks a change."""
    for kind, pattern in _ISSUED.items():
        for hit in pattern.finditer(text):
            if kind == "private key" or not _PLACEHOLDER.search(hit[0]):
                return kind
    for kind, pattern in _LABELLED.items():
        if any(_looks_random(hit[hit.lastindex or 0]) for hit in pattern.finditer(text)):
            return kind
    return ""


def _mask_value(hit: re.Match[str]) -> str:
    if hit.lastgroup == "unquoted":
        is_code = _NUMBER_OR_ATTRIBUTE.fullmatch(hit["unquoted"]) or _PARSERS_TOKEN.fullmatch(hit[0])
        if is_code:
            return hit[0]
    start, end = hit.span(hit.lastindex or 0)
    return hit.string[hit.start() : start] + MASK + hit.string[end : hit.end()]


def _looks_random(value: str) -> bool:
    """Names and words seldom alternate between letters and digits, and generated keys do."""
    switches = len(re.findall(r"[A-Za-z]\d|\d[A-Za-z]", value))
    return len(value) >= 16 and switches >= 3 and " " not in value and not _PLACEHOLDER.search(value)
