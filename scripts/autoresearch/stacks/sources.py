"""What several stacks read from a project: doc comments, built programs, and paths that leave the tree."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from autoresearch.rules.paths import is_test_path
from autoresearch.stacks.base import Tree, read

BINARY_HEADERS = (b"\x7fELF", b"!<arch>", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
COMMENT_MARKS = re.compile(r"^(?:/\*+!?|/--|//[/!]?|\*+(?!/))|(?:\*+/|-/)$")
ATTRIBUTE = ("#[", "@", "template")


def doc_comments(text: str, declaration: re.Pattern[str], starts: tuple[str, ...]) -> dict[str, str]:
    """Each name that `declaration` finds at a line's start -> the comment, begun by one of `starts`, right above it."""
    names: dict[str, str] = {}
    comment: list[str] = []
    closer = ""
    for line in text.splitlines():
        bare = line.strip()
        if closer or bare.startswith(starts):
            closer = closer or {"/*": "*/", "/-": "-/"}.get(bare[:2], "")
            closer = "" if closer in bare else closer
            comment.append(COMMENT_MARKS.sub("", bare).strip())
        elif match := declaration.match(line[:500]):
            name = ".".join(filter(None, match.groups()))
            names[name] = names.get(name) or " ".join(filter(None, comment))
            comment = []
        elif not bare.startswith(ATTRIBUTE):
            comment = []
    return names


def is_own_code(tree: Tree, paths: frozenset[str], file: str) -> bool:
    """Whether `file`, absolute or relative to the root, is committed and is no test."""
    path = os.path.relpath(os.path.realpath(tree.root / file), tree.root.resolve())
    return path in paths and not is_test_path(path)


def built_files(tree: Tree) -> list[Path]:
    """The programs and libraries in the tree that are neither committed nor tests."""
    committed, found = set(tree.paths), []
    for parent, folders, names in os.walk(tree.root):
        folders[:] = sorted(name for name in folders if name not in (".git", "CMakeFiles", "_deps", "node_modules"))
        for file in (Path(parent, name) for name in sorted(names) if not name.endswith(".o")):
            path = file.relative_to(tree.root).as_posix()
            if path not in committed and not names_a_test(path) and _is_binary(file):
                found.append(file)
    return found


def names_a_test(path: str) -> bool:
    return bool(re.search(r"(?i)(?:^|[/_.-])(?:unit|run)?(?:test|bench|example|fuzz)", path))


def _is_binary(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(8).startswith(BINARY_HEADERS)


def redirected(names: Sequence[str], tree: Path, checkout: Path, env: Mapping[str, str]) -> dict[str, str]:
    """The search paths among `names`, with each entry inside the checkout moved to the same place in the tree."""

    def moved(entry: str) -> str:
        return str(tree / Path(entry).relative_to(checkout)) if Path(entry).is_relative_to(checkout) else entry

    return {name: os.pathsep.join(map(moved, env[name].split(os.pathsep))) for name in names if env.get(name)}


def linked_to_checkout(tree: Path, checkout: Path, manifests: Sequence[str]) -> str:
    """Why a manifest would build the checkout's code: it names it by an absolute path."""
    absolute = re.compile(rf"(?m)^(?!\s*(?:#|//)).*(?<![\w./-]){re.escape(str(checkout))}(?![\w.-])")
    for path in near_root(tree, manifests):
        if absolute.search(read(tree, path)):
            return (
                f"{path} names {checkout}, so your checkout's code would be built; make that path relative and commit"
            )
    return ""


def near_root(tree: Path, names: Sequence[str]) -> Iterator[str]:
    """Where the members of a workspace keep a file."""
    for pattern in (f"{depth}{name}" for name in names for depth in ("", "*/", "*/*/")):
        for file in sorted(tree.glob(pattern)):
            path = file.relative_to(tree)
            if not {"node_modules", "target", "build"}.intersection(path.parts[:-1]):
                yield path.as_posix()
