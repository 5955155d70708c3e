"""The gates that read the suite. It runs once, and only the tests that the baseline had earn credit."""

from __future__ import annotations

import re
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache

from autoresearch import stacks
from autoresearch.errors import Unreadable
from autoresearch.gate.builtin.context import Context, last_lines, one_line, require_tool
from autoresearch.rules.secrets import mask
from autoresearch.stacks.base import FAILED, PASSED, SKIPPED, Stack, TestRun
from autoresearch.system.process import ProcessResult

# Pseudo-tests, for what no test id can say.
EXITS_0, FINISHES, LOADS = "(the test command exits 0)", "(the suite runs to its end)", "(loads) "
REVEALED = "(revealed) "  # was there at the start, behind a file that did not load or a run that did not finish

_RAN_NOTHING = re.compile(r"(?i)\b(ran 0 tests|no tests? (ran|to run|(were |files )?found)|0 passing|0 passed)\b")
_WANTS_DATA = re.compile(
    r"(?i)FileNotFound|ENOENT|no such file|not (found|present|exist)|missing|download|\b(data|datasets?|fixtures?)\b"
)


@dataclass(frozen=True)
class Suite:
    ran: ProcessResult
    run: TestRun
    runner: Stack
    passes: dict[str, bool]  # the starting tests, less the flaky ones


@cache
def suite(context: Context) -> Suite:
    config = context.config
    runner = stacks.runner_of(config.language, config.test_cmd)
    wanted = {config.goal, *(metric["name"] for metric in config.secondary_metrics)}
    tree = replace(context.tree, assumed=context.reference.get("assumed"))
    ran, run = runner.test(tree, config.test_cmd, "coverage" in wanted)
    run = _masked(run or _from_output(context, ran))
    context.start("assumed", run.assumed)
    if context.start("source", run.source) not in (run.source, "exit code"):
        run = TestRun(complete=False)
    starting = context.start("tests", _starting(context, ran, run) if context.at_baseline else {})
    prefixes, flaky = context.start("unloaded", run.unloaded), set(context.reference.get("flaky", ()))
    passes = {test: _passes(test, ran, run, prefixes, starting) for test in starting if test not in flaky}
    _report(context, ran, run, passes)
    if run.complete:
        _measure(context, ran, run)
    return Suite(ran, run, runner, passes)


def _from_output(context: Context, ran: ProcessResult) -> TestRun:
    from autoresearch.stacks.reports import read_tests  # most evals never need every format

    if run := read_tests(ran, context.tree.root):
        return replace(run, source="output")
    return TestRun(source="exit code")


def _masked(run: TestRun) -> TestRun:
    """Ids go into the journal, which cannot be scrubbed. A digest keeps masked ids apart."""
    everything = "\n".join(run.tests)
    secret = [test for test in run.tests if mask(test) != test] if mask(everything) != everything else []
    names = {test: f"{mask(test)} #{zlib.crc32(test.encode(errors='replace')):08x}" for test in secret}
    return replace(
        run,
        tests={names.get(test, test): outcome for test, outcome in run.tests.items()},
        messages={names.get(test, test): message for test, message in run.messages.items()},
    )


def _starting(context: Context, ran: ProcessResult, run: TestRun) -> dict[str, str]:
    if not run.tests and not run.unloaded:
        try:
            require_tool(ran, "test_cmd")
        except Unreadable as error:
            context.unmeasured["tests"] = str(error)
            return {}
    if run.source == "exit code" and not _RAN_NOTHING.search(ran.tail()):
        context.warn(
            "test_cmd gives only an exit code, so the suite counts as one test: a partial fix earns nothing and an "
            "early exit 0 cannot be told from a pass; have it print TAP or its runner's verbose format"
        )
        return {EXITS_0: PASSED if ran.ok else FAILED}
    tests = {test: outcome for test, outcome in run.tests.items() if outcome != SKIPPED}
    tests.update({LOADS + name: FAILED for name in run.unloaded})
    if not run.complete:
        tests[FINISHES] = FAILED
    if not tests:
        context.unmeasured["tests"] = "test_cmd ran no test; add tests, or give --test-cmd"
    _warn(context, ran, run)
    return tests


def _warn(context: Context, ran: ProcessResult, run: TestRun) -> None:
    for name in list(run.unloaded)[:1]:
        error = one_line(run.messages.get(name, ""))
        context.warn(f"{name} fails to load ({error}); if a dependency is missing, install it or give --setup")
    if not run.complete and not run.unloaded:
        context.warn(f"the suite does not run to its end: {one_line(last_lines(ran)[-1])}")
    why = {test: run.messages.get(test, "") for test, outcome in run.tests.items() if outcome != PASSED}
    skipped = [test for test in why if run.tests[test] == SKIPPED and why[test] != "expected to fail"]
    starved = [test for test in skipped if _WANTS_DATA.search(why[test]) or not why[test]]
    starved += [test for test in why if run.tests[test] == FAILED and re.search("FileNotFound|ENOENT", why[test])]
    advice = (
        "; the lab's tree has no ignored files, so if tests need some, give --setup "
        "'cp -R \"$AUTORESEARCH_REPO/data\" .' or the like"
    )
    for test in (starved or skipped)[:1]:
        example = f"such as {test} ({one_line(why[test]) or 'no reason given'})"
        context.warn(f"{len({*skipped, *starved})} test(s) cannot run, {example}{advice if starved else ''}")


