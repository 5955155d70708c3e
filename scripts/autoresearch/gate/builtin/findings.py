"""The lint and types gates."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from autoresearch.errors import Unreadable
from autoresearch.gate.builtin.context import Context, last_lines, one_line, require_tool
from autoresearch.stacks.base import Findings

_SILENCES_TYPES = re.compile(r"(?i)type\s*:|no_type_check|mypy|pyright|@ts-")


def lint(context: Context) -> float | None:
    return _gate(context, "lint", context.config.lint_cmd)


def types(context: Context) -> float | None:
    return _gate(context, "types", context.config.types_cmd)


def _gate(context: Context, name: str, command: str) -> float | None:
    """1 when clean, and 1/2 at the starting count, so that every finding moves it in a large repo or a small one."""
    if not command:
        return None
    findings = _run(context, name, command)
    if not findings.complete:
        why = f"{name}_cmd could not finish ({one_line(' '.join(findings.lines[-3:]))}); mend that first"
        if context.at_baseline:
            raise Unreadable(why)
        context.unmeasured[name] = why
        context.note(f"{name}_cmd could not finish:", findings.lines)
        return 0.0
    start, count = context.start(name, findings.count), findings.count
    if findings.count:
        context.note(f"Findings of {name}_cmd ({count}):", findings.lines)
    silenced = Counter(_suppressions(context, name))
    if new := silenced - Counter(context.start(f"{name}_suppressions", dict(silenced))):
        # One comment can hide any number of findings, so no gain can be believed while it is there.
        count = max(count + sum(new.values()), start)
        context.note(f"New suppressions count as {name} findings, and cancel any gain:", new)
    context.metrics[name] = count
    return 1 / (1 + count / max(start, 1))


def _run(context: Context, name: str, command: str) -> Findings:
    from autoresearch.stacks.reports.findings import read_findings  # only for a repo that has such a tool

    ran, findings = context.stack.check(context.tree, command)
    findings = findings or read_findings(ran)
    if not findings or not findings.count:
        require_tool(ran, f"{name}_cmd")
    # A count and a bare failure cannot be compared: a tool that crashed would seem to have one finding.
    if context.start(f"{name}_counted", findings is not None or ran.ok):
        findings = findings or Findings(0, complete=ran.ok)
    else:
        context.warn(f"the output of {name}_cmd is in no known format, so it counts as one finding until it exits 0")
        findings = Findings(int(not ran.ok))
    return Findings(findings.count, findings.complete, findings.lines or last_lines(ran))


def _suppressions(context: Context, name: str) -> Iterator[str]:
    """Each by its kind, as one on a line of its own often covers the whole file."""
    for text in context.sources.values() if context.stack.suppressions else ():
        for found in re.finditer(context.stack.suppressions, text):
            if bool(_SILENCES_TYPES.search(found[0])) == (name == "types"):
                alone = not text[text.rfind("\n", 0, found.start()) + 1 : found.start()].strip()
                yield "".join(found[0].lower().split()) + (" (on its own line)" if alone else "")
