"""Run the judge's commands on another machine, which sees the same files, through the user's `eval_launcher`."""

from __future__ import annotations

import json
import math
import os
import re
import shlex
import shutil
import signal
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from autoresearch.errors import Cancelled, LabError, Outage
from autoresearch.gate.launchers import presets
from autoresearch.records import Job, Json
from autoresearch.system import files, isolate, node, process, reaper
from autoresearch.system.process import Output, ProcessResult

CHECK_WAIT_S = 30.0  # how long `check` stands in a queue
SILENCE_S = 120.0  # past its jobs' timeouts, a node that has not answered is lost
MAX_LOST = 10  # jobs in a row that start and never finish

_SCRIPT, _LOG = "start.sh", "log"
_SLURM = "slurm"  # marks a Slurm job, and holds the folder of its tools: the config may change before a recovery
_START = "import sys; sys.path.append(sys.argv[1]); from autoresearch.system.node import main; main(sys.argv[2])"
# Slurm's states in which the change, not the cluster, ended the job -> whether that is a timeout.
_OWN_FAULT = {"TIMEOUT": True, "OUT_OF_MEMORY": False}

_NODES_OWN = re.compile(rf"(SLURMD?|SSH|PMIX?)_.*|.*_VISIBLE_DEVICES|GPU_DEVICE_ORDINAL|HOSTNAME|{reaper.MARKS}")
# Sent even where the judge left them as they were: they pick the tools and how those behave, and hold no secrets.
_ALWAYS_SENT = re.compile(
    r"PATH|LANG|LC_ALL|TZ|CI|NO_COLOR|VIRTUAL_ENV|CONDA_PREFIX|(CARGO|RUSTUP|ELAN)_HOME|GO(PATH|ROOT)"
    r"|PYTHON(PATH|HASHSEED|DONTWRITEBYTECODE|UNBUFFERED)|AUTORESEARCH_(CONFIG|LAB|SEED|REFERENCE)"
)


class _Queued(Exception):
    """The job had not started when the caller's patience ran out. It says why, if waiting would not help."""


class Launcher:
    def __init__(self, spec: str, cache: Path) -> None:
        self.preset = presets.parse(spec)
        self.name = Path(self.preset.words[0]).name
        self.home = cache / "launch"
        self.lost = 0

    def run(self, jobs: Sequence[Job]) -> list[ProcessResult]:
        """Run the jobs in order on one node. Times and timeouts are taken there, so they leave out the queue."""
        return self._launch(jobs, math.inf)

    def cancel_strays(self) -> None:
        """End whatever an earlier runner of this lab left queued or running."""
        for name in node.listing(self.home):
            _withdraw(self.home / name)
            files.remove(self.home / name)

    def check(self, *shared: Path) -> str:
        """Send a trial job, which also looks for the `shared` paths. Gives the problem and its fix, or ""."""
        fix = 'correct "eval_launcher" in .lab/config.json'
        if not shutil.which(self.preset.words[0]):
            return f"{self.preset.words[0]} was not found; install it, or {fix}"
        if refusal := self.preset.refusal():
            return f"{self.name} refuses the job ({_one_line(refusal)}); {fix}"
        look = (*process.shell('for path; do test -e "$path" || echo "$path"; done'), "sh", *map(str, shared))
        try:
            unseen = self._launch([Job(look, "/", os.environ, 30)], CHECK_WAIT_S)[0].stdout.tail()
        except _Queued as stuck:
            return str(stuck) and f"{self.name} does not start the job ({stuck}); {fix}"
        except Outage as outage:
            needed = f"{self.home.parent} (XDG_CACHE_HOME moves it), {files.PACKAGE} and {sys.executable}"
            return f"{outage}; {fix}, and see that the node has {needed} at the same paths"
        return unseen and f"the node does not see {_one_line(unseen)}; put it on a disk that is shared at the same path"

    def _launch(self, jobs: Sequence[Job], patience: float) -> list[ProcessResult]:
        folder = self.home / f"autoresearch-{uuid.uuid4().hex}"  # also the name of the Slurm job
        try:
            self._prepare(folder, jobs)
            with _client(self.preset.command(folder / _SCRIPT), folder.name) as client:
                try:
                    self._await_end(folder, client, patience, sum(job.timeout for job in jobs) + SILENCE_S)
                except BaseException:
                    _withdraw(folder)
                    raise
                if node.RESULT in node.listing(folder):
                    wait([client], self.preset.linger)
                    self.lost = 0
                    return _results(folder)
                state = _withdraw(folder)
            return self._unfinished(folder, jobs, state, client.result().tail(400))
        finally:
            with suppress(OSError):  # a node that still holds a file open; the next recovery clears it
                files.remove(folder)

    def _prepare(self, folder: Path, jobs: Sequence[Job]) -> None:
        folder.mkdir(mode=0o700, parents=True)
        if isinstance(self.preset, presets.Srun):
            (folder / _SLURM).write_text(os.path.dirname(self.preset.words[0]))
        start = shlex.join((sys.executable, "-ISB", "-c", _START, str(files.PACKAGE.parent), str(folder)))
        log = shlex.quote(str(folder / _LOG))
        (folder / _SCRIPT).write_bytes(os.fsencode(f"#!/bin/sh\nexec {start} 2>>{log}\n"))
        (folder / node.WANTED).touch()
        (folder / node.REQUEST).write_text(json.dumps([_request(job) for job in jobs]))

    def _await_end(self, folder: Path, client: Future[ProcessResult], patience: float, allowed: float) -> None:
        """Return once the node has ended, the launcher has, or the node has been silent for too long."""
        begun, deadline = time.monotonic(), math.inf
        while node.ENDED not in (seen := node.listing(folder)) and (now := time.monotonic()) < deadline:
            if process.cancel.is_set():
                raise Cancelled
            if client.done():
                deadline = min(deadline, now + 1)  # a shared disk may show the last files late
            elif node.RUNNING in seen:
                deadline = min(deadline, now + allowed)
            elif now - begun > patience:
                raise _Queued(self.preset.why_stuck(folder.name))
            time.sleep(min(0.5, 0.02 + (now - begun) / 50))

    def _unfinished(self, folder: Path, jobs: Sequence[Job], state: str, said: str) -> list[ProcessResult]:
        started = {node.RUNNING, node.ENDED} & set(node.listing(folder))
        if started and state in _OWN_FAULT:
            why = f"Slurm ended the job: {state}"
            return [ProcessResult(-signal.SIGKILL, Output(), Output(why), 0.0, _OWN_FAULT[state]) for _ in jobs]
        with suppress(FileNotFoundError):
            said += "\n" + _output(folder / _LOG).tail(400)
        detail = _one_line(f"{said} {state}") or "no message"
        if not started:
            raise Outage(f"{self.name} did not start the job ({detail})")
        self.lost += 1
        if self.lost >= MAX_LOST:
            raise LabError(f"{self.name} lost {self.lost} jobs in a row ({detail}); check the node, then resume")
        raise Outage(f"{self.name} lost the job ({detail})")


