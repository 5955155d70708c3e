"""The gates on what users of the project get: its build, its programs and its package."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from autoresearch.errors import Unreadable
from autoresearch.gate.builtin.context import Context, last_lines, one_line, require_tool
from autoresearch.system.process import ProcessResult

HELP_SECONDS = 30
MAX_PROGRAMS = 8
SIZE_FACTOR = 10

_NATIVE = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
HEADERS = {
    **dict.fromkeys((".whl", ".zip", ".jar"), (b"PK\x03\x04",)),
    **dict.fromkeys((".gz", ".tgz", ".crate"), (b"\x1f\x8b",)),
    **dict.fromkeys((".a", ".rlib", ".deb"), (b"!<arch>\n",)),
    **dict.fromkeys((".so", ".dylib"), _NATIVE),
    ".wasm": (b"\0asm",),
}
_CRASH = re.compile(r"(?m)^Traceback|^panic:|panicked at|^\s+at .*:\d+:\d+")
_ERROR = re.compile(r"(?mi)^\W*\w*error\b(?!: subprocess-exited).*(?:\n +\w.*)?")  # pip's first only wraps the cause
_LACKS_DEPENDENCY = re.compile(r"No module named|Cannot find (module|package)")


def build(context: Context) -> float | None:
    if not context.config.build_cmd:
        return None
    ran = context.tree.run(context.config.build_cmd)
    if context.at_baseline:
        require_tool(ran, "build_cmd")
    if not ran.ok:
        context.note("The build fails:", last_lines(ran))
    return float(ran.ok)


def entry_points(context: Context) -> float | None:
    """Each program must answer `--help`, and still name the options that it named at the start."""
    programs = context.stack.entry_points(context.tree)
    names = list(programs)[:MAX_PROGRAMS] if context.at_baseline else context.reference["programs"]
    tree = context.tree
    answers = {
        name: replace(tree, deadline=time.monotonic() + HELP_SECONDS).run(programs[name])
        for name in names
        if name in programs
    }
    starting = context.start("programs", {name: _options(ran) for name, ran in answers.items() if _counts(ran)})
    if unanswered := [name for name in answers if name not in starting]:
        context.warn(f"no answer to --help from {', '.join(unanswered)}, which the gate therefore leaves out")
    scores = [_answer(context, name, answers.get(name), options) for name, options in starting.items()]
    return sum(scores) / len(scores) if scores else None


def _counts(ran: ProcessResult) -> bool:
    """A program that crashes is the project's to mend. One that has no help, or lacks a dependency, is not."""
    said = ran.tail()
    return bool(said if ran.ok else _CRASH.search(said) and not _LACKS_DEPENDENCY.search(said))


def _options(ran: ProcessResult) -> list[str]:
    return sorted(set(re.findall(r"(?<![\w-])--[a-z][\w-]+", ran.stdout.tail()))) if ran.ok else []


def _answer(context: Context, name: str, ran: ProcessResult | None, options: Sequence[str]) -> float:
    if ran is None or not ran.ok or not ran.tail():
        context.note(f"{name} does not answer --help:", last_lines(ran) if ran else ["it is no longer declared"])
        return 0.0
    if lost := sorted(set(options) - set(_options(ran))):
        context.note(f"{name} has lost options:", lost)
    return 1 - len(lost) / (len(options) + 1)


@cache
def _packaged(context: Context) -> tuple[list[Path], str]:
    """The artifacts, or what is wrong with them."""
    # Archives hold their files' times, which would make the size of equal code differ.
    tree = replace(context.tree, env={**context.tree.env, "SOURCE_DATE_EPOCH": "315532800"})
    ran, artifacts = context.stack.package(tree, context.config.package_cmd)
    if not ran.ok:
        error = _ERROR.search(ran.tail())
        return [], f"package_cmd fails: {one_line(error[0] if error else last_lines(ran)[-1])}"
    if context.start("has_artifacts", bool(artifacts)) and not artifacts:
        return [], "package_cmd no longer makes a file"
    damaged = [path.name for path in artifacts if not _has_header(path)]
    return ([], f"{damaged[0]} is empty or has the wrong header") if damaged else (artifacts, "")


def _has_header(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(8)
    is_program = not path.suffix and path.stat().st_mode & 0o100
    return bool(head) and head.startswith((*_NATIVE, b"#!") if is_program else HEADERS.get(path.suffix, b""))


def package(context: Context) -> float | None:
    if not context.config.package_cmd:
        return None
    artifacts, problem = _packaged(context)
    if problem and context.at_baseline:
        raise Unreadable(problem)
    if problem:
        context.unmeasured["package"] = problem
    elif artifacts:
        context.metrics["size"] = size = sum(path.stat().st_size for path in artifacts)
        problem = _implausible(context, size, context.start("size", size))
    if problem:
        context.note(problem)
    return float(not problem)


def _implausible(context: Context, size: int, start: int) -> str:
    may_shrink = context.config.goal == "size" or context.config.metric_cmd
    if size > start * SIZE_FACTOR + (1 << 20) or (size * SIZE_FACTOR < start and not may_shrink):
        return f"The package went from {start:,} bytes to {size:,}, which is not plausible."
    return ""


def installs(context: Context) -> float | None:
    artifacts = _packaged(context)[0] if context.config.package_cmd else []
    if not artifacts:
        return None if context.at_baseline else 0.0
    problem = context.stack.unusable(context.tree, artifacts)
    if problem and context.at_baseline:
        raise Unreadable(one_line(problem))
    if problem:
        context.note("The package cannot be used:", [problem])
    return float(not problem)
