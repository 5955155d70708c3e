"""Wrap a command so that it has no network, or so that it can write only where it is allowed to."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

from autoresearch import PACKAGE
from autoresearch.system import process

# Seatbelt refuses to start a setuid program unless it is named, and the gate needs `ps` to end what a test left behind.
_SEATBELT_PROFILE = """
(version 1)
(allow default)
(allow process-exec (with no-sandbox) (literal "/bin/ps"))
(deny network-outbound (remote ip))
(allow network-outbound (remote ip "localhost:*"))
"""
# What a gate does besides running commands: it lists processes, and its tests may talk to a server of their own.
_ACT_AS_A_GATE = """
import socket, sys
sys.path.append(sys.argv[1])
from autoresearch.system import reaper
with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as client:
    client.connect(server.getsockname())
sys.exit(None if reaper.sees_itself() else "a gate could not list its processes")
"""
_TMP = Path("/tmp")
_WHOLE_MACHINE = ("bwrap", "--die-with-parent", "--dev-bind", "/", "/")
# Named, not listed from /dev: the command may run on a node that has GPUs when this machine has none.
_GPU_DEVICES = ("dri", "kfd", "nvidiactl", "nvidia-uvm", "nvidia-uvm-tools", *(f"nvidia{n}" for n in range(16)))

_Access = Literal["hidden", "readable", "writable"]


@dataclass(frozen=True)
class _OfflineSupport:
    """How this machine takes the network from a command: the words to put before it, or why there are none."""

    prefix: tuple[str, ...] = ()
    problem: str = ""


def offline(argv: Sequence[str]) -> tuple[str, ...]:
    """Wrap the command so that loopback is its only network. Where the OS refuses, it is returned as it is."""
    return (*_offline_support().prefix, *argv)


def offline_problem() -> str:
    """Say why `offline` does nothing on this machine. Return "" if it works."""
    return _offline_support().problem


@cache
def _offline_support() -> _OfflineSupport:
    for prefix in _offline_prefixes():
        probe = _probe((*prefix, sys.executable, "-ISB", "-c", _ACT_AS_A_GATE, str(PACKAGE.parent)))
        if probe.ok:
            return _OfflineSupport(prefix=prefix)
    if sys.platform == "linux":
        needs = "util-linux 2.35 or later, iproute2 and unprivileged user namespaces"
    else:
        needs = "a working sandbox-exec"
    return _OfflineSupport(problem=f"gates can reach the network ({_complaint(probe)}); cutting it off needs {needs}")


def _offline_prefixes() -> list[tuple[str, ...]]:
    """List the ways to try, best first.

    Each is a chain of `exec`s, so the command keeps its pid, exit code and signals, and starts within moments.
    """
    if sys.platform != "linux":
        return [("/usr/bin/sandbox-exec", "-p", _SEATBELT_PROFILE)]
    unshare = _system_program("unshare")
    start_loopback = (*process.shell('"$0" link set lo up && exec "$@"'), _system_program("ip"))
    # Only root can bring loopback up, so a user is root in one namespace, and itself again in a second.
    become_oneself = (unshare, f"--map-user={os.geteuid()}", f"--map-group={os.getegid()}", "--")
    as_user = (unshare, "--map-root-user", "--net", *start_loopback, *become_oneself)
    if os.geteuid() != 0:
        return [as_user]
    # In a user namespace root would lose its rights over other users' files, so it first tries without one.
    as_root = (unshare, "--net", *start_loopback)
    return [as_root, as_user]


def _system_program(name: str) -> str:
    """Find a program even in the folders that only root has on its PATH."""
    folders = [*os.get_exec_path(), "/usr/sbin", "/sbin"]
    return shutil.which(name, path=os.pathsep.join(folders)) or name


def hiding(argv: Sequence[str], folders: Sequence[Path]) -> tuple[str, ...]:
    """Wrap the command so that these folders look empty. Without a working bubblewrap it is returned as it is."""
    existing = [folder.resolve() for folder in folders if folder.is_dir()]
    if not existing or not _can_hide():
        return tuple(argv)
    mounts = [word for folder in existing for word in ("--tmpfs", str(folder))]
    return (*_WHOLE_MACHINE, *mounts, "--", *argv)


@cache
def _can_hide() -> bool:
    return sys.platform == "linux" and _probe((*_WHOLE_MACHINE, "--", *offline(["true"]))).ok


def sandboxed(
    argv: Sequence[str],
    cwd: Path | str,
    writable: Sequence[Path],
    hidden: Sequence[Path],
    readable: Sequence[Path],
    network: bool,
) -> tuple[str, ...]:
    """Wrap the command in bubblewrap, with a /tmp of its own and all else read-only.

    Where one listed path is inside another, the deeper one decides. A command that signal N ends has exit code 128 + N.
    """
    access: dict[Path, _Access] = {}
    for path in _needed_in_tmp([Path(cwd), *writable, *hidden, *readable]):
        access[path] = "readable"
    for path in hidden:
        if path.exists():
            access[path.resolve()] = "hidden"
    for path in readable:
        access[path.resolve()] = "readable"
    for path in writable:
        access[path.resolve()] = "writable"

    words = ["bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc"]
    words += ["--cap-drop", "ALL"]  # root would otherwise keep the right to mount everything writable again
    if not network:
        words += ["--unshare-net"]
    words += ["--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "--tmpfs", str(_TMP)]
    for name in _GPU_DEVICES:
        words += ["--dev-bind-try", f"/dev/{name}", f"/dev/{name}"]
    words += _mounts(access)
    words += ["--setenv", "TMPDIR", str(_TMP), "--chdir", str(Path(cwd).resolve())]
    return (*words, "--", *argv)


def _mounts(access: dict[Path, _Access]) -> list[str]:
    """Give bubblewrap's options for these paths, with each folder before what is inside it."""
    mounts = []
    remounts = []  # a hidden folder can be made read-only only once what is shown inside it has been mounted
    for path, kind in sorted(access.items()):
        if kind == "writable":
            mounts += ["--bind-try", str(path), str(path)]
        elif kind == "readable":
            mounts += ["--ro-bind-try", str(path), str(path)]
        elif path.is_dir():
            mounts += ["--tmpfs", str(path)]
            remounts += ["--remount-ro", str(path)]
        else:
            mounts += ["--ro-bind", os.devnull, str(path)]
    return mounts + remounts


def _needed_in_tmp(paths: list[Path]) -> list[Path]:
    """List the folders directly in the real /tmp that hold these paths, this Python or a program on the PATH."""
    programs = [Path(folder) for folder in (sys.prefix, sys.base_prefix, *os.get_exec_path())]
    resolved = [path.resolve() for path in (*paths, *programs)]
    return [_TMP / path.relative_to(_TMP).parts[0] for path in resolved if _TMP in path.parents]


@cache
def sandbox_problem() -> str:
    """Say why `sandboxed` cannot work on this machine. Return "" if it can."""
    if sys.platform != "linux":
        return 'the sandbox needs Linux; set "sandbox" to false'
    if not shutil.which("bwrap"):
        return 'the sandbox needs bubblewrap (bwrap); install it, or set "sandbox" to false'
    probe = _probe(sandboxed(["true"], cwd="/", writable=(), hidden=(), readable=(), network=False))
    if not probe.ok:
        return f'bubblewrap fails here ({_complaint(probe)}); allow user namespaces, or set "sandbox" to false'
    return ""


def _probe(argv: Sequence[str]) -> process.ProcessResult:
    return process.run(argv, cwd="/", timeout=30, cancellable=False)


def _complaint(probe: process.ProcessResult) -> str:
    return " ".join(probe.tail(300).split())
