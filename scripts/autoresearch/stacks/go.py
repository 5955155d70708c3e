"""Go, with modules."""

from __future__ import annotations

import re
import shlex
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from autoresearch.stacks import sources
from autoresearch.stacks.base import Plan, Stack, TestRun, Tree, read
from autoresearch.stacks.reports import coverage as reports
from autoresearch.stacks.reports import gotest
from autoresearch.stacks.reports.tally import plain_lines
from autoresearch.system.process import ProcessResult

GO_TEST = re.compile(r"\bgo test\b")
PUBLIC = re.compile(r"func (?:\((?:\w+ )?\*?([A-Z]\w*)(?:\[.*?\])?\) )?([A-Z]\w*)|(?:type|var|const) ([A-Z]\w*)")
MAIN = re.compile(r"(?m)^package main\b")
NOT_BUILT = re.compile(r"(?:^|/)(?:testdata|vendor|[_.][^/]*)/|_test\.go$")
TAKES_HELP = re.compile(r'"flag"|--help|spf13/|urfave/cli|kingpin|alecthomas/kong')
# An `init` function can print results and exit before any test runs. Go's runner creates this log as it starts
# and fills it as it ends, which no printed line can do.
WRAPPER = f"""#!/bin/sh
binary=$1 log="$0.$$"
shift
"$binary" "-test.testlogfile=$log" "$@"
code=$?
if [ -s "$log" ] || {{ [ -e "$log" ] && [ $code != 0 ]; }}; then exit $code; fi
echo "{gotest.ENDED_EARLY}"
exit $code
"""


class Go(Stack):
    language = "go"
    markers = ("go.mod", "go.work")
    suffixes = (".go",)
    runners = GO_TEST.pattern
    lockfiles = ("go.mod", "go.sum", "go.work")
    suppressions = r"//\s*(?:nolint|lint:ignore)"
    goals = ("coverage", "speed")

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        members = re.findall(r"(?m)^(?:use)?[ \t]*(\.(?:/\S*)?)[ \t]*$", read(root, "go.work"))
        packages = shlex.join(f"{member.rstrip('/')}/..." for member in members if "go.work" in paths) or "./..."
        fetches = "vendor/modules.txt" not in paths and (members or "require" in read(root, "go.mod"))
        programs = _programs(root, paths)
        return Plan(
            language=self.language,
            setup_cmd="go mod download" if fetches else "",
            build_cmd=f"go build -buildvcs=false -o /dev/null {packages}",
            test_cmd=f"go test {packages}",
            lint_cmd=f"go vet {packages}",
            package_cmd=f"go build -buildvcs=false -o bin/ {packages}" if programs else "",
            notes=["Go builds no file for a library; give a size with --metric."] * (goal == "size" and not programs),
        )

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        """Any other workspace file lists the checkout, not the tree."""
        return {"GOWORK": str(tree / "go.work") if (tree / "go.work").is_file() else "off"}

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        return sources.linked_to_checkout(tree, checkout, ["go.mod", "go.work"])

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[ProcessResult, TestRun | None]:
        if not GO_TEST.search(command):
            return tree.run(command), None
        folder = Path(tempfile.mkdtemp(dir=tree.scratch))
        wrapper, profile = folder / "run", folder / "profile"
        wrapper.write_text(WRAPPER)
        flags = ["-json", "-count=1", f'-exec=/bin/sh "{wrapper}"']
        if coverage:
            flags += [f"-coverprofile={profile}", *(["-coverpkg=./..."] if "go.mod" in tree.paths else [])]
        ran = tree.run(GO_TEST.sub(lambda _: f"go test {shlex.join(flags)}", command.replace(" -failfast", "")))
        run = gotest.read(plain_lines(ran))
        return ran, replace(run, coverage=reports.go_profile(read(folder, profile.name).splitlines()))

    def is_behavioural(self, test: str) -> bool:
        return ": Example" in test or super().is_behavioural(re.sub("(?<=[a-z])(?=[A-Z])", " ", test))

    def entry_points(self, tree: Tree) -> dict[str, Sequence[str]]:
        """The programs that take `--help`; any other might start its real work."""
        programs = _programs(tree.root, tree.paths).items()
        return {name: ("go", "run", f"./{name}", "--help") for name, text in programs if TAKES_HELP.search(text)}

    def package(self, tree: Tree, command: str) -> tuple[ProcessResult, list[Path]]:
        return tree.run(command), sources.built_files(tree)

    def public_api(self, path: str, text: str) -> dict[str, str]:
        hidden = MAIN.search(text) or NOT_BUILT.search(path) or "internal" in path.split("/")
        return {} if hidden else sources.doc_comments(text, PUBLIC, ("//", "/*"))


def _programs(root: Path, paths: Sequence[str]) -> dict[str, str]:
    """The folder of each main package -> its source."""
    nested = tuple(path[: -len("go.mod")] for path in paths if path.endswith("/go.mod") and "go.work" not in paths)
    programs: dict[str, str] = {}
    for path in paths:
        if path.endswith(".go") and not NOT_BUILT.search(path) and not path.startswith(nested):
            text, folder = read(root, path), str(PurePosixPath(path).parent)
            if MAIN.search(text) and not re.search(r"(?m)^//(?:go:| \+)build ", text):
                programs[folder] = programs.get(folder, "") + text
    return programs


STACK = Go()
