"""One tiny project for each stack and JavaScript runner. In each, `add` works and `double` has a bug."""

import json
import os
from dataclasses import dataclass

from support import TOOLS, clean_env, missing

JS_MODULES = TOOLS / "js/node_modules"


@dataclass(frozen=True)
class Project:
    language: str
    programs: tuple
    files: dict
    source: str  # the file with both functions
    good: str  # the id of the test that passes, or how it begins
    bad: str

    def edited(self, old, new):
        assert old in self.files[self.source]
        return {self.source: self.files[self.source].replace(old, new)}

    @property
    def broken(self):
        """Mends `double` and breaks `add`."""
        return {self.source: self.fixed[self.source].replace("a + b", "a - b")}

    @property
    def fixed(self):
        return self.edited("n + 2", "n * 2")


JS_SOURCE = "/** Sums two numbers. */\nexports.add = (a, b) => a + b;\nexports.double = (n) => n + 2;\n"
JS_CHECKS = "test('adds', () => equal(calc.add(1, 2), 3));\ntest('doubles', () => equal(calc.double(3), 6));\n"
JS_RUNNERS = {
    "jest": ("jest", JS_CHECKS),
    "vitest": ("vitest", f"import {{ test }} from 'vitest';\n{JS_CHECKS}"),
    "mocha": ("mocha --bail", JS_CHECKS.replace("test(", "it(")),
    "node": ("node --test", f"const test = require('node:test');\n{JS_CHECKS}"),
    "ava": ("ava", "const test = require('ava');\n" + JS_CHECKS.replace("() => equal", "(t) => t.is")),
    "uvu": ("uvu test", f"const {{ test }} = require('uvu');\n{JS_CHECKS}test.run();\n"),
}


def javascript(runner, script=None):
    """The runner is a link to the one copy that .ci/install-stacks made, so that installing needs no registry."""
    command, checks = JS_RUNNERS[runner]
    package = {"name": "calc", "version": "1.0.0", "main": "calc.js", "scripts": {"test": script or command}}
    if runner != "node":
        package["private"] = True  # packing is slow, and the same for every runner
        package["devDependencies"] = {runner: f"file:{JS_MODULES / runner}"}
    if runner == "vitest":
        package["devDependencies"]["@vitest/coverage-v8"] = f"file:{JS_MODULES / '@vitest/coverage-v8'}"
    header = "const { equal } = require('assert');\nconst calc = require('../calc.js');\n"
    files = {"package.json": json.dumps(package, indent=1), "calc.js": JS_SOURCE, "test/calc.test.js": header + checks}
    file = "calc.test.js" if runner == "uvu" else "test/calc.test.js"
    return Project("javascript", ("node", "npm"), files, "calc.js", f"{file} > adds", f"{file} > doubles")


