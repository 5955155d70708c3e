"""Say now and then how far a long step has come, so that the user does not take it for a hang."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from autoresearch.gate.evaluator import Evaluator
from autoresearch.views.text import count, duration

FIRST_PAUSE_S = 10.0
LONGEST_PAUSE_S = 300.0


@contextmanager
def reporting(say: Callable[[str], None], doing: str, evaluator: Evaluator) -> Iterator[None]:
    """While the block lasts, say for example "Still measuring the baseline: 4 commands run in 30s".

    A quick step says nothing. The pauses grow, so that a step of hours does not fill the screen.
    """
    doing = doing[:1].lower() + doing[1:]
    has_ended = threading.Event()
    began = time.monotonic()
    run_before = evaluator.commands_run

    def report() -> None:
        pause = FIRST_PAUSE_S
        while not has_ended.wait(pause):
            commands = count(evaluator.commands_run - run_before, "command")
            say(f"Still {doing}: {commands} run in {duration(time.monotonic() - began)}")
            pause = min(1.5 * pause, LONGEST_PAUSE_S)

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        has_ended.set()
        reporter.join()
