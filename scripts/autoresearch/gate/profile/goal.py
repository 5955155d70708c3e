"""Profile the command that the goal times, with whichever profiler suits the project."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from autoresearch.gate.bench import Bench
from autoresearch.gate.profile import hooked, native, table
from autoresearch.gate.profile.table import Profile, Run
from autoresearch.system.files import remove
from autoresearch.system.process import ProcessResult

ROWS = 14
MAX_VALGRIND_SECONDS = 120


def profile(bench: Bench) -> str:
    """Where the time goes in the bench's candidate tree, as `bench.gate` left it. "" if no profiler could say."""
    tree = bench.candidate
    folder = tree.own / "cache" / "profile"  # a sandboxed command may write there
    remove(folder)
    folder.mkdir(parents=True)

    def run(argv: Sequence[str], env: Mapping[str, str]) -> ProcessResult:
        (finished,) = bench.evaluator.run([bench.evaluator.job(tree, argv, seed=0, extra=env)])
        return finished

    bench.outputs.clear(tree)
    try:
        found = _by_the_first_that_works(bench, run, folder)
    finally:
        remove(folder)
    return table.render(found, ROWS) if found else ""


def _by_the_first_that_works(bench: Bench, run: Run, folder: Path) -> Profile | None:
    command = bench.config.metric_cmd or bench.config.test_cmd
    tree = bench.candidate
    finished = hooked.run_hooked(run, command, bench.evaluator.environment(tree), folder)
    if finished.timed_out:
        return None
    found = hooked.read(folder, tree.path)
    if found or not finished.ok:
        return found
    found = native.by_perf(run, command, folder)
    if not found and finished.seconds * native.VALGRIND_SLOWDOWN <= MAX_VALGRIND_SECONDS:
        found = native.by_valgrind(run, command, folder)
    return found
