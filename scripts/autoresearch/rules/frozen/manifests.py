"""Package manifests, judged key by key: the judge's settings are frozen, dependencies are held."""

from __future__ import annotations

import configparser
import json
import re
from collections.abc import Callable, Iterator

from autoresearch.rules.frozen import tokens

FROZEN, HELD, FREE = "frozen", "held", "free"
_JUDGING = r"(pre|post)?(test|lint|check|bench|cov|type|tsc|unit|spec)"

# The first pattern that matches the start of a key gives its role. Any other key is free.
_ROLES = {
    "pyproject.toml": (
        (
            r"project\.entry-points(\.pytest11|$)|tool\.(poetry\.plugins|hatch\.envs|pdm\.scripts)|(project|tool)$",
            FROZEN,
        ),
        (r"project\.(dependencies|optional-dependencies|requires-python|dynamic)|dependency-groups|build-system", HELD),
        (r"tool\.(uv|pdm|pixi|rye|poetry\.(.*dependencies|group|source|extras)|setuptools\.dynamic)\b", HELD),
        (r"tool\.(setuptools|setuptools_scm|hatch|flit|poetry|maturin|scikit-build)\b", FREE),
        (r"tool\.", FROZEN),
    ),
    "setup.cfg": (
        (r"options\.entry_points\.pytest11", FROZEN),
        (r"options\.(\w+_requires?|dependency_links)", HELD),
        (r"(metadata|options|bdist\w*|sdist|build\w*|egg_info)\.", FREE),
        (r"", FROZEN),
    ),
    "setup.py": ((r"test_suite|pytest11", FROZEN), (r"", HELD)),
    "package.json": (
        (
            rf"scripts\.{_JUDGING}|(jest|mocha|ava|vitest|nyc|c8|tap|xo|standard|babel|prettier|eslint\w+|config)\b",
            FROZEN,
        ),
        (r"\w*dependencies|overrides|resolutions|pnpm|workspaces|packagemanager|engines|scripts\.", HELD),
    ),
    "cargo.toml": (
        (r"(workspace\.)?lints|(test|bench)\b|profile\.(dev|test)\.(debug-assertions|overflow-checks|panic)", FROZEN),
        (r"(lib|bin|example)\.(test|doctest|harness|bench)$|package\.auto(tests|benches)|(lib|package)$", FROZEN),
        (r"(.*\.)?(\w+-)?dependencies\b|patch|replace|workspace\.(members|default-members|exclude)", HELD),
    ),
}
_TOML = re.compile(
    r'''"""(?:\\[\s\S]|[^\\])*?(?:"{3,5}|\Z)|\'\'\'[\s\S]*?(?:'{3,5}|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#.*|[\w-]+|\n|\S'''
)


def changed(kind: str, old: str, new: str, executed: bool) -> Iterator[tuple[str, str]]:
    """The role and name of each key that differs. Raises ValueError if the new text cannot be read."""
    try:
        before = _READERS[kind](old)
    except ValueError:  # mending a broken manifest is a change to all of it
        yield HELD, "a file that could not be read before"
        return
    after = _READERS[kind](new)
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            role = next((role for shape, role in _ROLES[kind] if re.match(shape, key.lower())), FREE)
            yield _script_role(key, role, before, executed) if key.startswith("scripts.") else role, key


def _script_role(key: str, role: str, before: dict[str, str], executed: bool) -> str:
    name = key.partition(".")[2]
    if key not in before:  # nothing runs a new script, unless it is a hook
        return role if re.match(r"pre|post|install$", name) else FREE
    judging = " ".join(text for other, text in before.items() if re.match(rf"scripts\.{_JUDGING}", other))
    return FROZEN if name != "build" and (executed or name in re.findall(r"[\w:-]+", judging)) else role


def _toml(text: str) -> dict[str, str]:
    words = [word for word in _TOML.findall(text) if not word.startswith("#")]
    breaks = [-1, *(start for start, _ in tokens.outer(words) if words[start] == "\n"), len(words)]
    found: dict[str, str] = {}
    table = ""
    for left, right in zip(breaks, breaks[1:]):
        line = [word.strip("\"'") for word in words[left + 1 : right] if word not in ("\n", ",")]
        if line[:1] == ["["]:
            table = "".join(line).strip("[]") + "."
            found.setdefault(table, "")  # an empty [tool.ruff] still decides which config is read
        elif "=" in line:
            key = table + "".join(line[: line.index("=")])
            found[key] = found.get(key, "") + repr(line[line.index("=") :])
        elif line:
            raise ValueError(f"no key before {' '.join(line)[:40]}")
    return found


def _ini(text: str) -> dict[str, str]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error as error:
        raise ValueError(str(error).splitlines()[0]) from None
    return {
        f"{name}.{key}": " ".join(value.split()) for name, section in parser.items() for key, value in section.items()
    }


def _json(text: str) -> dict[str, str]:
    data = json.loads(text or "{}")
    if not isinstance(data, dict):
        raise ValueError("it is not a JSON object")
    scripts = data.pop("scripts") if isinstance(data.get("scripts"), dict) else {}
    data.update({f"scripts.{name}": command for name, command in scripts.items()})
    return {key: json.dumps(value, sort_keys=True) for key, value in data.items()}


def _setup_py(text: str) -> dict[str, str]:
    """The values of the names that matter, wherever they are assigned or passed."""
    words = [word for word in _TOML.findall(text) if not word.startswith("#") and word != "\n"]
    pairs, found = tokens.closers(words), dict[str, str]()
    for index, word in enumerate(word.strip("\"'") for word in words):
        if re.fullmatch(r"(?i)\w*(require(s|ments|d)?|deps|dependencies)|test_suite|pytest11", word):
            found[word] = found.get(word, "") + repr(words[index + 2 : pairs.get(index + 2, index + 2) + 1])
    return found


_READERS: dict[str, Callable[[str], dict[str, str]]] = {
    "pyproject.toml": _toml, "cargo.toml": _toml, "setup.cfg": _ini, "package.json": _json, "setup.py": _setup_py,
}  # fmt: skip
