"""What `eval_launcher` means: its first word picks Slurm, ssh, or a plain prefix command."""

from __future__ import annotations

import getopt
import os
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.system import process

LOG = "log"

_SSH_FLAGS = "46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
# Never ask, notice a dead host, and never own a shared connection, which would end with this job.
_SSH_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=15", "ControlMaster=no")
_SLURM_ACTIVE = ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "COMPLETING")


@dataclass(frozen=True)
class Prefix:
    """A command that runs the words after it somewhere, and returns when they have ended."""

    words: tuple[str, ...]
    queues = True  # a long wait for the start is no fault
    linger = 2.0  # seconds that it gets to exit by itself once the results are there

    def command(self, script: Path) -> tuple[str, ...]:
        return (*self.words, "/bin/sh", str(script))

    def refusal(self) -> str:
        """What it says against its flags, if it can tell without running anything."""
        return ""


class Ssh(Prefix):
    queues = False

    def command(self, script: Path) -> tuple[str, ...]:
        # The first value of an option wins, so the user's come first.
        options = (f"-o{option}" for option in _SSH_OPTIONS)
        return (*self.words, *options, shlex.join(("/bin/sh", str(script))))


class Srun(Prefix):
    def command(self, script: Path) -> tuple[str, ...]:
        return (*self.words, f"--job-name={script.parent.name}", "/bin/sh", str(script))

    def refusal(self) -> str:
        return _said((*self.words, "--test-only", "true"))


class Sbatch(Srun):
    linger = 0.0  # `--wait` looks at the job as seldom as twice a minute

    def command(self, script: Path) -> tuple[str, ...]:
        folder = script.parent
        own = (f"--job-name={folder.name}", f"--chdir={folder}", f"--output={LOG}", f"--error={LOG}")
        return (*self.words, *own, "--no-requeue", "--wait", str(script))

    def refusal(self) -> str:
        return _said((*self.words, "--test-only", "--wrap=true"))


_PRESETS = {"sbatch": Sbatch, "srun": Srun, "ssh": Ssh}


def parse(spec: str) -> Prefix:
    try:
        words = shlex.split(spec)
        preset = _PRESETS.get(Path(words[0]).name, Prefix) if words else None
        if preset is None:
            raise ValueError("it names no command")
        if preset is Ssh and len(getopt.gnu_getopt(words[1:], _SSH_FLAGS)[1]) != 1:
            raise ValueError("ssh needs exactly one host and no command")
    except (ValueError, getopt.GetoptError) as error:
        raise UsageError(
            f'"eval_launcher" cannot be read ({error}); write it like "sbatch -p gpu --gpus 1" or "ssh HOST"'
        ) from None
    return preset(tuple(words))


def _said(argv: tuple[str, ...]) -> str:
    ran = process.run(argv, "/", 120)
    return "" if ran.ok else ran.tail(600) or "no answer"


def end_slurm_job(name: str, tools: Path) -> str:
    """Cancel this user's job of that name, wait a while for it to go, and give Slurm's word for how it ended."""
    which = (f"--name={name}", f"--user={os.getuid()}")
    ask = (str(tools / "squeue"), *which, "--noheader", "--states=all", "--format=%T")
    process.run((str(tools / "scancel"), *which), "/", 20, cancellable=False)
    deadline, pause = time.monotonic() + 10, 0.1
    while True:
        state = process.run(ask, "/", 20, cancellable=False).stdout.tail().strip()
        if state not in _SLURM_ACTIVE or time.monotonic() > deadline:
            return state
        time.sleep(pause)
        pause *= 1.5
