"""What `eval.py` imports. `autoresearch upgrade` replaces this file, so make your changes in `eval.py`."""

import os
import sys

# PYTHONPATH names the judged tree. Gates may import from it, but it must not stand in for the standard library.
_project = [entry for entry in sys.path[1:] if entry in os.environ.get("PYTHONPATH", "").split(os.pathsep)]
_rest = [entry for entry in sys.path[1:] if entry not in _project]
_installed = [entry for entry in _rest if entry.endswith(("site-packages", "dist-packages"))]
_split = _rest.index(_installed[0]) if _installed else len(_rest)
_engine = os.path.join(os.path.dirname(os.path.abspath(__file__)), "engine")
sys.path[1:] = [_engine, *_rest[:_split], *_project, *_rest[_split:]]
sys.dont_write_bytecode = True

import subprocess  # noqa: E402
from collections.abc import Sequence  # noqa: E402

from autoresearch.gate.harness import main, register_gate, use_gate  # noqa: E402

__all__ = ["main", "register_gate", "run_command", "use_gate"]


def run_command(
    args: "Sequence[str] | str", timeout: float = 60, cwd: "str | os.PathLike[str] | None" = None
) -> "subprocess.CompletedProcess[str]":
    """Run an argv, or a string through the shell. A timeout gives code 124, and a missing program 127."""
    from autoresearch.system import process

    argv = process.shell(args) if isinstance(args, str) else list(map(str, args))
    ran = process.run(argv, os.fspath(cwd or "."), timeout)
    out, err = (stream.tail(process.MAX_LINE) for stream in (ran.stdout, ran.stderr))
    return subprocess.CompletedProcess(args, 124 if ran.timed_out else ran.code, out, err)
