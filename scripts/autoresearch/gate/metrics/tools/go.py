"""`go test -bench`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from autoresearch.gate.metrics.printed import Printed
from autoresearch.gate.metrics.tools.result import Result, number

_LINE = re.compile(
    r"""
    \n(?:
        pkg:[ ](?P<package>\S+)                     # pkg: example.com/text
      | (?P<name>Benchmark\S*) [ \t]+ \d+ [ \t]+    # BenchmarkJoin-8   1000
        (?P<figures>\S+[ ]ns/op.*)                  # 89.4 ns/op   8 B/op
    )
    """,
    re.VERBOSE,
)


def read(printed: Printed) -> Iterator[Result]:
    prefix = ""
    for block in printed.blocks("stdout"):
        if " ns/op" not in block and "\npkg: " not in block:
            continue
        for line in _LINE.finditer(block):
            if line["package"]:
                prefix = f"{line['package']}."
                continue
            name = (prefix + line["name"])[-300:]
            words = line["figures"].split()
            for figure, unit in zip(words[::2], words[1::2]):
                yield Result(name, number(figure), unit[:40])