def _request(job: Job) -> Json:
    """The way to go offline depends on the machine, so ours is taken off and the node puts on its own."""
    prefix = isolate.offline(())
    offline = bool(prefix) and job.argv[: len(prefix)] == prefix
    argv = job.argv[len(prefix) :] if offline else job.argv
    return {"argv": argv, "offline": offline, "cwd": job.cwd, "env": _changes(job.env), "timeout": job.timeout}


def _changes(env: Mapping[str, str]) -> dict[str, str | None]:
    """What to change in the node's own environment; None removes. The rest of the user's never reaches the disk."""
    names = (name for name in {*env, *os.environ} if not _NODES_OWN.fullmatch(name))
    return {
        name: env.get(name) for name in names if env.get(name) != os.environ.get(name) or _ALWAYS_SENT.fullmatch(name)
    }


@contextmanager
def _client(argv: Sequence[str], mark: str) -> Iterator[Future[ProcessResult]]:
    """The launcher's own program, which runs for as long as the block does."""
    env = {**os.environ, "AUTORESEARCH_LAUNCH": mark}
    with ThreadPoolExecutor(1) as pool:
        client = pool.submit(process.run, argv, ".", math.inf, env, merge=True, cancellable=False)
        try:
            yield client
        finally:
            while not client.done():
                reaper.end(mark)
                wait([client], 0.1)


def _withdraw(folder: Path) -> str:
    """Cancel a job, queued or running, and give it time to end. Returns its last state, if it is Slurm's."""
    for name in (node.REQUEST, node.WANTED):
        (folder / name).unlink(missing_ok=True)
    if (folder / _SLURM).exists():
        return presets.end_slurm_job(folder.name, Path((folder / _SLURM).read_text()))
    deadline = time.monotonic() + 3
    while node.RUNNING in node.listing(folder) and time.monotonic() < deadline:
        time.sleep(0.05)
    return ""


def _results(folder: Path) -> list[ProcessResult]:
    return [
        ProcessResult(stdout=_output(folder / f"{index}.out"), stderr=_output(folder / f"{index}.err"), **result)
        for index, result in enumerate(json.loads((folder / node.RESULT).read_text()))
    ]


def _output(path: Path) -> Output:
    output = Output()
    with path.open("rb") as file:
        shutil.copyfileobj(file, output.file)
    return output


def _one_line(text: str) -> str:
    return " ".join(text.split())