def _passes(
    test: str, ran: ProcessResult, run: TestRun, prefixes: Mapping[str, str], starting: Collection[str]
) -> bool:
    if test in run.tests:
        return run.tests[test] == PASSED
    finished = run.complete and PASSED in run.tests.values() if test in (EXITS_0, FINISHES) else False
    if test == EXITS_0:
        return ran.ok and (not _RAN_NOTHING.search(ran.tail()) if run.source == "exit code" else finished)
    if test.startswith(LOADS) and (name := test.removeprefix(LOADS)) not in run.unloaded:
        found = (other for other, outcome in run.tests.items() if outcome != SKIPPED and other not in starting)
        return any(other.startswith(prefixes[name]) for other in found)
    return finished


def _report(context: Context, ran: ProcessResult, run: TestRun, passes: Mapping[str, bool]) -> None:
    failing = [test for test, passed in passes.items() if not passed]
    # A run can go wrong with every test in it passing: cut short, or in a part of the command that names no test.
    explained = ran.ok or failing or run.unloaded or FAILED in run.tests.values()
    if passes and FINISHES not in passes and not run.complete:
        failing.append(FINISHES)
    elif context.start("exits_0", ran.ok) and not explained:
        failing.append(EXITS_0)
    revealed, added = _unlisted(context, run)
    context.failing += [*failing, *(REVEALED + test for test in revealed)]
    context.added_failing += added
    shown = sorted([*failing, *added, *revealed], key=lambda test: test.removeprefix(LOADS) not in run.messages)
    if shown:
        context.note(f"Tests that do not pass ({len(shown)}):", (_explained(test, run) for test in shown))
    if shown and not any(run.messages.get(test.removeprefix(LOADS)) for test in shown):
        context.note("The test run ends:", last_lines(ran))


def _unlisted(context: Context, run: TestRun) -> tuple[list[str], list[str]]:
    """Of the tests that the baseline never saw and that do not pass: those it could not reach, and the added ones."""
    starting, prefixes = context.reference["tests"], context.reference["unloaded"]
    hidden = ("",) if FINISHES in starting else tuple(prefixes.values())
    skipped = set(context.start("skipped", [test for test, outcome in run.tests.items() if outcome == SKIPPED]))
    unseen = {test: outcome for test, outcome in run.tests.items() if test not in starting and outcome != PASSED}
    revealed = [test for test in unseen if test.startswith(hidden) and test not in skipped and test not in prefixes]
    added = [test for test in unseen if unseen[test] == FAILED and (test in skipped or not test.startswith(hidden))]
    return revealed, added + [LOADS + name for name in run.unloaded if name not in prefixes]


def _measure(context: Context, ran: ProcessResult, run: TestRun) -> None:
    if context.reference["tests"]:
        context.metrics["speed"] = ran.seconds
    if run.coverage and (total := context.start("statements", run.coverage.total)):
        # Against the starting size, so that neither deleting untested code nor adding tested code raises it.
        missed = run.coverage.total - run.coverage.covered
        context.metrics["coverage"] = 100 * max(0, min(run.coverage.covered, total - missed)) / total


def _explained(test: str, run: TestRun) -> str:
    state = run.tests.get(test, "" if test.startswith("(") else "did not run")
    return ": ".join(filter(None, [test, run.messages.get(test.removeprefix(LOADS)) or state]))


def _share(passes: Collection[bool]) -> float | None:
    return sum(passes) / len(passes) if passes else None


def tests(context: Context) -> float | None:
    if not context.config.test_cmd:
        return None
    passes = suite(context).passes
    if "tests" in context.unmeasured:
        raise Unreadable(context.unmeasured["tests"])
    return _share(passes.values())


def integration(context: Context) -> float | None:
    if not context.config.test_cmd:
        return None
    found = suite(context)
    named = {test.removeprefix(LOADS): passed for test, passed in found.passes.items()}
    return _share([passed for test, passed in named.items() if found.runner.is_behavioural(test)])


def test_count(context: Context) -> float | None:
    """The floor: the share of the starting tests that still run, whatever their outcome."""
    if not context.config.test_cmd:
        return None
    found = suite(context)
    real = (test for test in found.passes if test not in (EXITS_0, FINISHES) and not test.startswith(LOADS))
    return _share([found.run.tests.get(test, SKIPPED) != SKIPPED for test in real])


def doctests(context: Context) -> float | None:
    tree = replace(context.tree, starting_doctests=None if context.at_baseline else context.reference["doctests"])
    run = context.stack.doctests(tree, suite(context).run if context.config.test_cmd else TestRun()) or TestRun()
    starting = context.start("doctests", [test for test, outcome in run.tests.items() if outcome != SKIPPED])
    failing = [test for test in starting if run.tests.get(test) != PASSED]
    if failing:
        context.failing += failing
        context.note(f"Doctests that do not pass ({len(failing)}):", (_explained(test, run) for test in failing))
    return 1 - len(failing) / len(starting) if starting else None
