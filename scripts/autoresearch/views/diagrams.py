"""The study's genealogy and the memory graph, as Mermaid, D2 or plain text."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass

from autoresearch.lab.state import State
from autoresearch.memory.store import Memory
from autoresearch.records import KEPT, Experiment
from autoresearch.views import model
from autoresearch.views.text import clip, count, number, plain

# Mermaid refuses more than 500 edges or 50,000 characters, and nobody can read that many.
_KEEPS, _ATTEMPTS, _RECORDS, _LINKS = 40, 30, 60, 200


@dataclass(frozen=True)
class Node:
    id: str
    title: str
    detail: str
    strong: bool  # a keep, or a record that evidence backs
    depth: int = 0  # of its indentation as text


@dataclass(frozen=True)
class Graph:
    caption: str
    nodes: list[Node]
    edges: list[tuple[str, str, str]]  # from, to, label


def genealogy(state: State) -> Graph:
    """Baselines, forks and tips, with the latest keeps and attempts. An edge says how many keeps it skips."""
    rows = model.own(state)
    shown = {row.id for row in rows if row.status == "baseline"}
    shown.update(name for line in state.branches.values() for name in (line.origin, line.tip_id))
    shown.update(row.id for row in [*[row for row in rows if row.status in KEPT][-_KEEPS:], *rows[-_ATTEMPTS:]])
    above: dict[str, tuple[str, int]] = {}  # the nearest shown ancestor, and the keeps between
    children: dict[str, list[Experiment]] = defaultdict(list)
    for row in rows:
        ancestor, skipped = above.get(row.parent, ("", 0))
        above[row.id] = (row.parent, 0) if row.parent in shown else (ancestor, skipped + 1)
        if row.id in shown:
            children[above[row.id][0]].append(row)
    nodes = _walk(state, children)
    links = ((above[node.id], node.id) for node in nodes)
    edges = [
        (parent, child, count(skipped, "more keep") if skipped else "") for (parent, skipped), child in links if parent
    ]
    return Graph(f"Genealogy: {len(nodes):,} of {count(len(rows), 'row')}", nodes, edges)


def _walk(state: State, children: dict[str, list[Experiment]]) -> list[Node]:
    """Depth first. A branch's own keeps stay in one column, so a long study does not drift to the right."""
    tips: dict[str, list[str]] = defaultdict(list)
    for line in state.branches.values():
        tips[line.tip_id] += [f" [{line.name}]"] if line.name else []
    nodes, stack = [], [(row, 0) for row in reversed(children[""])]
    while stack:
        row, depth = stack.pop()
        score = "" if row.metric is None else f" {number(row.metric)}"
        title = f"{row.id} {row.status}{score}{''.join(tips[row.id])}"
        nodes.append(Node(row.id, title, clip(row.description, 60), _on_trunk(row), depth))
        heir = next(filter(_on_trunk, children[row.id]), None)
        stack += [(heir, depth)] if heir else []
        stack += [(child, depth + 1) for child in reversed(children[row.id]) if child is not heir]
    return nodes


def _on_trunk(row: Experiment) -> bool:
    return row.status == "baseline" or row.status in KEPT


def memory(store: Memory) -> Graph:
    """The newest linked records with what they link to, then the newest of the rest."""
    living = {name: record for name, record in store.records.items() if record.trust != "retired"}
    links = [
        (name, other, relation) for name, one in living.items() for relation, other in one.links if other in living
    ]
    linked = (name for source, target, _ in reversed(links) for name in (source, target))
    shown = set(list(dict.fromkeys([*linked, *reversed(living)]))[:_RECORDS])
    nodes = [
        Node(name, f"{name} {one.kind}, {one.trust}", clip(one.gist, 60), one.trust in ("verified", "promoted"))
        for name, one in living.items()
        if name in shown
    ]
    edges = [link for link in links if link[0] in shown and link[1] in shown][-_LINKS:]
    return Graph(f"Memory: {len(nodes):,} of {count(len(living), 'record')}", nodes, edges)


def mermaid(graph: Graph) -> str:
    key = {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}
    lines = ["flowchart TD", f"  %% {graph.caption}", "  classDef strong stroke:#1a7f4b,stroke-width:3px"]
    for node in graph.nodes:
        style = ":::strong" if node.strong else ""
        lines.append(f'  {key[node.id]}["{_entities(node.title)}<br>{_entities(node.detail)}"]{style}')
    for source, target, label in graph.edges:
        lines.append(f"  {key[source]} -->" + (f'|"{_entities(label)}"|' if label else "") + f" {key[target]}")
    return "\n".join(lines) + "\n"


def d2(graph: Graph) -> str:
    key = {node.id: f"n{index}" for index, node in enumerate(graph.nodes)}
    lines = [f"# {graph.caption}"]
    for node in graph.nodes:
        style = ' {style.stroke: "#1a7f4b"; style.stroke-width: 4}' if node.strong else ""
        lines.append(f'{key[node.id]}: "{_escaped(node.title)}\\n{_escaped(node.detail)}"{style}')
    for source, target, label in graph.edges:
        lines.append(f"{key[source]} -> {key[target]}" + (f': "{_escaped(label)}"' if label else ""))
    return "\n".join(lines) + "\n"


def text(graph: Graph) -> str:
    notes: dict[str, list[str]] = defaultdict(list)
    for source, target, label in graph.edges:
        notes[source] += [f"-> {plain(label)} -> {target}"] if label else []
    lines = [graph.caption]
    for node in graph.nodes:
        indent = "|  " * node.depth
        lines.append(f"{indent}{'*' if node.strong else 'o'} {plain(node.title)}: {node.detail}")
        lines += (f"{indent}|  {note}" for note in notes[node.id])
    return "\n".join(lines) + "\n"


def _entities(label: str) -> str:
    """Mermaid gives a meaning to most punctuation, even inside quotes."""
    # It finds icons, formulas and escapes even among entities, so an invisible joiner breaks those up.
    label = re.sub(r"(?<=:)(?=fa-)|(?<=\$)(?=\$)|(?<=\\)", "\u2060", plain(label))
    return re.sub(r"[^\w ,./]|_", lambda found: f"#{ord(found[0])};", label)


def _escaped(label: str) -> str:
    return re.sub(r'[\\"$]', r"\\\g<0>", plain(label))
