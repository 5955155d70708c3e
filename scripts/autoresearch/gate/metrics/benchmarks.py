"""The reports of hyperfine, pytest-benchmark and `go test -bench`, each as samples per benchmark."""

from __future__ import annotations

import json
import math
import re
import shlex
import statistics
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from autoresearch.errors import Unreadable
from autoresearch.numerals import LARGEST
from autoresearch.system.process import Output

Samples = dict[tuple[str, str], list[float]]  # (benchmark, unit) -> one value for each time that it was reported

MAX_STDOUT = 16 << 20
MAX_REPORT = 64 << 20
MAX_SAMPLES = 100_000
TIMES = ("seconds", "ns/op")
SUMMED = ("B/op", "allocs/op")  # often 0, where a geometric mean says nothing

_OPTION = re.compile(r"""--(?:export|benchmark)-json[= ]\s*("[^"]+"|'[^']+'|[^\s;&|<>()"'\\]+)""")
_DOCUMENT = re.compile(r'\{\s*"(?:results"\s*:\s*\[\s*\{\s*"command"|machine_info"\s*:)')
_GO_LINE = re.compile(r"\n(?:pkg: (\S+)|(Benchmark\S*)[ \t]+\d+[ \t]+(\S+ ns/op.*))")


def collect(stdout: Output, blocks: Iterable[str], command: str, cwd: Path) -> Samples:
    """All that a run reported; empty if it was no benchmark. `blocks` is the text of `stdout`."""
    names = [shlex.split(name)[0] for name in _OPTION.findall(command)]
    files = [cwd / name for name in dict.fromkeys(names) if name not in ("-", "/dev/stdout")]
    documents = list(map(_load, files)) or list(_printed(stdout))
    rows = (row for document in documents for row in _rows(document)) if documents else _go_rows(blocks)
    samples: Samples = {}
    for count, (name, unit, value) in enumerate(rows):
        if count == MAX_SAMPLES:
            raise Unreadable(f"more than {MAX_SAMPLES:,} benchmark results; run fewer")
        if type(value) not in (int, float) or not 0 <= value < LARGEST:
            raise Unreadable(f"benchmark {name[:80]} has no finite result")
        samples.setdefault((name, unit), []).append(float(value))
    return samples


def choose(samples: Samples, name: str) -> list[str]:
    """The unit, then the benchmarks that make the value. `name` may pick a unit or a benchmark; else it is a label."""
    units = {unit for _, unit in samples}
    unit = name if name in units else next(unit for unit in TIMES if unit in units)
    every = sorted(benchmark for benchmark, its_unit in samples if its_unit == unit)
    named = [item for item in every if name and re.search(rf"(^|::|\.){re.escape(name)}(-\d+)?$", item)]
    return [unit, *(f"{len(samples[item, unit])} {item}" for item in named or every)]


def combine(samples: Samples, chosen: list[str]) -> float:
    """The geometric mean of the chosen benchmarks' medians. One that was added since earns nothing."""
    unit, medians = chosen[0], []
    for count, _, name in (entry.partition(" ") for entry in chosen[1:]):
        values = samples.get((name, unit), [])
        if len(values) != int(count):
            raise Unreadable(f"benchmark {name[:80]} has {len(values)} results, but had {count} at the baseline")
        medians.append(statistics.median(values))
    if len(medians) == 1 or unit in SUMMED:
        return math.fsum(medians)
    if not all(medians):
        raise Unreadable("a benchmark measured 0, which would hide all the others; give it more work")
    return statistics.geometric_mean(medians)


def medians(samples: Samples) -> Iterator[tuple[str, float]]:
    for (name, unit), values in samples.items():
        yield name if unit in TIMES else f"{name} {unit}", statistics.median(values)


def _load(path: Path) -> Any:
    if not path.is_file():
        raise Unreadable(f"the command did not write {path.name}; give its path from the root of the repo")
    if path.stat().st_size > MAX_REPORT:
        raise Unreadable(f"{path.name} is past the limit of {MAX_REPORT >> 20} MB; run fewer rounds")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        raise Unreadable(f"{path.name} holds no JSON report; did any benchmark run?") from None


def _printed(stdout: Output) -> Iterator[Any]:
    text, end = stdout.tail(MAX_STDOUT) if stdout.size <= MAX_STDOUT else "", 0
    while start := _DOCUMENT.search(text, end):
        try:
            document, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            raise Unreadable("the benchmark report on stdout is not valid JSON; write it to a file") from None
        yield document


def _rows(document: Any) -> list[tuple[str, str, Any]]:
    try:
        if "benchmarks" in document:
            return [(str(item["fullname"]), "seconds", item["stats"]["median"]) for item in document["benchmarks"]]
        if any(code != 0 for item in document["results"] for code in item.get("exit_codes", ())):
            raise Unreadable("a command that hyperfine timed has failed")
        return [(str(item["command"]), "seconds", item["median"]) for item in document["results"]]
    except (KeyError, TypeError, AttributeError):
        raise Unreadable("the JSON report is neither hyperfine's nor pytest-benchmark's") from None


def _go_rows(blocks: Iterable[str]) -> Iterator[tuple[str, str, Any]]:
    package = ""
    for block in blocks:
        for heading, name, results in _GO_LINE.findall(block) if " ns/op" in block or "\npkg: " in block else ():
            package = f"{heading}." if heading else package
            words = results.split()
            for value, unit in zip(words[::2], words[1::2]):
                yield (package + name)[-300:], unit[:40], float(value) if re.fullmatch(r"\d+(\.\d+)?", value) else None
