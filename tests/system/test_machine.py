import sys

import pytest

from autoresearch.system.machine import memory_used
from support import write

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's files")
MEMINFO = "MemTotal:  1000 kB\nMemFree:  10 kB\nMemAvailable:  750 kB\nHugePages_Total:  0\n"


def version_2(folder, limit, used, cached=0):
    stat = f"anon 1\nactive_file {cached // 2}\ninactive_file {cached // 2}\n"
    files = {"memory.max": f"{limit}\n", "memory.current": f"{used}\n", "memory.stat": stat}
    return {f"sys/fs/cgroup/{folder}/{name}": text for name, text in files.items()}


def version_1(folder, limit, used, cached=0):
    stat = f"inactive_file 0\ntotal_active_file 0\ntotal_inactive_file {cached}\n"
    files = {"memory.limit_in_bytes": f"{limit}\n", "memory.usage_in_bytes": f"{used}\n", "memory.stat": stat}
    return {f"sys/fs/cgroup/memory/{folder}/{name}": text for name, text in files.items()}


@linux
@pytest.mark.parametrize("cgroup, files, share", [
    ("", {}, 0.25),
    ("0::/a/b", version_2("a/b", "max", 95), 0.25),
    ("0::/a/b", version_2("a/b", 100, 95), 0.95),
    ("0::/a/b", version_2("a/b", 100, 100, cached=60), 0.40),
    ("0::/a/b", {**version_2("a/b", 100, 50), **version_2("a", 200, 180)}, 0.90),
    ("0::/", version_2(".", 100, 120), 1.0),
    ("4:memory:/job\n1:cpu,cpuacct:/\n0::/", version_1("job", 100, 100, cached=30), 0.70),
    ("4:memory:/docker/unseen", version_1(".", 100, 80), 0.80),
    ("4:memory:/job", version_1("job", 9223372036854771712, 100), 0.25),
])  # fmt: skip
def test_the_tightest_limit_counts_and_file_cache_is_free(tmp_path, cgroup, files, share):
    write(tmp_path, {"proc/meminfo": MEMINFO, "proc/self/cgroup": cgroup, **files})
    assert memory_used(tmp_path) == pytest.approx(share)


def test_this_machine_is_neither_empty_nor_full():
    assert 0 < memory_used() < 1
