"""How full the machine's memory is."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from autoresearch.system import process


@dataclass(frozen=True)
class _CgroupLayout:
    """Where one version of Linux's control groups keeps its figures on memory."""

    mount: str
    limit_file: str
    usage_file: str
    stat_prefix: str  # of the names in memory.stat that include the group's children


# By the controller that /proc/self/cgroup names. Version 2 names none.
_CGROUP_LAYOUTS = {
    "": _CgroupLayout(
        mount="sys/fs/cgroup",
        limit_file="memory.max",
        usage_file="memory.current",
        stat_prefix="",
    ),
    "memory": _CgroupLayout(
        mount="sys/fs/cgroup/memory",
        limit_file="memory.limit_in_bytes",
        usage_file="memory.usage_in_bytes",
        stat_prefix="total_",
    ),
}


def memory_used(root: Path = Path("/")) -> float:
    """Return the share in use, from 0 to 1, of the machine or of its tightest cgroup. File cache counts as free."""
    if sys.platform == "darwin":
        return _mac_share()
    shares = [_linux_share(root), *_cgroup_shares(root)]
    return min(1.0, max(shares))


def _mac_share() -> float:
    sysctl = process.run(["/usr/sbin/sysctl", "-n", "kern.memorystatus_level"], cwd="/", timeout=10)
    percent_free = sysctl.stdout.tail().strip()
    if not percent_free.isdigit():
        return 0.0
    return 1 - int(percent_free) / 100


def _linux_share(root: Path) -> float:
    meminfo = _named_numbers(root / "proc/meminfo")
    if "MemAvailable:" not in meminfo:
        return 0.0
    return 1 - meminfo["MemAvailable:"] / meminfo["MemTotal:"]


def _cgroup_shares(root: Path) -> Iterator[float]:
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controller, name = line.split(":", 2)
        layout = _CGROUP_LAYOUTS.get(controller)
        if layout is None:
            continue
        own_group = Path(name.lstrip("/"))
        # A limit may be set on any ancestor, and a container sees its own cgroup at the top of the mount.
        for group in (own_group, *own_group.parents):
            yield _cgroup_share(root / layout.mount / group, layout)


def _cgroup_share(folder: Path, layout: _CgroupLayout) -> float:
    """Return the share of its limit that a group uses, or 0 if it has no limit."""
    limit = _read(folder / layout.limit_file)
    usage = _read(folder / layout.usage_file)
    if not limit.isdigit() or not usage.isdigit() or int(limit) == 0:
        return 0.0
    stat = _named_numbers(folder / "memory.stat")
    file_cache = stat.get(f"{layout.stat_prefix}active_file", 0) + stat.get(f"{layout.stat_prefix}inactive_file", 0)
    return (int(usage) - file_cache) / int(limit)


def _named_numbers(path: Path) -> dict[str, int]:
    """Read a file whose lines are like `MemTotal: 16384 kB` or `active_file 4096`."""
    numbers = {}
    for line in _read(path).splitlines():
        name, value, *_ = line.split()
        numbers[name] = int(value)
    return numbers


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:  # no such controller, or not ours to read
        return ""
