"""Go."""

from __future__ import annotations

from autoresearch.rules.languages.record import COMMON_TRICKS, Language, Trick

GO = Language(
    name="go",
    suffixes=(".go",),
    doc_comments=("//", "/*"),
    suppressions=r"//\s*(nolint|lint:(file-)?ignore)",
    settings_files=(r"\.golangci\.\w+", r"staticcheck\.conf"),
    dependency_files=(r"go\.(mod|sum|work|work\.sum)",),
    tricks={**COMMON_TRICKS, Trick.DIFFERS_UNDER_TEST: r'testing\.Testing\(|"test\.v"'},
)
