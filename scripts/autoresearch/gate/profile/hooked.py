"""Profiles of Python and Node. A hook in the environment reaches every process, behind any script or task runner."""

from __future__ import annotations

import json
import os
import shlex
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from autoresearch.gate.profile.table import Cost, Profile, Run
from autoresearch.records import Json
from autoresearch.system import process
from autoresearch.system.process import ProcessResult

_WAITS_FOR_A_PROGRAM = ("posix.waitpid", "posix.system", "select.poll", "'_io.BufferedReader'", "spawn")
_DEPENDENCY_FOLDERS = {"site-packages", "dist-packages", "node_modules"}


class _Function(NamedTuple):
    name: str
    path: str
    line: int


_NOT_THE_PROGRAM = (_Function("(idle)", "", 0), _Function("dispatch", "", 0))  # the second starts the profiler


def run_hooked(run: Run, command: str, inherited: Mapping[str, str], folder: Path) -> ProcessResult:
    """Run the command so that each Python and Node process leaves its profile in `folder`."""
    shutil.copyfile(Path(__file__).with_name("python_hook.py"), folder / "sitecustomize.py")
    node_hook = shutil.copy(Path(__file__).with_name("node_hook.cjs"), folder)
    python_path = [str(folder), *filter(None, [inherited.get("PYTHONPATH")])]
    quoted_hook = json.dumps(str(node_hook), ensure_ascii=False)
    env = {
        "PYTHONPATH": os.pathsep.join(python_path),
        "NODE_OPTIONS": f"--require {quoted_hook} {inherited.get('NODE_OPTIONS', '')}",
    }
    # A command that sets PYTHONPATH itself would drop the hook.
    command = command.replace("PYTHONPATH=", f"PYTHONPATH={shlex.quote(str(folder))}{os.pathsep}")
    return run(process.shell(command), env)


def read(folder: Path, tree: Path) -> Profile | None:
    """Of the two languages, the one that ran the project's code for longer.

    None if neither did, or if a script only waited for another program, whose profile is the one that matters.
    """
    root = tree.resolve()
    profiles = [_python(folder, root), _node(folder, root)]
    best = max(profiles, key=_time_in_project)
    waiting = sum(cost.own for cost in best.costs if any(name in cost.function for name in _WAITS_FOR_A_PROGRAM))
    if not _time_in_project(best) or waiting > 0.8 * best.total:
        return None
    return best


def _time_in_project(profile: Profile) -> float:
    return max((cost.with_callees or 0.0 for cost in profile.costs if cost.in_project), default=0.0)


def _saved(folder: Path, suffix: str) -> Iterator[Any]:
    for path in sorted(folder.glob(f"*{suffix}")):
        try:
            yield json.loads(path.read_bytes())
        except (OSError, ValueError):  # its process was ended while it wrote
            continue


def _python(folder: Path, root: Path) -> Profile:
    calls: Counter[_Function] = Counter()
    own: dict[_Function, float] = defaultdict(float)
    with_callees: dict[_Function, float] = defaultdict(float)
    for rows in _saved(folder, ".python.json"):
        for path, line, name, count, own_seconds, all_seconds in rows:
            function = _Function(name, path, line)
            calls[function] += count
            own[function] += own_seconds
            with_callees[function] += all_seconds
    costs = [_cost(function, root, own[function], with_callees[function], calls[function]) for function in own]
    return Profile("cProfile, which overstates small functions that are called often", costs)


def _node(folder: Path, root: Path) -> Profile:
    own: Counter[_Function] = Counter()
    with_callees: Counter[_Function] = Counter()
    for recording in _saved(folder, ".node.json"):
        for stack, microseconds in _stacks(recording):
            own[stack[0]] += microseconds
            with_callees.update(dict.fromkeys(stack, microseconds))  # a recursive function counts once
    costs = [_cost(function, root, own[function] / 1e6, with_callees[function] / 1e6) for function in with_callees]
    return Profile("V8's sampling profiler", costs)


def _stacks(recording: Json) -> Iterator[tuple[list[_Function], int]]:
    """Each sampled call stack of a V8 profile, innermost function first, and the time spent in it."""
    functions = {node["id"]: _v8_function(node["callFrame"]) for node in recording["nodes"]}
    parents = {child: node["id"] for node in recording["nodes"] for child in node.get("children", ())}
    microseconds: Counter[int] = Counter()
    for node_id, interval in zip(recording["samples"], recording["timeDeltas"]):
        microseconds[node_id] += max(0, interval)
    for node_id, spent in microseconds.items():
        stack = [functions[node_id]]
        while node_id in parents:
            node_id = parents[node_id]
            stack.append(functions[node_id])
        if stack[0] not in _NOT_THE_PROGRAM:
            yield stack, spent


def _v8_function(frame: Json) -> _Function:
    url = frame["url"]
    path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
    return _Function(frame["functionName"] or "(anonymous)", path, frame["lineNumber"] + 1)


def _cost(function: _Function, root: Path, own: float, with_callees: float, calls: int | None = None) -> Cost:
    path = Path(function.path)
    in_project = path.is_relative_to(root) and not _DEPENDENCY_FOLDERS.intersection(path.relative_to(root).parts)
    label = function.name
    if in_project:
        label += f" ({path.relative_to(root)}:{function.line})"
    elif function.line > 0:
        label += f" (library: {'/'.join(path.parts[-2:])})"
    return Cost(label, in_project, own, with_callees, calls)
