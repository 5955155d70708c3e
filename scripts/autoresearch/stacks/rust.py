"""Rust, with cargo."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from autoresearch.stacks import sources
from autoresearch.stacks.base import Plan, Stack, TestRun, Tree, read
from autoresearch.stacks.reports import cargo
from autoresearch.stacks.reports.tally import plain_lines
from autoresearch.system import process

CARGO_TEST = re.compile(r"\bcargo(?: \+\S+)? test\b")
QUIET_FLAGS = re.compile(r" (?:-q|--quiet|--no-fail-fast)(?=\s|$)")
PUBLIC = re.compile(
    r'\s*pub (?:(?:const|async|unsafe|extern(?: "\w+")?) )*'
    r"(?:fn|struct|enum|trait|type|union|const|static) (?:mut )?(\w+)"
)
TAKES_HELP = re.compile(r"--help|\b(?:clap|structopt|argh|bpaf)\b")
NO_COVERAGE = "cargo has no coverage tool of its own; install cargo-llvm-cov and give its figure with --metric."


class Rust(Stack):
    language = "rust"
    markers = ("Cargo.toml",)
    suffixes = (".rs",)
    runners = CARGO_TEST.pattern
    caches = ("/target/", "/Cargo.lock")  # a library need not commit its lockfile; `cargo fetch` then writes one
    lockfiles = ("Cargo.toml", "Cargo.lock")
    suppressions = r"#!?\[(?:cfg_attr\(.*)?(?:allow|expect)\("

    def plan(self, root: Path, paths: Sequence[str], goal: str) -> Plan:
        members = " --workspace" if re.search(r"(?m)^\[workspace\]", read(root, "Cargo.toml")) else ""
        # Asked away from the checkout, where a toolchain file could start a download.
        has_clippy = process.run(["cargo", "clippy", "--version"], os.sep, 30).ok
        notes = [] if has_clippy else ["clippy is not installed, so there is no lint gate."]
        return Plan(
            language=self.language,
            setup_cmd="cargo fetch",
            build_cmd=f"cargo build{members}",
            test_cmd=f"cargo test{members}",
            lint_cmd=f"cargo clippy{members}" if has_clippy else "",
            package_cmd=f"cargo build{members}" + (" --release" if goal == "size" else ""),
            notes=notes + [NO_COVERAGE] * (goal == "coverage"),
        )

    def environment(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
        """In a shared target folder, cargo would take another tree's newer build for this one's."""
        return {"CARGO_TARGET_DIR": str(tree / "target")}

    def leaks(self, tree: Path, checkout: Path, env: Mapping[str, str]) -> str:
        return sources.linked_to_checkout(tree, checkout, ["Cargo.toml", ".cargo/config.toml"])

    def test(self, tree: Tree, command: str, coverage: bool) -> tuple[process.ProcessResult, TestRun | None]:
        if not CARGO_TEST.search(command):
            return tree.run(command), None
        whole = CARGO_TEST.sub(r"\g<0> --no-fail-fast", QUIET_FLAGS.sub("", command))
        ran = tree.run(whole, {"CARGO_TERM_QUIET": "false", "CARGO_TERM_VERBOSE": "false", "RUST_TEST_NOCAPTURE": "0"})
        return ran, cargo.read(plain_lines(ran))

    def is_behavioural(self, test: str) -> bool:
        return test.startswith(("tests/", "doctests "))

    def entry_points(self, tree: Tree) -> dict[str, Sequence[str]]:
        """The programs of the crates that take `--help`; any other might start its real work."""
        programs: dict[str, Sequence[str]] = {}
        for path in tree.paths:
            if match := re.fullmatch(r"((?:.+/)?)src/(?:main|bin/([\w-]+)(?:/main)?)\.rs", path):
                manifest = tree.read(f"{match[1]}Cargo.toml")
                names = dict(re.findall(r'(?m)^\[+(package|bin)\]+\n(?:[^\[\n].*\n|\n)*?name *= *"(.+?)"', manifest))
                name = match[2] or names.get("bin") or names.get("package")
                if name and TAKES_HELP.search(manifest + tree.read(path)):
                    programs[name] = (f"target/debug/{name}", "--help")
        return programs

    def package(self, tree: Tree, command: str) -> tuple[process.ProcessResult, list[Path]]:
        ran = tree.run(re.sub(r"\bcargo build\b", r"\g<0> --message-format=json-render-diagnostics", command))
        built = (json.loads(line) for line in ran.stdout.lines() if line.startswith('{"reason":"compiler-artifact"'))
        # Cargo puts the workspace's own products beside `deps` and `build`, and everything else inside them.
        files = {Path(name) for artifact in built for name in artifact["filenames"]}
        products = (file for file in files if "deps" not in file.parts[-2:] and "build" not in file.parts[-3:])
        return ran, sorted(file for file in products if file.is_file() and file.suffix != ".rmeta")

    def public_api(self, path: str, text: str) -> dict[str, str]:
        return sources.doc_comments(text.partition("#[cfg(test)]\nmod ")[0], PUBLIC, ("///", "/**"))


STACK = Rust()
