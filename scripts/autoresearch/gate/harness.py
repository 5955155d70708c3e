"""The eval process: the gates that `.lab/eval.py` registers, run once each and printed as one result."""

from __future__ import annotations

import json
import math
import numbers
import os
import re
import runpy
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from autoresearch import stacks
from autoresearch.errors import LabError, Unreadable, UsageError
from autoresearch.gate import tiers
from autoresearch.gate.builtin import table as builtin
from autoresearch.gate.builtin.context import Context, one_line
from autoresearch.lab import config
from autoresearch.records import Case, Json
from autoresearch.stacks.base import Tree
from autoresearch.system.git import Git

Function = TypeVar("Function", bound=Callable[[], Any])

MAX_NOTES = 7000


@dataclass(frozen=True)
class Gate:
    tier: int
    weight: float
    function: Callable[[], Any] | None = None  # None is the built-in gate of that name
    bar: float | None = None


_gates: dict[str, Gate] = {}


def use_gate(name: str, tier: int | str, weight: float) -> None:
    """Count a built-in gate."""
    if name not in builtin.GATES:
        raise UsageError(f'no built-in gate is named "{name}"; they are {", ".join(builtin.GATES)}')
    _add(name, tier, weight, None, None)


def register_gate(
    name: str, tier: int | str, weight: float = 1.0, bar: float | None = None
) -> Callable[[Function], Function]:
    """Count a function that returns 0..1, or a list of cases. With `bar`, reaching that value scores 1."""

    def register(function: Function) -> Function:
        _add(name, tier, weight, function, bar)
        return function

    return register


def _add(name: str, tier: int | str, weight: float, function: Callable[[], Any] | None, bar: float | None) -> None:
    level = str(tier).lower().removeprefix("t")
    rules = (
        (
            isinstance(name, str) and re.fullmatch(r"[^=\x00-\x1f]{1,100}", name),
            'a short name on one line, with no "="',
        ),
        (str(name) not in _gates, "a name that no other gate has"),
        (level in ("1", "2", "3", "4"), 'a tier from 1 to 4, or "t1" to "t4"'),
        (_is_number(weight) and weight >= 0, "a weight of 0 or more"),
        (bar is None or (_is_number(bar) and bar > 0), "a bar above 0"),
    )
    for holds, wanted in rules:
        if not holds:
            raise UsageError(f"gate {name!r} needs {wanted}")
    _gates[name] = Gate(int(level), float(weight), function, bar)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def main(script: str) -> NoReturn:
    """Run `script` again as a module, so that every gate in it counts wherever it stands; then score."""
    if "AUTORESEARCH_CONFIG" not in os.environ:
        from autoresearch.gate.checkout import score_checkout  # run by hand, which the loop's evals need not load

        sys.exit(score_checkout(Path(script)))
    try:
        with _stdout_to_stderr(), tempfile.TemporaryDirectory(prefix="autoresearch-eval-") as scratch:
            context = _context(Path(scratch))
            _gates.clear()
            runpy.run_path(script, run_name="eval")
            result = _evaluate(context)
    except LabError as error:
        print(f"{Path(script).name}: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    print(json.dumps(result))
    sys.exit(0)


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """At the level of the file descriptor, so that it holds for a gate's child processes too."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)


def _context(scratch: Path) -> Context:
    settings, root = config.load(Path(os.environ["AUTORESEARCH_CONFIG"])), Path.cwd()
    known = os.environ.pop("AUTORESEARCH_REFERENCE", "")
    env = {name: value for name, value in os.environ.items() if name != "AUTORESEARCH_CONFIG"}
    tree = Tree(root, Git(root / ".git", root).fields("ls-files", "-z"), env, scratch)
    reference = json.loads(Path(known).read_text(encoding="utf-8")) if known else {}
    context = Context(settings, stacks.get(settings.language), tree, reference, at_baseline=not known)
    if settings.language and not context.stack.language:
        context.warn(f'language "{settings.language}" is none of {", ".join(stacks.MODULES)}, so only the commands run')
    return context


def _evaluate(context: Context) -> Json:
    scored: list[tiers.Scored] = []
    crashes: dict[str, str] = {}
    cases: dict[str, list[Case]] = {}
    for name, gate in _gates.items():
        os.chdir(context.tree.root)
        try:
            value = _users(context, name, gate, cases) if gate.function else builtin.score(context, name)
        except (Exception, SystemExit) as error:  # noqa: BLE001 (a user's gate may raise anything)
            value, crashes[name] = (
                0.0,
                str(error) if isinstance(error, Unreadable) else f"{type(error).__name__}: {error}",
            )
        if value is not None:
            scored.append(tiers.Scored(name, gate.tier, gate.weight, value))
    if problem := builtin.goal_problem(context):
        crashes[context.config.goal] = problem
    _print_marks(scored, context.metrics)
    notes = [*(f"{name}: {one_line(why)}" for name, why in crashes.items()), *context.notes]
    return {
        **tiers.summary(scored, context.config.gate_weights),
        "crashed_gates": list(crashes),
        "failing": context.failing,
        "added_failing": context.added_failing,
        "cases": cases,
        "notes": "\n".join(notes)[:MAX_NOTES],
        **({"reference": {"tests": {}, "warnings": [], **context.reference}} if context.at_baseline else {}),
    }


def _users(context: Context, name: str, gate: Gate, cases: dict[str, list[Case]]) -> float:
    assert gate.function is not None
    value = gate.function()
    if isinstance(value, Iterable) and not isinstance(value, (str, bytes, dict)):
        from autoresearch.rules.cases import interval, validate  # few evals have cases

        raw = list(value)
        if not raw:
            context.note(f"The gate {name} returned no cases.")
            return 0.0
        cases[name] = validate(raw)
        value = interval(cases[name])[1]
    if not _is_number(value) or value < 0 or (value > 1 and gate.bar is None):
        raise Unreadable(f"it gave {value!r:.60}, where a number from 0 to 1 or a list of cases is needed")
    return min(1.0, float(value) / (gate.bar or 1))


def _print_marks(scored: Iterable[tiers.Scored], metrics: dict[str, float]) -> None:
    sys.stdout.flush()
    gates = (f"GATE {gate.name}={'PASS' if gate.score >= 1 else 'FAIL'}" for gate in scored)
    values = (f"METRIC {name}={round(value, 6)}" for name, value in metrics.items())
    print("", *gates, *values, sep="\n", file=sys.stderr)  # a gate may have left its last line open
