"""C and C++, with CMake and ctest or with Make."""

from __future__ import annotations

import json
import os
import re
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from autoresearch.stacks import sources
from autoresearch.stacks.base import FAILED, PASSED, Coverage, Plan, Stack, TestRun, Tree, read
from autoresearch.stacks.reports import coverage as reports
from autoresearch.stacks.reports import ctest, read_tests
from autoresearch.system.process import ProcessResult

CPP = (".cc", ".cpp", ".cxx")
HEADERS = (".h", ".hh", ".hpp", ".hxx")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
CTEST = re.compile(r"(?<![\w.-])ctest(?=\s|$)")
TEST_OPTION = re.compile(r"(?i)\boption\s*\(\s*(\w*?(?<![a-z])(?:tests?|testing))\s")
PROTOTYPE = re.compile(r"(?!static|typedef|return|else)(?:\w+\([\w *]+\) +)?(?:[\w:<>,]+[ *&]+)*?(?<=[ *&])(\w+) ?\(")
SEARCH_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH")
JOBS = '-j "$(getconf _NPROCESSORS_ONLN)"'


class C(Stack):
    language = "c"
    markers = ("CMakeLists.txt", *MAKEFILES)
    suffixes = (".c", *CPP, *HEADERS)
    runners = CTEST.pattern
    # Only CMake's folder: a hand-written Makefile seldom knows which objects a header change makes stale.
    caches = ("/build-cmake/",)
    suppressions = r"NOLINT|cppcheck-suppress|#\s*pragma\s+(?:GCC|clang)\s+diagnostic\s+ignored|LCOV_EXCL"
    broken = "\n#error broken on purpose\n"
    goals = ("coverage", "speed")

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        language = "cpp" if sum(path.endswith(CPP) - path.endswith(".c") for path in paths) > 0 else "c"
        cmake = _cmake(root, paths, goal) if "CMakeLists.txt" in paths else Plan()
        make = next((_make(read(root, name), goal) for name in MAKEFILES if name in paths), Plan())
        if cmake != Plan() != make:
            chosen, note = (
                (make, "Make, not CMake") if make.test_cmd and not cmake.test_cmd else (cmake, "CMake, not Make")
            )
            return replace(chosen, language=language, notes=[f"Both are declared; this lab builds with {note}."])
        return replace(cmake if cmake.build_cmd else make, language=language)

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        return sources.redirected(SEARCH_PATHS, tree, checkout, env)

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        return sources.linked_to_checkout(tree, checkout, self.markers)

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[ProcessResult, TestRun | None]:
        report = Path(tempfile.mkdtemp(dir=tree.scratch), "ctest.xml")
        for counters in tree.root.rglob("*.gcda") if coverage else ():
            counters.unlink()  # they add up from run to run
        ran = tree.run(CTEST.sub(lambda _: f"ctest --output-junit {shlex.quote(str(report))}", command, count=1))
        run = ctest.read(report) if report.is_file() else None
        if coverage:
            run = run or read_tests(ran, tree.root) or TestRun({command: PASSED if ran.ok else FAILED})
            run = replace(run, coverage=_coverage(tree))
        return ran, run

    def entry_points(self, tree: Tree) -> dict[str, Sequence[str]]:
        """The programs that take `--help`; any other might start its real work."""
        programs = (file for file in sources.built_files(tree) if not file.suffix and os.access(file, os.X_OK))
        return {file.name: (str(file), "--help") for file in programs if b"--help" in file.read_bytes()}

    def package(self, tree: Tree, command: str) -> tuple[ProcessResult, list[Path]]:
        """CMake's folder outlives a target that was removed, so CMake is asked for its current ones."""
        folder = re.search(r"\bcmake .*?-B ?(\S+)", command)
        if not folder:
            return tree.run(command), sources.built_files(tree)
        build = tree.root / folder[1]
        (build / ".cmake/api/v1/query").mkdir(parents=True, exist_ok=True)
        (build / ".cmake/api/v1/query/codemodel-v2").touch()
        ran = tree.run(command)
        targets = (json.loads(file.read_bytes()) for file in build.glob(".cmake/api/v1/reply/target-*.json"))
        current = {(build / made["path"]).resolve() for target in targets for made in target.get("artifacts", ())}
        return ran, [file for file in sources.built_files(tree) if file.resolve() in current]

    def public_api(self, path: str, text: str) -> dict[str, str]:
        return sources.doc_comments(text, PROTOTYPE, ("/*", "//")) if path.endswith(HEADERS) else {}


def _cmake(root: Path, paths: Sequence[str], goal: str) -> Plan:
    top = read(root, "CMakeLists.txt")
    everything = "\n".join(read(root, path) for path in paths if path.endswith(("CMakeLists.txt", ".cmake")))
    options = [f"-D{name}=ON" for name in TEST_OPTION.findall(top) if not re.search("(?i)disable|skip|no_", name)]
    if goal == "coverage":
        options += ["-DCMAKE_C_FLAGS=--coverage", "-DCMAKE_CXX_FLAGS=--coverage"]
    build = f"{' '.join(['cmake -S . -B build-cmake', *options])} && cmake --build build-cmake {JOBS}"
    has_tests = re.search(r"(?i)\b(?:add_test|\w+_discover_tests|gtest_add_tests)\s*\(", everything)
    # Alone, ctest would run the cached programs of an earlier experiment when this one does not compile.
    test = "cmake --build build-cmake && ctest --test-dir build-cmake"
    return Plan(build_cmd=build, test_cmd=test if has_tests else "", package_cmd=build)


def _make(text: str, goal: str) -> Plan:
    rules = re.findall(r"(?m)^([\w][\w./ -]*?) *::?(?!=)", text)
    targets = [target for rule in rules for target in rule.split()]
    make = "make CC='cc --coverage' CXX='c++ --coverage'" if goal == "coverage" else "make"
    test = next((name for name in ("test", "check", "tests") if name in targets), "")
    # Where the default goal is the suite, building it would run the suite a second time.
    product = next((f"{make} {name}" for name in ("all", "library", "lib") if name in targets), "")
    build = product if test and targets[0] == test else make
    return Plan(
        build_cmd=build,
        test_cmd=f"{make} -k {test}" if test else "",
        lint_cmd="make lint" if "lint" in targets else "",
        package_cmd=build,
    )


def _coverage(tree: Tree) -> Coverage | None:
    notes = sorted(str(file) for file in tree.root.rglob("*.gcno"))
    lines = tree.run(["gcov", "-n", *notes]).stdout.lines() if notes else ()
    return reports.gcov(lines, partial(sources.is_own_code, tree, frozenset(tree.paths)))


STACK = C()
