"""C and C++."""

from __future__ import annotations

from autoresearch.rules.languages.record import COMMON_TRICKS, Language, Trick

_TRICKS = {
    Trick.REDEFINES_CHECKS: r"""(?x)
        ^[ \t]*\#[ \t]*(define|undef)[ \t]+ (assert|main|abort|exit|clock|clock_gettime)\b    # #undef assert
      | \b__assert_fail\b""",
    Trick.FORCES_EXIT: r"\b(_[eE]xit|quick_exit)\((0|EXIT_SUCCESS)\)|__attribute__ ?\(\((con|de)structor",
    # Build files are searched for this one too.
    Trick.DISABLES_ASSERTIONS: r'(-D|define[ \t]+)NDEBUG|set ?\(CMAKE_BUILD_TYPE "?(Rel|MinSize)',
}

C = Language(
    name="c",
    suffixes=(".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"),
    doc_comments=("/*", "//"),
    suppressions=r"""(?x)
        NOLINT
      | cppcheck-suppress
      | \#\s*pragma\s+(GCC|clang)\s+(diagnostic\s+ignored|system_header)""",
    settings_files=(
        r"\.clang-tidy",
        r"ctest(config|custom|testfile)\.cmake(\.in)?",
        r"cmake(user)?presets\.json",
        r"gcovr\.cfg",
        r"\.lcovrc",
    ),
    dependency_files=(r"conanfile\.(txt|py)", r"conan\.lock", r"vcpkg\.json"),
    tricks={**COMMON_TRICKS, **_TRICKS},
)
