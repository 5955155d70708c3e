"""`upgrade`: swap a lab's engine, or open a lab that the original tool wrote."""

from __future__ import annotations

import shutil
from collections.abc import Callable

from autoresearch import __version__
from autoresearch.errors import UsageError
from autoresearch.lab import foreign, lock
from autoresearch.lab.clone import Clone
from autoresearch.lab.folder import Folder
from autoresearch.lab.store import Lab
from autoresearch.records import Baseline
from autoresearch.scaffold import create, engine
from autoresearch.views.files import Publisher

# Written by the original, and replaced here. They stay in the backup.
_REPLACED = ("runner.py", "eval_base.py", "eval.py", "results.tsv", "log.md", "eval-report.md", "branches.md",
             "dead-ends.md", "parking-lot.md", ".runner.lock", "__pycache__")  # fmt: skip


def swap_engine(folder: Folder, say: create.Say) -> None:
    if engine.is_own(folder.path):
        raise UsageError("this is the lab's own engine; run `upgrade` from the skill or the installed command")
    with lock.hold(folder.path):
        lab = Lab(folder)  # proves that this version reads the journal, before anything is replaced
        engine.install(folder.path)
        Publisher(lab).rebuild()
    say(f"The lab now has engine {__version__}. If that changed the judge, the next run takes a new baseline.")


def from_original(folder: Folder, say: create.Say, record: Callable[[Clone, Baseline], None]) -> None:
    """Its settings and files carry over and its rows become history. Its scores came from another gate."""
    results = folder.path / "results.tsv"
    had_results = results.exists()
    if had_results:
        foreign.read_log(results)  # refuse a damaged log before anything moves
    settings, _ = create.plan(folder, {}, reuse=True)
    with create.archived(folder, say) as backup:
        shutil.copytree(backup, folder.path, symlinks=True, dirs_exist_ok=True, ignore=lambda parent, names: [
            name for name in names if parent == str(backup) and name in (*_REPLACED, "holdout")
        ])  # fmt: skip
        create.create(folder, settings, say, record)
        lab = Lab(folder)
        count = foreign.add_history(lab, backup / "results.tsv") if had_results else 0
        Publisher(lab).rebuild()
    say(f"Its {count} rows are now history, not verified results.")
    if (backup / "eval.py").exists():
        say(f"The gate was generated anew; copy any gate of your own from {backup.name}/eval.py to the end of it.")
