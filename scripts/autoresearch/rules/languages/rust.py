"""Rust."""

from __future__ import annotations

from autoresearch.rules.languages.record import COMMON_TRICKS, Language, Trick

_TRICKS = {
    Trick.REDEFINES_CHECKS: r"macro_rules! ?(assert|assert_eq|assert_ne|panic)\b",
    Trick.DIFFERS_UNDER_TEST: r"cfg!\((not\()?test\b|cfg\(not\(test\b",
    Trick.EQUALS_EVERYTHING: r"fn eq\(.{0,80}\{\s{0,40}true\s{0,40}\}",
}

RUST = Language(
    name="rust",
    suffixes=(".rs",),
    doc_comments=("///", "/**"),
    suppressions=r"#!?\[(cfg_attr\(.*)?(allow|expect)\(",
    file_suppressions=r"#!",
    settings_files=(r"\.?(clippy|rustfmt|tarpaulin|nextest)\.toml",),
    dependency_files=(r"cargo\.lock", r"rust-toolchain(\.toml)?", r"\.cargo/config(\.toml)?"),
    tricks={**COMMON_TRICKS, **_TRICKS},
)