RUST = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "/// Sums two numbers.\npub fn add(a: i32, b: i32) -> i32 {\n    a + b\n}\n\n"
    "pub fn double(n: i32) -> i32 {\n    n + 2\n}\n",
    "tests/calc.rs": "#[test]\nfn adds() {\n    assert_eq!(calc::add(1, 2), 3);\n}\n\n"
    "#[test]\nfn doubles() {\n    assert_eq!(calc::double(3), 6);\n}\n",
}
GO = {
    "go.mod": "module example.com/calc\n\ngo 1.20\n",
    "calc.go": "package calc\n\n// Add sums two numbers.\nfunc Add(a, b int) int { return a + b }\n\n"
    "func Double(n int) int { return n + 2 }\n",
    "calc_test.go": 'package calc\n\nimport "testing"\n\n'
    'func TestAdds(t *testing.T) {\n\tif Add(1, 2) != 3 {\n\t\tt.Fatal("not 3")\n\t}\n}\n\n'
    'func TestDoubles(t *testing.T) {\n\tif Double(3) != 6 {\n\t\tt.Fatal("not 6")\n\t}\n}\n',
}
C_HEADER = "/* Sums two numbers. */\nint add(int a, int b);\nint twice(int n);\n"
C_SOURCE = '#include "calc.h"\nint add(int a, int b) { return a + b; }\nint twice(int n) { return n + 2; }\n'
CMAKE = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(calc CXX)\nadd_library(calc calc.cpp)\n"
    'option(CALC_BUILD_TESTS "Build the tests" OFF)\nif(CALC_BUILD_TESTS)\n  enable_testing()\n'
    "  add_executable(test_calc tests/test_calc.cpp)\n  target_link_libraries(test_calc calc)\n"
    "  add_test(adds test_calc)\n  add_test(doubles test_calc twice)\nendif()\n",
    "calc.h": C_HEADER,
    "calc.cpp": C_SOURCE,
    "tests/test_calc.cpp": '#include "../calc.h"\n'
    "int main(int count, char **) { return count > 1 ? twice(3) != 6 : add(1, 2) != 3; }\n",
}
MAKE = {
    "Makefile": "libcalc.a: calc.o\n\tar rcs $@ $^\n\n"
    "check: libcalc.a\n\t$(CC) -o test_calc tests/test_calc.c libcalc.a\n\t./test_calc\n",
    ".gitignore": "*.o\n*.a\n/test_calc\n",
    "calc.h": C_HEADER,
    "calc.c": C_SOURCE,
    "tests/test_calc.c": '#include <stdio.h>\n#include "../calc.h"\nint main(void) {\n  puts("1..2");\n'
    '  printf("%sok 1 - adds\\n", add(1, 2) == 3 ? "" : "not ");\n'
    '  printf("%sok 2 - doubles\\n", twice(3) == 6 ? "" : "not ");\n  return add(1, 2) != 3 || twice(3) != 6;\n}\n',
}
LEAN = {
    "lakefile.toml": 'name = "calc"\ndefaultTargets = ["Calc"]\n\n[[lean_lib]]\nname = "Calc"\n',
    "Calc.lean": "/-- Sums two numbers. -/\ndef add (a b : Nat) := a + b\n\ndef Even (n : Nat) : Prop := n % 2 = 0\n\n"
    "theorem adds : add 1 2 = 3 := rfl\n\ntheorem doubles (n : Nat) : Even (n * 2) := by\n  sorry\n",
}


class LeanProject(Project):
    @property
    def fixed(self):
        return self.edited("sorry", "simp [Even]")

    @property
    def broken(self):
        return {self.source: self.fixed[self.source].replace(":= rfl", ":= sorry")}


PROJECTS = {
    **{runner: javascript(runner) for runner in JS_RUNNERS},
    "rust": Project(
        "rust", ("cargo",), RUST, "src/lib.rs", "tests/calc.rs (calc): adds", "tests/calc.rs (calc): doubles"
    ),
    "go": Project("go", ("go",), GO, "calc.go", "example.com/calc: TestAdds", "example.com/calc: TestDoubles"),
    "cmake": Project("cpp", ("cmake", "ctest", "c++", "make"), CMAKE, "calc.cpp", "adds", "doubles"),
    "make": Project("c", ("make", "cc"), MAKE, "calc.c", "adds", "doubles"),
    "lean": LeanProject("lean", ("lake",), LEAN, "Calc.lean", "adds [", "doubles ["),
}


def toolchain_env(scratch, project, *programs):
    if project.language == "javascript" and not JS_MODULES.is_dir():
        missing("the JavaScript runners of .ci/install-stacks")
    return {
        **clean_env(scratch, *project.programs, *programs),
        "GOCACHE": os.fspath(TOOLS / "go-cache"),  # Go's standard library is compiled once for all tests
        "GOFLAGS": "-modcacherw",
        "npm_config_offline": "true",
        "npm_config_ignore_scripts": "true",  # or npm would run the linked runner's own `prepare`
    }
