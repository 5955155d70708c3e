"""The built-in gates and goals, by name."""

from __future__ import annotations

from collections.abc import Callable

from autoresearch.errors import Unreadable
from autoresearch.gate.builtin import docs as builtin_docs
from autoresearch.gate.builtin import findings as builtin_findings
from autoresearch.gate.builtin import product as builtin_product
from autoresearch.gate.builtin import tests as builtin_tests
from autoresearch.gate.builtin.context import Context

# Each gives 0..1, None where the repo has no such thing, or raises Unreadable where it cannot be measured.
GATES: dict[str, Callable[[Context], float | None]] = {
    "build": builtin_product.build,
    "tests": builtin_tests.tests,
    "lint": builtin_findings.lint,
    "types": builtin_findings.types,
    "integration": builtin_tests.integration,
    "doctests": builtin_tests.doctests,
    "entry_points": builtin_product.entry_points,
    "package": builtin_product.package,
    "installs": builtin_product.installs,
    "test_count": builtin_tests.test_count,
    "docs": builtin_docs.docs,
}

# Goal -> the gate that measures it, and the config key of its command.
GOALS = {
    "lint": ("lint", "lint_cmd"),
    "types": ("types", "types_cmd"),
    "size": ("package", "package_cmd"),
    "speed": ("tests", "test_cmd"),
    "coverage": ("tests", "test_cmd"),
}


def score(context: Context, name: str) -> float | None:
    """None when the gate is absent. The baseline settles that for the whole study."""
    present = context.reference.setdefault("gates", [])
    if not context.at_baseline:
        value = GATES[name](context) if name in present else None
        if value is None and name in present:
            raise Unreadable("it has nothing to measure, though it had at the baseline")
        return value
    try:
        value = GATES[name](context)
    except Unreadable as error:
        context.unmeasured[name] = str(error)
        context.warn(f"the {name} gate is absent: {error}")
        return None
    if value is not None:
        present.append(name)
    return value


def goal_problem(context: Context) -> str:
    """Why the built-in goal has no value, and the fix; or ""."""
    config = context.config
    if config.metric_cmd or config.goal not in GOALS:
        return ""
    gate, key = GOALS[config.goal]
    if not getattr(config, key):
        flag = "give --test-cmd" if gate == "tests" else f"install the tool, or set {key} in .lab/config.json"
        return f"no {key} was found for this repo; {flag}, or measure it with --metric"
    # Coverage can start from no tests at all, when the suite has no gate to run it.
    run = builtin_tests.suite(context).run if gate == "tests" else None
    if config.goal in context.metrics:
        return ""
    if run and not run.complete:
        return "the suite did not run to its end"
    if run and "coverage" in run.messages:
        return run.messages["coverage"]
    return context.unmeasured.get(gate) or f"{key} gave no {config.goal} to read; measure it with --metric"
