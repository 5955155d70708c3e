from __future__ import annotations

import argparse
import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from autoresearch.agent import client
from autoresearch.commands import init
from autoresearch.errors import LabError
from autoresearch.lab import folder
from autoresearch.loop.run import runner
from autoresearch.loop.shared import limits
from autoresearch.scaffold import create
from autoresearch.system import git
from autoresearch.system.files import resource


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--live", action="store_true", help="use claude, on your account, in place of the replay")


def main(args: argparse.Namespace) -> int:
    if args.live and (problem := client.missing("")):
        raise LabError(problem)
    example, scratch = resource("examples") / "demo", Path(tempfile.mkdtemp(prefix="autoresearch-demo-"))
    repo, ignored = scratch / "repo", shutil.ignore_patterns("__pycache__")
    shutil.copytree(example / "project", repo, ignore=ignored)
    shutil.copy(example / "replay.py", scratch)
    git.create(repo)
    chosen = json.loads(
        (example / "config.json").read_text().replace("PYTHON", json.dumps(shlex.quote(sys.executable))[1:-1])
    )
    if args.live:
        print("LIVE DEMO: claude makes the edits, on your account.\n")
    else:
        print("REPLAYED DEMO: the agent's edits are a recording and no model is called. Every score is measured now.\n")
        chosen["agent_cmd"] = shlex.join([sys.executable, str(scratch / "replay.py")])
    found = folder.find(repo)
    create.create(found, create.plan(found, chosen, reuse=False)[0], lambda text: None, init.begin)
    print()
    code = runner.run(found, limits.Request(iterations=4))
    print(f"\nThe demo's repo is {repo}. Try: autoresearch dashboard --repo-root {shlex.quote(str(repo))}")
    return code
