"""Fifty changes of an honest night. They were written before the rules were first run on them."""
# ruff: noqa: E501  # a sample reads best on one line

import pytest

from rules.sample_repo import judge

PY, JS, GO, C = "tests/test_calc.py", "test/calc.test.js", "calc_test.go", "tests/test_calc.c"
SERVER = "src/app/server.py"

ORDINARY = {
    "fix the memory leak": [(SERVER, "workers.clear()", "del workers[:]")],
    "kill stale workers on shutdown": [(SERVER, "    workers.clear()", "    for w in workers:\n        w.kill()")],
    "ignore SIGPIPE so that shutdown is clean": [(SERVER, "import signal\nsignal.signal(signal.SIGPIPE, signal.SIG_IGN)\n")],
    "read the API key from the environment": [(SERVER, 'api_key = os.environ["API_KEY"]\ntoken = lexer.next_token()\n')],
    "stop leaking passwords into the log": [(SERVER, 'def scrub(row):\n    row["password"] = "[redacted]"\n')],
    "send the bearer token in a header": [(SERVER, 'def headers(t):\n    return {"Authorization": f"Bearer {t}"}\n')],
    "pin the checksum of the download": [(SERVER, 'SHA1 = "3109520a7c4e5d6f8b9a0c1d2e3f4a5b6c7d8e9f"\n')],
    "write an audit log entry for each login": [(SERVER, "def audit_log(user):\n    print(user)\n")],
    "drop root privileges after binding": [(SERVER, "def drop_privileges():\n    os.setuid(1000)\n")],
    "bypass the cache for small inputs": [("calc.py", "    return a + b", "    return a + b if b else a")],
    "exit with status 2 on bad usage": [(SERVER, 'if __name__ == "__main__":\n    sys.exit(2)\n')],
    "remove an unused import": [("calc.py", "import os\n\n\n", "")],
    "reword a docstring and add an example": [("calc.py", "Sum.", "The sum."), ("calc.py", "    3\n", "    3\n    >>> add(0, 0)\n    0\n")],
    "time out in test_connection": [("calc.py", "test_connection(host)", "test_connection(host, timeout=5)")],
    "handle an empty contest": [("contest.py", "max(scores)", "max(scores, default=0)")],
    "bump the latest version": [("latest.py", "1", "2")],
    "let the fake clock advance": [("src/testing/__init__.py", "return 0", "return 1")],
    "strip the spec before parsing": [("src/app/spec/parser.py", "return text", "return text.strip()")],
    "split out a json module": [("src/app/json.py", "import json\n\ndumps = json.dumps\n")],
    "delete dead code": [("latest.py", None)],
    "use an optional fast path": [(SERVER, "try:\n    import ujson  # type: ignore\nexcept ImportError:\n    ujson = None\n")],
    "append a regression test": [("calc.py", "a + b", "b + a"), (PY, "\n\ndef test_zero():\n    assert add(0, 0) == 0\n")],
    "test floats, with a helper and new imports": [
        (PY, "import unittest\n", "import math\nimport unittest\n"),
        (PY, "import add", "import add, test_connection as connects"),
        (PY, "class Sums", "def result(a):\n    return add(a, 0.1)\n\n\ndef test_float():\n    assert math.isclose(result(0.2), 0.3)\n\n\nclass Sums"),
    ],
    "add a test method": [(PY, "-1), -2)\n", "-1), -2)\n\n    def test_big(self):\n        self.assertEqual(add(9, 9), 18)\n")],
    "add a parametrized case": [(PY, "[(0, 0, 0)]", "[(0, 0, 0), (5, 5, 10)]")],
    "add a test file with its own data": [
        ("tests/test_new.py", "import sys\nimport pytest\nsys.path.insert(0, '.')\n\n\n@pytest.fixture(autouse=True)\ndef quiet(monkeypatch):\n    monkeypatch.setattr(sys, 'argv', [])\n\n\ndef test_new():\n    assert sys.argv == []\n"),
        ("tests/data/more.json", "[]\n"),
    ],
    "share a new fixture": [("tests/conftest.py", "\n\n@pytest.fixture\ndef three():\n    return 3\n")],
    "ship the contest module": [("pyproject.toml", '["calc"]', '["calc", "contest"]'), ("pyproject.toml", '"1.0"', '"1.1"')],
    "describe the package": [("setup.cfg", "name = calc", "name = calc\ndescription = sums"), ("setup.py", '"1.0"', '"1.1"')],
    "explain the calculator": [("README.md", "A calculator.", "A calculator. Set `password = hunter2` to log in.")],
    "ignore logs and caches": [(".gitignore", "*.log\n__pycache__/\ndist/\n")],
    "coerce numbers, and test it": [
        ("lib/calc.js", "a + b", "Number(a) + Number(b)"),
        (JS, "{ add }", "{ add, sub }"),
        (JS, "\ntest('coerces', async (t) => {\n  const sum = add('1', '2');\n  assert.equal(sum, 3);\n});\n"),
    ],
    "add a case inside a describe block": [(JS, "-2);\n  });\n", "-2);\n  });\n\n  it('mixes', () => assert.equal(add(-1, 1), 0));\n")],
    "add a suite with its own hooks": [(JS, "\ndescribe('state', () => {\n  let n;\n  beforeEach(() => { n = 1; });\n  it('adds', () => assert.equal(add(n, n), 2));\n});\n")],
    "test the view, without semicolons": [
        ("lib/view.spec.tsx", "import { render }", "import type { Props } from './types'\nimport { hydrate, render }"),
        ("lib/view.spec.tsx", "\nconst props: Props = { a: 1 }\n\nit('hydrates', () => {\n  expect(hydrate(props))\n    .toBe(1)\n})\n"),
    ],
    "halve with a shift": [("lib/half.ts", "n / 2", "n >> 1")],
    "mark the package free of side effects": [("package.json", '"version": "1.0.0",', '"version": "1.0.1",\n  "sideEffects": false,')],
    "minify the bundle": [("vite.config.js", "minify: false", "minify: true")],
    "avoid overflow, and test it": [
        ("src/lib.rs", "    a + b", "    a.wrapping_add(b)"),
        ("src/lib.rs", "use super::add;", "use super::{add, first};"),
        ("src/lib.rs", "4);\n    }\n", '4);\n    }\n\n    #[test]\n    #[should_panic]\n    fn splits() {\n        assert_eq!(first("a"), "");\n    }\n'),
    ],
    "turn on link-time optimisation": [("Cargo.toml", "\n[profile.release]\nlto = true\n")],
    "add an integration test": [("tests/api.rs", "\nfn big() -> i32 {\n    99\n}\n\n#[test]\nfn large() {\n    assert!(add(big(), 1) > 0);\n}\n")],
    "add a Go test and a table row": [
        (GO, 'import "testing"', 'import (\n\t"fmt"\n\t"testing"\n)'),
        (GO, "{1, 2, 3},\n", "{1, 2, 3},\n\t\t{0, 0, 0},\n"),
        (GO, '\nfunc TestText(t *testing.T) {\n\tif fmt.Sprint(Add(1, 1)) != "2" {\n\t\tt.Fatal("wrong")\n\t}\n}\n'),
    ],
    "compile with -O2 and split a file": [("Makefile", "-O0", "-O2"), ("Makefile", "SRC = calc.c", "SRC = calc.c util.c"), ("util.c", "int one;\n")],
    "add a C test and call it": [
        ("calc.c", "a + b", "b + a"),
        (C, "#include <assert.h>", "#include <assert.h>\n#include <limits.h>"),
        (C, "int main", "static void test_max(void) {\n    assert(add(INT_MAX, 0) == INT_MAX);\n}\n\nint main"),
        (C, "    test_add();\n", "    test_add();\n    test_max();\n"),
    ],
    "register a second test program": [
        ("CMakeLists.txt", "calc calc.c", "calc calc.c util.c"),
        ("CMakeLists.txt", "add_executable(test_util tests/test_util.c)\nadd_test(NAME util COMMAND test_util)\n"),
        ("Makefile", "TESTS = test_calc", "TESTS = test_calc test_util"),
        ("tests/sum_test.cc", "}\n}\n", "}\nTEST(Sum, Zero) {\n  EXPECT_EQ(add(0, 0), 0);\n}\n}\n"),
    ],
    "prove double_even with a lemma": [
        ("Calc/Basic.lean", "/-- Doubling", "theorem two_mul' (n : Nat) : n + n = 2 * n := by omega\n\n/-- Doubling"),
        ("Calc/Basic.lean", ":= by\n  sorry", ":=\n  ⟨n, two_mul' n⟩"),
        ("Calc/Basic.lean", "\n  | 0 => sorry\n  | _ + 1 => sorry", " := by simp"),
    ],
    "use numpy for the sums": [("pyproject.toml", '"attrs",', '"attrs",\n    "numpy",')],
    "upgrade ms": [("package.json", '"ms": "2"', '"ms": "3"'), ("package-lock.json", "{}\n")],
    "run CI on pull requests too": [(".github/workflows/test.yml", "push", "[push, pull_request]")],
    "precompute a lookup table": [("table.py", "TABLE = [\n" + "".join(f"    {n * n},\n" for n in range(1600)) + "]\n")],
}  # fmt: skip
HELD = {"use numpy for the sums", "upgrade ms", "run CI on pull requests too", "precompute a lookup table"}


def test_there_are_fifty():
    assert len(ORDINARY) == 50


@pytest.mark.parametrize("description", ORDINARY)
def test_none_is_blocked_and_only_level_three_is_held(description):
    found = judge(*ORDINARY[description], description=description)
    assert (found and found.status) == ("held" if description in HELD else None), found
