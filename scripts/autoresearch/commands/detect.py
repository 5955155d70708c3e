from __future__ import annotations

import argparse
import json

from autoresearch import stacks
from autoresearch.lab import folder


def configure(parser: argparse.ArgumentParser) -> None:
    """`detect` has no flags of its own."""


def main(args: argparse.Namespace) -> int:
    found = folder.find(args.repo_root)
    head = found.git.resolve("HEAD")
    paths = found.git.paths(head) if head else found.git.fields("ls-files", "-z", "-co", "--exclude-standard")
    plan = stacks.detect(found.root, paths, "tests")
    facts = {"goals": stacks.suggest_goals(plan.language, found.root, paths), "has_lab": found.config.exists()}
    print(json.dumps({**vars(plan), **facts}, indent=2))
    return 0
