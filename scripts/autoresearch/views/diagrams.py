"""Draw a graph as Mermaid, as D2 or as plain text."""

from __future__ import annotations

import re
from collections import defaultdict

from autoresearch.views.graphs import Graph
from autoresearch.views.text import plain

_GREEN = "#1a7f4b"
_INVISIBLE_JOINER = "\u2060"
# Mermaid acts on these even when they are written as entities. Each match is a place to break one up.
_INSIDE_MERMAID_SYNTAX = re.compile(
    r"""
      (?<=:)  (?=fa-)  # an icon:    fa:fa-car
    | (?<=\$) (?=\$)   # a formula:  $$x^2$$
    | (?<=\\)          # an escape:  \n
    """,
    re.VERBOSE,
)
_MERMAID_PUNCTUATION = re.compile(r"[^\w ,./]|_")
_D2_PUNCTUATION = re.compile(r'[\\"$]')


def mermaid(graph: Graph) -> str:
    keys = _keys(graph)
    lines = ["flowchart TD", f"  %% {graph.caption}", f"  classDef strong stroke:{_GREEN},stroke-width:3px"]
    for node in graph.nodes:
        style = ":::strong" if node.strong else ""
        lines.append(f'  {keys[node.id]}["{_for_mermaid(node.title)}<br>{_for_mermaid(node.detail)}"]{style}')
    for edge in graph.edges:
        label = f'|"{_for_mermaid(edge.label)}"|' if edge.label else ""
        lines.append(f"  {keys[edge.source]} -->{label} {keys[edge.target]}")
    return "\n".join(lines) + "\n"


def d2(graph: Graph) -> str:
    keys = _keys(graph)
    lines = [f"# {graph.caption}"]
    for node in graph.nodes:
        style = f' {{style.stroke: "{_GREEN}"; style.stroke-width: 4}}' if node.strong else ""
        lines.append(f'{keys[node.id]}: "{_for_d2(node.title)}\\n{_for_d2(node.detail)}"{style}')
    for edge in graph.edges:
        label = f': "{_for_d2(edge.label)}"' if edge.label else ""
        lines.append(f"{keys[edge.source]} -> {keys[edge.target]}{label}")
    return "\n".join(lines) + "\n"


def text(graph: Graph) -> str:
    notes: dict[str, list[str]] = defaultdict(list)
    for edge in graph.edges:
        if edge.label:
            notes[edge.source].append(f"-> {plain(edge.label)} -> {edge.target}")
    lines = [graph.caption]
    for node in graph.nodes:
        indent = "|  " * node.depth
        bullet = "*" if node.strong else "o"
        lines.append(f"{indent}{bullet} {plain(node.title)}: {node.detail}")
        for note in notes[node.id]:
            lines.append(f"{indent}|  {note}")
    return "\n".join(lines) + "\n"


def _keys(graph: Graph) -> dict[str, str]:
    """Return a name for each node that needs no quoting in either language."""
    return {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}


def _for_mermaid(label: str) -> str:
    """Mermaid gives a meaning to most punctuation, even inside quotes, so that is written as entities."""
    label = _INSIDE_MERMAID_SYNTAX.sub(_INVISIBLE_JOINER, plain(label))
    return _MERMAID_PUNCTUATION.sub(lambda found: f"#{ord(found[0])};", label)


def _for_d2(label: str) -> str:
    return _D2_PUNCTUATION.sub(r"\\\g<0>", plain(label))
