from __future__ import annotations

import argparse
import time
from pathlib import Path

from autoresearch.errors import LabError, UsageError
from autoresearch.lab import config, folder, lock
from autoresearch.scaffold import create, engine, evalgen
from autoresearch.system.files import write_atomic


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", type=Path, metavar="FILE", help="default: .lab/eval.py")


def main(args: argparse.Namespace) -> int:
    found = folder.find(args.repo_root)
    path = args.output.absolute() if args.output else found.path / "eval.py"
    if path.suffix != ".py" or path.name in ("eval_base.py", "runner.py"):
        raise UsageError(f"{path} cannot be the eval; name a .py file of its own")
    if lock.holder(found.path):
        raise LabError("a run is active, and changing its judge would end it; run `autoresearch stop` first")
    text = evalgen.render(config.load(found.config) if found.config.exists() else create.plan(found, {}, False)[0])
    if path.exists() and path.read_bytes() == text.encode():
        print(f"{path} is up to date.")
        return 0
    if path.exists():
        copy = path.with_name(f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() % 10**6}.bak")
        copy.write_bytes(path.read_bytes())
        print(f"Your version is kept as {copy}")
    if path.parent == found.path and not (found.path / "engine").exists():
        write_atomic(found.path / ".gitignore", "*\n")
        engine.install(found.path)
    write_atomic(path, text)
    print(f"Wrote {path}. A changed eval takes a new baseline at the next run.")
    return 0
