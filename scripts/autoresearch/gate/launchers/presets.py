"""What `eval_launcher` means: its first word picks Slurm, ssh, or a plain prefix command."""

from __future__ import annotations

import getopt
import os
import re
import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from autoresearch.errors import UsageError
from autoresearch.system import process

_SSH_FLAGS = "46AaCfGgKkMNnqsTtVvXxYyB:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:"
# Never ask, notice a dead host, and never own a shared connection, which would end with this job.
_SSH_OPTIONS = ("BatchMode=yes", "ConnectTimeout=20", "ServerAliveInterval=15", "ControlMaster=no")
_SLURM_ACTIVE = ("PENDING", "CONFIGURING", "RUNNING", "SUSPENDED", "COMPLETING")
# Slurm accepts a job that asks for more than it may have, and leaves it pending for one of these reasons.
_SLURM_NEVER = re.compile(r"Partition(TimeLimit|NodeLimit|Config)|PerJob|BadConstraints|Invalid|NeverSatisfied")


@dataclass(frozen=True)
class Prefix:
    """A command that runs the words after it somewhere, and returns when they have ended."""

    words: tuple[str, ...]
    linger = 2.0  # seconds that it gets to exit by itself once the results are there

    def command(self, script: Path) -> tuple[str, ...]:
        return (*self.words, "/bin/sh", str(script))

    def refusal(self) -> str:
        """What it says against its flags, if it can tell without running anything."""
        return ""

    def why_stuck(self, name: str) -> str:
        """Why the job of that name has not started, or "" if it may just be in a queue."""
        return ""


class Ssh(Prefix):
    def command(self, script: Path) -> tuple[str, ...]:
        # The first value of an option wins, so the user's come first.
        options = (f"-o{option}" for option in _SSH_OPTIONS)
        return (*self.words, *options, shlex.join(("/bin/sh", str(script))))

    def why_stuck(self, name: str) -> str:
        return "the host does not answer"


class Srun(Prefix):
    def command(self, script: Path) -> tuple[str, ...]:
        return (*self.words, f"--job-name={script.parent.name}", "/bin/sh", str(script))

    def refusal(self) -> str:
        return _said((*self.words, "--test-only", "true"))

    def why_stuck(self, name: str) -> str:
        reason = _squeue(name, Path(self.words[0]).parent, "%r")
        return reason if _SLURM_NEVER.search(reason) else ""


class Sbatch(Srun):
    linger = 0.0  # `--wait` looks at the job as seldom as twice a minute

    def command(self, script: Path) -> tuple[str, ...]:
        own = (f"--job-name={script.parent.name}", "--output=/dev/null", "--no-requeue", "--wait")
        return (*self.words, *own, str(script))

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
    process.run((str(tools / "scancel"), f"--name={name}", f"--user={os.getuid()}"), "/", 20, cancellable=False)
    deadline, pause = time.monotonic() + 10, 0.1
    while (state := _squeue(name, tools, "%T")) in _SLURM_ACTIVE and time.monotonic() < deadline:
        time.sleep(pause)
        pause *= 1.5
    return state


def _squeue(name: str, tools: Path, field: str) -> str:
    flags = (f"--name={name}", f"--user={os.getuid()}", "--noheader", "--states=all", f"--format={field}")
    return process.run((str(tools / "squeue"), *flags), "/", 20, cancellable=False).stdout.tail().strip()
