"""A Makefile: the rules that test, lint or measure are frozen, the rest of the build is not."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from autoresearch.rules.frozen.align import is_subsequence

_ASSIGNMENT = re.compile(r"(?:(?:export|override)\s+)*([\w.]+)\s*(\+|\?|:{1,3}|!)?=(.*)")
_RULE = re.compile(r"([^\s:=][^:=]*)::?(?!=)([^;]*);?(.*)")
_REFERENCE = re.compile(r"\$[({]([\w.]+)")
_JUDGING = re.compile(
    r"(?<![a-z])((unit|run)?tests?|check|lint|tidy|bench(marks?)?|cov(erage)?|typecheck)(?![a-z])", re.I
)
_COMPILES = re.compile(r"@?(\$[({](CC|CXX|LD|LINK\.\w+)[)}]|cc|gcc|clang|[cg]\+\+|clang\+\+) ")
_FLAGS = re.compile(r"\w*(FLAGS|LIBS|OPTS?)|CC|CXX")
_FILES = re.compile(r"(?i)\w*(src|source|obj|header|hdr|dep)\w*")
_SHELL = re.compile(r"[|;&<>#`]|\b(echo|printf|exit|true)\b")
_HIDES_FAILURE = re.compile(
    r"^[ \t]*(\.IGNORE|\.ONESHELL|\.SHELLFLAGS|SHELL\b|MAKEFLAGS\b.*(\s-\w*[intq]\b|--ignore))", re.M
)


@dataclass
class Makefile:
    variables: dict[str, list[str]] = field(default_factory=dict)
    needs: dict[str, list[str]] = field(default_factory=dict)
    recipes: dict[str, list[str]] = field(default_factory=dict)  # as in make, a later recipe replaces an earlier one

    def expand(self, text: str) -> str:
        values = {name: " ".join(words).rpartition("\n")[2].strip() for name, words in self.variables.items()}
        for _ in range(3):
            text = re.sub(r"\$[({](\w+)[)}]", lambda use: values.get(use[1], use[1]), text)[:10_000]
        return text


def parse(text: str) -> Makefile:
    found = Makefile()
    targets: list[str] = []
    recipe: list[str] = []
    for raw in re.sub(r"\\\r?\n", " ", text).splitlines():
        line = raw.partition("#")[0].strip()
        if raw.startswith("\t") and targets:
            recipe += [" ".join(raw.split())] if line else []
        elif assignment := _ASSIGNMENT.match(line):
            # Every value is kept, since a conditional may choose any of them. A line end marks a fresh start.
            restart = [] if assignment[2] == "+" else ["\n"]
            found.variables.setdefault(assignment[1], []).extend([*restart, *assignment[3].split()])
            targets = []
        elif rule := _RULE.match(line):
            targets, recipe = rule[1].split(), [rule[3].strip()] if rule[3].strip() else []
            for target in targets:
                found.needs.setdefault(target, []).extend(rule[2].split())
        if recipe:
            found.recipes.update(dict.fromkeys(targets, recipe))
    return found


def altered(old: str, new: str, executed: bool) -> str:
    """How the change weakens the judge, or "". When the judge calls make itself, any target may be its own."""
    before, after = parse(old), parse(new)
    if old and len(_HIDES_FAILURE.findall(new)) > len(_HIDES_FAILURE.findall(old)):
        return "changes how make runs its recipes"
    for target, needs in before.needs.items():
        recipe, now = before.recipes.get(target, []), after.recipes.get(target, [])
        builds = any(_COMPILES.match(line) for line in recipe)
        if target.startswith(".") or not (_JUDGING.search(target) or (executed and recipe and not builds)):
            continue
        if target not in after.needs or set(filter(_JUDGING.search, needs)).difference(after.needs[target]):
            return f"drops `{target}` or a test that it needs"
        if not all(_JUDGING.search(need) or re.search(r"[.$]", need) for need in set(after.needs[target]) - set(needs)):
            return f"adds a step before `{target}`"
        if not _same_recipe(recipe, now):
            return f"changes the recipe of `{target}`"
        for name in _REFERENCE.findall(" ".join([*needs, *recipe])):
            if not _same_variable(name, before.variables.get(name, []), after.variables.get(name, [])):
                return f"changes {name}, which `{target}` uses"
    return ""


def _same_recipe(old: list[str], new: list[str]) -> bool:
    """A compiler may get more files and flags, and more test programs may follow."""
    if len(new) < len(old) or any(_SHELL.search(line) for line in new[len(old) :]):
        return False
    return all(was == now or (_COMPILES.match(was) and _extends(was, now)) for was, now in zip(old, new))


def _extends(old: str, new: str) -> bool:
    kept = [word for word in old.split() if not re.match(r"-[Ofgm]", word)]
    return (
        bool(_COMPILES.match(new)) and is_subsequence(kept, new.split()) and _SHELL.findall(old) == _SHELL.findall(new)
    )


def _same_variable(name: str, old: list[str], new: list[str]) -> bool:
    if old == new:
        return True
    if _SHELL.findall(" ".join(old)) != _SHELL.findall(" ".join(new)):
        return False
    if _JUDGING.search(name):
        added = [word for word in new if word not in old]
        return is_subsequence(old, new) and len(new) == len(old) + len(added) and all(map(_JUDGING.search, added))
    return bool(_FLAGS.fullmatch(name) or _FILES.fullmatch(name))
