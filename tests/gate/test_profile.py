import os

import pytest

from autoresearch.gate.profile import native, table
from autoresearch.system import process
from support import need

pytestmark = pytest.mark.toolchain

PROGRAM = """
__attribute__((noinline)) long hot_spot(long n) { volatile long s = 0; while (n--) s += n % 7; return s; }
int main(void) { return hot_spot(20000000) < 0; }
"""


@pytest.mark.parametrize(("program", "profiler"), [("perf", native.by_perf), ("valgrind", native.by_valgrind)])
def test_a_native_profile_puts_the_hot_function_first(tmp_path, program, profiler):
    def run(argv, env):
        return process.run(argv, tmp_path, 300, {"PATH": path, **env})

    path = os.pathsep.join([os.path.dirname(need(program)), os.defpath])
    (tmp_path / "hot.c").write_text(PROGRAM)
    assert run([need("cc"), "-O1", "-o", "hot", "hot.c"], {}).ok
    if program == "perf" and not run(["perf", "record", "-o", "probe.data", "true"], {}).ok:
        pytest.skip("this kernel does not allow perf")
    assert "hot_spot" in table.render(profiler(run, "./hot", tmp_path), rows=5).splitlines()[2]
    assert profiler(run, "exit 1", tmp_path) is None
