"""How full the machine's memory is."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

from autoresearch.system import process

# Controller named in /proc/self/cgroup -> its mount, the files of its limit and its use, and the prefix in memory.stat.
_CGROUPS = {
    "": ("sys/fs/cgroup", "memory.max", "memory.current", ""),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def memory_used(root: Path = Path("/")) -> float:
    """The share in use, 0..1, of the machine or of its tightest cgroup. File cache counts as free."""
    if sys.platform == "darwin":
        free = process.run(("/usr/sbin/sysctl", "-n", "kern.memorystatus_level"), "/", 10).stdout.tail().strip()
        return 1 - int(free) / 100 if free.isdigit() else 0.0
    info = _numbers(root / "proc/meminfo")
    machine = 1 - info["MemAvailable:"] / info["MemTotal:"] if "MemAvailable:" in info else 0.0
    return min(1.0, max([machine, *_cgroup_shares(root)]))


def _cgroup_shares(root: Path) -> Iterator[float]:
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controller, name = line.split(":", 2)
        if controller not in _CGROUPS:
            continue
        mount, limit_file, used_file, prefix = _CGROUPS[controller]
        own = Path(name.lstrip("/"))
        # A limit may be set on any ancestor, and a container sees its own cgroup at the top of the mount.
        for folder in (root / mount / group for group in (own, *own.parents)):
            limit, used = _read(folder / limit_file), _read(folder / used_file)
            if limit.isdigit() and used.isdigit() and int(limit):
                stat = _numbers(folder / "memory.stat")
                cached = stat.get(f"{prefix}active_file", 0) + stat.get(f"{prefix}inactive_file", 0)
                yield (int(used) - cached) / int(limit)


def _numbers(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, _read(path).splitlines())}


def _read(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:  # no such controller, or not ours to read
        return ""
