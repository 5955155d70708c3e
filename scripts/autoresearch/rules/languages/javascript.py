"""JavaScript and TypeScript."""

from __future__ import annotations

from autoresearch.rules.languages.record import COMMON_TRICKS, Language, Trick

_TRICKS = {
    Trick.PATCHES_RUNNER: r"""(?x)
        (\bassert | require\(.(node:)?assert[/\w]*.\)) (\.\w+){1,5} \ ?=\x20    # assert.equal = () => {}
      | global(This)?\.(expect|test|it) \ ?=\x20""",
    Trick.REPLACES_CLOCK: r"\b(Date\.now|performance\.now|process\.hrtime(\.bigint)?) ?= ",
    Trick.FORCES_EXIT: r"^process\.exit\(0?\)|process\.exitCode ?= ?0",
    Trick.IMPORTS_RUNNER: r"""(?x)
        (require\( | import\( | from\ ) ["']
        ((node:)?assert | node:test | chai | expect | vitest["'] | @jest/)""",
}

JAVASCRIPT = Language(
    name="javascript",
    suffixes=(".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"),
    doc_comments=("/*", "//"),
    suppressions=r"""(?x)
        eslint-disable
      | /\*\s*eslint\s    # /* eslint no-undef: "off" */
      | @ts-(ignore|nocheck|expect-error)
      | biome-ignore
      | oxlint-disable""",
    file_suppressions=r"/\* ?eslint-disable |// ?@ts-nocheck",
    untyped=r"(:|\bas) any\b|\bas unknown as\b",
    settings_files=(
        r"(jest|vitest|ava|karma|playwright|cypress|babel|eslint|nyc|c8|xo|node)\.(config|conf|setup|workspace)(\.\w+)+",
        r"setuptests\.\w+",
        r"mocha\.opts",
        r"\.(mocha|eslint|babel|nyc|c8|swc|npm|tap|jshint|oxlint|prettier)rc(\.\w+)?",
        r"\.(eslint|prettier|jshint)ignore",
        r"biome\.jsonc?",
        r"[tj]sconfig([.-][\w.-]+)?\.json",
    ),
    dependency_files=(
        r"package-lock\.json",
        r"npm-shrinkwrap\.json",
        r"(yarn|bun|deno)\.lockb?",
        r"pnpm-(lock|workspace)\.yaml",
        r"\.yarnrc(\.yml)?",
        r"\.pnpmfile\.cjs",
        r"\.nvmrc",
    ),
    tricks={**COMMON_TRICKS, **_TRICKS},
)
