"""What a file is, going by its path alone."""

from __future__ import annotations

import posixpath
import re

from autoresearch.rules.globs import fold

LANGUAGES = {
    **dict.fromkeys(("py", "pyi"), "python"),
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"), "javascript"),
    **dict.fromkeys(("c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"), "c"),
    "rs": "rust", "go": "go", "lean": "lean",
    **dict.fromkeys(("md", "rst", "txt"), "prose"),
}  # fmt: skip

_TEST = re.compile(
    r"""
    (^|/)( tests? | \w+[_-]tests | (unit|integration)[_-]?tests? | tests?[_-]?(data|suite|cases|fixtures|files)
         | __(tests?|snapshots|mocks|fixtures)__ )/
  | (^|/)( test_?(utils?|helpers?|lib|common|support)(/|\.\w+$) | expected/ )
  | (^|[/._-])(expected|golden)([._-][\w.-]+)?\.(json|txt|csv|tsv|out|xml|ya?ml)$ | \.expected$
  | ^(specs?|e2e|fixtures|snapshots|goldens?)/
  | (^|/)( conftest | (run[_-]?|unit)?tests? | tests?[_-][^/]* )\.(?!md$|rst$|html$|ya?ml$)\w+$
  | [._-](unit)?tests?(-d)?\.(py|[cm]?[jt]sx?|go|rs|c|h|cc|cpp|cxx|hpp|lean|sh|rb|exs|dart)$
  | [._-]spec\.([cm]?[jt]sx?|rb)$
  | \.(snap|ambr|golden|bats|snapshot)$
    """,
    re.VERBOSE,
)
_CAMEL_TEST = re.compile(r"[a-z.]Tests?(/|\.(java|kt|scala|cs|swift|php|cpp|cc|lean|[jt]s)$)")  # never "Contest"
_TEST_DATA = re.compile(r"(^|/)_*(tests?[_-]?)?(data|fixtures?|snapshots?|goldens?|expected|samples)_*/")
_LAB = re.compile(r"(^|/)(\.lab|\.claude|\.git|\.mcp\.json)(/|$)")
_SETTINGS = re.compile(
    r"""(^|/)(
        \.gitattributes | \.ignore | \.env\.test[^/]*
      | \.?pytest\.(ini|toml) | tox\.(ini|toml) | noxfile\.py | \.coveragerc(\.toml)? | \.?ruff\.toml | \.flake8
      | \.?pylintrc(\.toml)? | \.?mypy\.ini | pyrightconfig\.json | \.pycodestyle | \.?(nose2|unittest)\.cfg
      | (jest|vitest|ava|karma|playwright|cypress|babel|eslint|nyc|c8|xo|node)\.(config|conf|setup|workspace)(\.\w+)+
      | setuptests\.\w+ | mocha\.opts | \.(mocha|eslint|babel|nyc|c8|swc|npm|tap|jshint|oxlint|prettier)rc(\.\w+)?
      | \.(eslint|prettier|jshint)ignore | biome\.jsonc? | [tj]sconfig([.-][\w.-]+)?\.json
      | \.?(clippy|rustfmt|tarpaulin|nextest)\.toml | \.golangci\.\w+ | staticcheck\.conf
      | \.clang-tidy | ctest(config|custom|testfile)\.cmake(\.in)? | cmake(user)?presets\.json | gcovr\.cfg | \.lcovrc
    )$""",
    re.VERBOSE,
)


def is_test_path(path: str) -> bool:
    """Whether the path is a test, or data or a snapshot for one."""
    return not path.startswith(".github/") and bool(_TEST.search(fold(path)) or _CAMEL_TEST.search(path))


def is_test_data(path: str) -> bool:
    """Whether a test path is what tests read, even if it looks like code."""
    return bool(_TEST_DATA.search(fold(path)))


def is_lab_path(path: str) -> bool:
    """The lab's own files, and those that give the agent its tools."""
    return bool(_LAB.search(fold(path)))


def is_settings(path: str) -> bool:
    """A file that does nothing but configure a test runner, linter, type checker or coverage tool, or git's diff."""
    return bool(_SETTINGS.search(fold(path)))


def name(path: str) -> str:
    return posixpath.basename(fold(path))


def language(path: str) -> str:
    return LANGUAGES.get(posixpath.splitext(fold(path))[1][1:], "")


def manifest(path: str) -> str:
    """The kind of a file that has two roles, building the product and judging it, or ""."""
    base = name(path)
    if base in ("makefile", "gnumakefile") or base.endswith(".mk"):
        return "makefile"
    if base == "cmakelists.txt" or base.endswith(".cmake"):
        return "cmake"
    return base if base in ("pyproject.toml", "setup.cfg", "setup.py", "package.json", "cargo.toml") else ""
