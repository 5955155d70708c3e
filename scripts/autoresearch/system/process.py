"""Run a program to its end or its timeout, with bounded memory and no survivor."""

from __future__ import annotations

import fcntl
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autoresearch.errors import Cancelled
from autoresearch.system import reaper

MAX_OUTPUT = 4 << 30  # a program that prints more is ended like one that hangs
MAX_LINE = 16 << 20
NOT_FOUND = 127

cancel = threading.Event()
"""Set to end every running program; each `run` then raises `Cancelled`."""

stopping = threading.Event()
"""Set by `stop`, and never cleared as `cancel` is after a pause."""


def stop() -> None:
    stopping.set()
    cancel.set()


class Output:
    """One stream of a program, kept in an unnamed file so that its size costs no memory."""

    def __init__(self, text: str = "") -> None:
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (lives as long as this object)
        fcntl.fcntl(self.file, fcntl.F_SETFL, os.O_APPEND)  # for programs that also open /dev/stdout
        self.file.write(text.encode(errors="replace"))

    def __del__(self) -> None:
        if hasattr(self, "file"):
            self.file.close()

    @property
    def size(self) -> int:
        return os.fstat(self.file.fileno()).st_size

    def read(self, offset: int, limit: int) -> bytes:
        return os.pread(self.file.fileno(), limit, offset)

    def tail(self, limit: int = 1 << 16) -> str:
        """The last `limit` bytes."""
        size = self.size
        return self.read(max(0, size - limit), min(size, limit)).decode(errors="replace")

    def lines(self) -> Iterator[str]:
        """Every line, split at LF or CR. A line past `MAX_LINE` is cut short."""
        offset, rest = 0, b""
        while block := self.read(offset, 1 << 18):
            offset += len(block)
            first, *others = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n").split(b"\n")
            if len(rest) < MAX_LINE:
                rest += first
            for line in others:
                yield rest.decode(errors="replace")
                rest = line
        if rest:
            yield rest.decode(errors="replace")


@dataclass(frozen=True)
class ProcessResult:
    code: int
    stdout: Output
    stderr: Output
    seconds: float
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out

    def tail(self, limit: int = 4000) -> str:
        """The end of both streams, for a log or a message."""
        return "\n".join(filter(None, (self.stdout.tail(limit).strip(), self.stderr.tail(limit).strip())))


class Interrupted(Cancelled):
    """A cancelled program, with what it had printed by then."""

    def __init__(self, ran: ProcessResult) -> None:
        self.ran = ran


def shell(command: str) -> tuple[str, ...]:
    return ("/bin/sh", "-c", command)


def run(
    argv: Sequence[str],
    cwd: Path | str,
    timeout: float,
    env: Mapping[str, str] | None = None,
    stdin: str = "",
    merge: bool = False,
    interrupt_first: bool = False,
    cancellable: bool = True,
    enough: Callable[[Output], bool] | None = None,
) -> ProcessResult:
    """Run `argv`, then end whatever it left behind. A program that cannot start has code 127.

    `merge` sends stderr to stdout. `interrupt_first` gives it a SIGINT and a moment to report before it is ended.
    `enough` watches its stdout, and ends it like a timeout by returning true.
    """
    mark = uuid.uuid4().hex
    environment = {**(os.environ if env is None else env), reaper.MARKS: _marks_with(mark)}
    source, out, err = Output(stdin), Output(), Output()
    source.file.seek(0)
    start = time.perf_counter()
    try:
        child = subprocess.Popen(
            argv, cwd=cwd, env=environment, start_new_session=True,
            stdin=source.file, stdout=out.file, stderr=(out if merge else err).file,
        )  # fmt: skip
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        message = Output(f"{error.filename}: {error.strerror}")
        return ProcessResult(NOT_FOUND, message if merge else out, err if merge else message, 0.0)
    # A blocking wait in a thread sees the exit at once; polling would blur short timings.
    waiter = threading.Thread(target=child.wait, daemon=True)
    waiter.start()
    cancelled = overdue = False
    try:
        while waiter.is_alive() and not (cancelled or overdue):
            waiter.join(0.05)
            cancelled = cancellable and cancel.is_set()
            overdue = time.perf_counter() - start > timeout or out.size + err.size > MAX_OUTPUT
            overdue = overdue or (enough is not None and enough(out))
        seconds, unfinished = time.perf_counter() - start, waiter.is_alive()
        if unfinished and interrupt_first:
            child.send_signal(signal.SIGINT)
            waiter.join(2)
    finally:
        reaper.end(mark, child.pid)
        waiter.join()
    ran = ProcessResult(child.returncode, out, err, seconds, unfinished)
    if cancelled:
        raise Interrupted(ran)
    return ran


def _marks_with(mark: str) -> str:
    return f"{os.environ.get(reaper.MARKS, '')} {mark}".strip()


@contextmanager
def guarded(owner: str) -> Iterator[None]:
    """End the strays of an earlier `owner`, and mark all that starts here so that it dies with this process."""
    # Hashed, since a mark is matched anywhere in an environment: a user's shell may have the cache in its PWD.
    owner = uuid.uuid5(uuid.NAMESPACE_URL, owner).hex
    reaper.end(owner)
    before, mark = os.environ.get(reaper.MARKS, ""), uuid.uuid4().hex
    watcher = subprocess.Popen(
        [sys.executable, "-IS", reaper.__file__, mark], cwd="/", start_new_session=True,
        stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
    )  # fmt: skip
    os.environ[reaper.MARKS] = _marks_with(f"{owner} {mark}")
    try:
        yield
    finally:
        os.environ[reaper.MARKS] = before
        watcher.communicate()


def detach(argv: Sequence[str], cwd: Path, log: Path) -> subprocess.Popen[bytes]:
    """Start a program that outlives this one and its terminal."""
    with log.open("ab") as file:
        return subprocess.Popen(
            argv, cwd=cwd, stdin=subprocess.DEVNULL, stdout=file, stderr=file, start_new_session=True
        )
