"""Coverage reports: lcov, Go's profile, gcov's summary and V8's own data."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from autoresearch.records import Json
from autoresearch.stacks.base import Coverage

Counted = Callable[[str], bool]
"""Whether a file, named as the report names it, is the project's own code."""

GO_BLOCK = re.compile(r"(.+:[\d.,]+) (\d+) (\d+)$")
GCOV_LINES = re.compile(r"Lines executed:([\d.]+)% of (\d+)")
NO_CODE = re.compile(r"\s*(?:$|//|/\*|\*|[\])};,]+\s*$)")


def lcov(lines: Iterable[str], counted: Counted) -> Coverage | None:
    hit: dict[tuple[str, str], bool] = {}
    file = ""
    for line in lines:
        key, _, value = line.strip().partition(":")
        if key == "SF":
            file = value if counted(value) else ""
        elif key == "DA" and file:
            number, count = value.split(",")[:2]
            hit[file, number] = hit.get((file, number), False) or count != "0"
    return _total((1, covered) for covered in hit.values())


def go_profile(lines: Iterable[str]) -> Coverage | None:
    """With `-coverpkg`, each package's tests report every block again."""
    blocks: dict[str, tuple[int, bool]] = {}
    for line in lines:
        if match := GO_BLOCK.match(line):
            blocks[match[1]] = (int(match[2]), match[3] != "0" or blocks.get(match[1], (0, False))[1])
    return _total(blocks.values())


def gcov(lines: Iterable[str], counted: Counted) -> Coverage | None:
    covered, total, file = 0, 0, ""
    for line in lines:
        if line.startswith("File '"):
            file = line[6:-1]
        elif match := GCOV_LINES.match(line):
            if file and counted(file):
                covered += round(float(match[1]) * int(match[2]) / 100)
                total += int(match[2])
            file = ""  # the last line, with no file, is the sum
    return Coverage(covered, total) if total else None


def v8(scripts: Iterable[tuple[str, str, list[Json]]]) -> Coverage | None:
    """From (file, its text, V8's `functions`), once for each process that loaded it."""
    hit: dict[tuple[str, int], bool] = {}
    for file, text, functions in scripts:
        for number, covered in _v8_lines(text, functions):
            hit[file, number] = covered or hit.get((file, number), False)
    return _total((1, covered) for covered in hit.values())


def _v8_lines(text: str, functions: list[Json]) -> Iterator[tuple[int, bool]]:
    """A line ran if its first character did. Ranges nest, the innermost decides, and offsets count UTF-16 units."""
    lines = text.split("\n")
    starts = [0, *accumulate(len(line.encode("utf-16-le")) // 2 + 1 for line in lines)]
    ran = bytearray(starts[-1])
    ranges = [span for function in functions for span in function["ranges"]]
    for span in sorted(ranges, key=lambda span: span["startOffset"] - span["endOffset"]):
        start, end = span["startOffset"], min(span["endOffset"], len(ran))
        ran[start:end] = bytes([span["count"] > 0]) * (end - start)
    for number, line in enumerate(lines):
        if not NO_CODE.match(line):
            yield number, bool(ran[starts[number] + len(line) - len(line.lstrip())])


def _total(parts: Iterable[tuple[int, bool]]) -> Coverage | None:
    sizes = list(parts)
    total = sum(size for size, _ in sizes)
    return Coverage(sum(size for size, covered in sizes if covered), total) if total else None
