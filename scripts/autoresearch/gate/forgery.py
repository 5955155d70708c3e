"""Find out who prints the metric: the frozen script, or the code that it measures.

The script is altered so that it no longer gives the metric. If the metric still appears, something else printed it.
That holds however the line was put together, and however the real one was kept from appearing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autoresearch.errors import Unreadable
from autoresearch.gate import editable
from autoresearch.gate.bench import Bench
from autoresearch.gate.metrics import metric
from autoresearch.system import process
from autoresearch.system.files import remove

Answer = Literal["printed", "silent", "failed"]

# A call that prints -> the same call, made to print nothing.
_SILENT_CALLS = {
    "print(": "(lambda *_, **__: None)(",
    "console.log(": "(() => {})(",
    "echo ": "true ",
}
_LAB_FILE = re.compile(r"AUTORESEARCH_LAB\W{0,2}/([\w.-]+)")  # "$AUTORESEARCH_LAB/bench.py"


@dataclass(frozen=True)
class _Silenced:
    """The metric command and its scripts, altered. Only the scripts that changed are here, by path."""

    command: str
    in_repo: dict[str, str]
    in_lab: dict[str, str]


def is_forged(bench: Bench, candidate: str, incumbent: str) -> bool:
    """Whether the candidate gives the metric without the script's help, where the incumbent does not."""
    silenced = _silence(bench)
    if silenced is None or _ask(bench, candidate, silenced) != "printed":
        return False
    return _ask(bench, incumbent, silenced) == "silent"


def _silence(bench: Bench) -> _Silenced | None:
    """None if no frozen script seems to print the metric."""
    form = metric.form_of(bench.start.score.shape)
    if form is None or bench.start.self_scored:
        return None
    command = bench.config.metric_cmd
    scripts = metric_scripts(bench)
    lab_scripts = _lab_scripts(bench)
    for alter in (lambda text: _renamed(text, form.label()), _without_last_print):
        silenced = _Silenced(
            command=alter(command),
            in_repo={path: alter(text) for path, text in scripts.items() if alter(text) != text},
            in_lab={path: alter(text) for path, text in lab_scripts.items() if alter(text) != text},
        )
        if silenced.in_repo or silenced.in_lab or silenced.command != command:
            return silenced
    return None


def _renamed(text: str, name: str) -> str:
    """The metric gets another name where a string has it: `"METRIC seconds="`, `"seconds: "`, `{"seconds": 1}`."""
    if not name:
        return text
    in_a_string = rf"""
        ( ["'`] (?: [^"'`\n]* (?:[ ]|\\n) )? )      # the string's start, up to the name
        ( {re.escape(name)} ["']? [ ]? [:=] )
    """
    return re.sub(in_a_string, r"\1other_\2", text, flags=re.VERBOSE | re.IGNORECASE)


def _without_last_print(text: str) -> str:
    calls = [match for call in _SILENT_CALLS for match in re.finditer(rf"(?<![\w.]){re.escape(call)}", text)]
    if not calls:
        return text
    last = max(calls, key=lambda match: match.start())
    return text[: last.start()] + _SILENT_CALLS[last[0]] + text[last.end() :]


def metric_scripts(bench: Bench) -> dict[str, str]:
    """The text of each committed file that the metric command runs, by path."""
    clone = bench.evaluator.clone
    commit = bench.start.commit
    command = bench.config.from_root(bench.config.metric_cmd)
    paths = editable.executed_by(clone, commit, clone.paths(commit), command)
    return {path: clone.git("cat-file", "blob", f"{commit}:{path}") for path in paths}


def _lab_scripts(bench: Bench) -> dict[str, str]:
    scripts = {}
    for name in _LAB_FILE.findall(bench.config.metric_cmd):
        pinned = bench.evaluator.pins.home / name
        if pinned.is_file():
            with suppress(UnicodeDecodeError):  # a compiled program
                scripts[name] = pinned.read_text(encoding="utf-8")
    return scripts


def _ask(bench: Bench, commit: str, silenced: _Silenced) -> Answer:
    """Run the altered command on a commit, in the tree that the candidate is not in."""
    evaluator = bench.evaluator
    tree = bench.incumbent
    try:
        bench.gate(evaluator.clone.edited(commit, silenced.in_repo), tree)  # which builds what the command runs
    except Unreadable:
        return "failed"
    with _altered_lab(evaluator.folder.path, tree.own / "altered-lab", silenced.in_lab) as lab:
        job = evaluator.job(tree, process.shell(silenced.command), 0, {"AUTORESEARCH_LAB": str(lab)})
        (finished,) = evaluator.run([job])
    if not finished.ok:
        return "failed"
    try:
        bench.reading(finished, tree, bench.start.score.shape)
    except Unreadable:
        return "silent"
    return "printed"


@contextmanager
def _altered_lab(lab: Path, copy: Path, scripts: Mapping[str, str]) -> Iterator[Path]:
    """A folder that is like the lab, but for these scripts and the holdout."""
    if not scripts:
        yield lab
        return
    remove(copy)
    copy.mkdir()
    try:
        for entry in lab.iterdir():
            if entry.name in scripts:
                (copy / entry.name).write_text(scripts[entry.name], encoding="utf-8")
                (copy / entry.name).chmod(entry.stat().st_mode)
            elif entry.name != "holdout":
                (copy / entry.name).symlink_to(entry)
        yield copy
    finally:
        remove(copy)
