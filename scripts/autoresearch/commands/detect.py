"""Print the detected stack as JSON."""

from __future__ import annotations

import argparse
import json

from autoresearch import stacks
from autoresearch.lab import folder, sparse


def configure(parser: argparse.ArgumentParser) -> None:
    """`detect` has no flags of its own."""


def main(args: argparse.Namespace) -> int:
    repo = folder.find(args.repo_root)
    head = repo.git.resolve("HEAD")
    if head:
        paths = sparse.paths(repo, head)
    else:  # nothing is committed yet
        paths = repo.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    plan = stacks.detect(repo.root, paths, "tests")
    facts = {"goals": stacks.suggest_goals(plan.language, repo.root, paths), "has_lab": repo.config.exists()}
    print(json.dumps({**vars(plan), **facts}, indent=2))
    return 0
