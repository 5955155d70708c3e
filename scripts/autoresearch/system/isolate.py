"""Wrap a command so that it has no network, or so that it can write only where it is allowed to."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from autoresearch.system import process

_SEATBELT = """(version 1) (allow default)
(deny network-outbound (remote ip)) (allow network-outbound (remote ip "localhost:*"))"""
_TMP = Path("/tmp")
# Named, not listed from /dev: the command may run on a node that has GPUs when this machine has none.
_GPUS = ("dri", "kfd", "nvidiactl", "nvidia-uvm", "nvidia-uvm-tools", *(f"nvidia{n}" for n in range(16)))


def offline(argv: Sequence[str]) -> tuple[str, ...]:
    """The command with loopback as its only network, as the same user. Where the OS refuses, it runs plainly."""
    return (*_offline_prefix()[0], *argv)


def offline_problem() -> str:
    """Why `offline` does nothing on this machine, or ""."""
    return _offline_prefix()[1]


@cache
def _offline_prefix() -> tuple[tuple[str, ...], str]:
    for prefix in _ways_offline():
        ran = process.run((*prefix, "true"), "/", 30, cancellable=False)
        if ran.ok:
            return prefix, ""
    linux = "util-linux 2.35 or later, iproute2 and unprivileged user namespaces"
    needs = linux if sys.platform == "linux" else "a working sandbox-exec"
    return (), f"gates can reach the network ({_said(ran)}); cutting it off needs {needs}"


def _ways_offline() -> list[tuple[str, ...]]:
    """Each is a chain of `exec`s, so the command keeps its pid, exit code and signals, and starts within moments."""
    if sys.platform != "linux":
        return [("/usr/bin/sandbox-exec", "-p", _SEATBELT)]
    path = os.pathsep.join([*os.get_exec_path(), "/usr/sbin", "/sbin"])
    unshare, ip = (shutil.which(name, path=path) or name for name in ("unshare", "ip"))
    loopback = (*process.shell('"$0" link set lo up && exec "$@"'), ip)
    # Only root can bring loopback up, so a user is root in one namespace, and itself again in a second.
    oneself = (unshare, f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}", "--")
    as_user = (unshare, "--map-root-user", "--net", *loopback, *oneself)
    # In a user namespace root would lose its rights over other users' files.
    return [(unshare, "--net", *loopback), as_user] if os.geteuid() == 0 else [as_user]


def sandboxed(
    argv: Sequence[str],
    cwd: Path | str,
    writable: Sequence[Path],
    hidden: Sequence[Path],
    readable: Sequence[Path],
    network: bool,
) -> tuple[str, ...]:
    """The command under bubblewrap, with a /tmp of its own and all else read-only. The deepest rule for a path wins.

    A command that signal N ends has exit code 128 + N.
    """
    rules = {
        **dict.fromkeys(_needed_in_tmp([Path(cwd), *writable, *hidden, *readable]), "--ro-bind-try"),
        **{path.resolve(): "hide" for path in hidden if path.exists()},
        **{path.resolve(): "--ro-bind-try" for path in readable},
        **{path.resolve(): "--bind-try" for path in writable},
    }
    # Root would otherwise keep the right to mount everything writable again.
    words = ["bwrap", "--die-with-parent", "--cap-drop", "ALL", "--unshare-pid", "--unshare-ipc"]
    words += [] if network else ["--unshare-net"]
    words += ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", str(_TMP)]
    words += [word for name in _GPUS for word in ("--dev-bind-try", f"/dev/{name}", f"/dev/{name}")]
    last = ["--setenv", "TMPDIR", str(_TMP), "--chdir", str(Path(cwd).resolve())]
    for path, rule in sorted(rules.items()):
        if rule != "hide":
            words += [rule, str(path), str(path)]
        elif path.is_dir():
            words += ["--tmpfs", str(path)]
            last += ["--remount-ro", str(path)]  # only once what is shown inside it has been mounted
        else:
            words += ["--ro-bind", os.devnull, str(path)]
    return (*words, *last, "--", *argv)


def _needed_in_tmp(paths: list[Path]) -> list[Path]:
    """The folders directly in the real /tmp that hold these paths, this Python or a program on the PATH."""
    every = [path.resolve() for path in (*paths, *map(Path, (sys.prefix, sys.base_prefix, *os.get_exec_path())))]
    return [Path(*path.parts[:3]) for path in every if _TMP in path.parents]


@cache
def sandbox_problem() -> str:
    """Why `sandboxed` cannot work on this machine, or ""."""
    if sys.platform != "linux":
        return 'the sandbox needs Linux; set "sandbox" to false'
    if not shutil.which("bwrap"):
        return 'the sandbox needs bubblewrap (bwrap); install it, or set "sandbox" to false'
    ran = process.run(sandboxed(("true",), "/", (), (), (), network=False), "/", 30, cancellable=False)
    return "" if ran.ok else f'bubblewrap fails here ({_said(ran)}); allow user namespaces, or set "sandbox" to false'


def _said(ran: process.ProcessResult) -> str:
    return " ".join(ran.tail(300).split())
