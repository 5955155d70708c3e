"""The table of languages. Each has one record, in a module of its own."""

from __future__ import annotations

import posixpath

from autoresearch.rules.globs import fold
from autoresearch.rules.languages.c import C
from autoresearch.rules.languages.go import GO
from autoresearch.rules.languages.javascript import JAVASCRIPT
from autoresearch.rules.languages.lean import LEAN
from autoresearch.rules.languages.python import PYTHON
from autoresearch.rules.languages.record import Language
from autoresearch.rules.languages.rust import RUST

__all__ = ["C", "GO", "JAVASCRIPT", "LANGUAGES", "LEAN", "PYTHON", "RUST", "Language", "language_of"]

LANGUAGES = (PYTHON, JAVASCRIPT, RUST, GO, C, LEAN)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    """The language of a source file, or None for any other file."""
    _, suffix = posixpath.splitext(fold(path))
    return _BY_SUFFIX.get(suffix)
