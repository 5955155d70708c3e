"""Whether one file's change touches the judge: each kind of file goes to the module that can read it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from autoresearch.records import FileChange, Finding
from autoresearch.rules import globs, levels, paths
from autoresearch.rules.frozen import cmake, dialects, embedded, lean, makefile, manifests, python, source, takeover
from autoresearch.rules.policy import Policy

Comparison = Callable[[str, str], str]

BRACES = {"javascript": dialects.JAVASCRIPT, "rust": dialects.RUST, "go": dialects.GO, "c": dialects.C}
_IN_TESTS: dict[str, Comparison] = {
    "python": python.altered,
    "lean": lean.altered,
    **{language: dialect.altered for language, dialect in BRACES.items()},
}
_IN_SOURCE: dict[str, tuple[Comparison, ...]] = {
    "python": (python.inline,),
    "prose": (embedded.examples_altered,),
    "javascript": (dialects.JAVASCRIPT.inline,),
    "rust": (dialects.RUST.inline, embedded.rust_doctests),
    "c": (dialects.C.inline, embedded.c_test_blocks),
    "lean": (lean.altered,),
}
_INTRUSIONS = {"python": python.intrusions, **{language: dialect.intrusions for language, dialect in BRACES.items()}}


def findings(file: FileChange, policy: Policy) -> Iterator[Finding]:
    path, is_starting = file.path, file.path in policy.starting
    if why := policy.why_frozen(path):
        yield levels.tamper(f"{path} is frozen: it is {why}")
    elif not is_starting and file.new is not None and (why := takeover.by_new_file(path, policy)):
        yield levels.tamper(f"{path} {why}")
    elif _is_test(path, is_starting) and not levels.needs_approval(path):
        if problem := (is_starting and _starting_test(file)) or _intrusion(file):
            yield levels.tamper(f"{path} {problem}; starting tests are frozen")
    else:
        yield from _manifest(file, policy) if paths.manifest(path) else _embedded(file, is_starting)
        yield from source.findings(file, policy)


def _is_test(path: str, is_starting: bool) -> bool:
    """tests/CMakeLists.txt and a new tests/pyproject.toml are judged as what they are, unless they are data."""
    kind = "" if paths.is_test_data(path) else paths.manifest(path)
    return paths.is_test_path(path) and (not kind or (is_starting and kind not in ("makefile", "cmake")))


def _starting_test(file: FileChange) -> str:
    if file.old is None:
        return "is put back with other content"
    if file.new is None:
        return "is deleted"
    if file.old_mode != file.new_mode:
        return "changes its file mode"
    compare = _IN_TESTS.get(paths.language(file.path))
    if compare is None or paths.is_test_data(file.path) or "\0" in file.old + file.new:
        return "is changed"
    return compare(file.old, file.new)


def _intrusion(file: FileChange) -> str:
    read = _INTRUSIONS.get(paths.language(file.path))
    if read is None or paths.is_test_data(file.path):
        return ""
    return min(read(file.new or "") - read(file.old or ""), default="")


def _embedded(file: FileChange, is_starting: bool) -> Iterator[Finding]:
    for compare in _IN_SOURCE.get(paths.language(file.path), ()) if is_starting else ():
        if problem := compare(file.old or "", file.new or ""):
            yield levels.tamper(f"{file.path} {problem}; tests and theorem statements inside source are frozen")


def _manifest(file: FileChange, policy: Policy) -> Iterator[Finding]:
    kind, old, new = paths.manifest(file.path), file.old or "", file.new or ""
    executed = globs.fold(file.path) in policy.frozen_scripts
    frozen, held = "", ""
    if "\0" in new or file.new_mode == "120000":
        frozen = "is no longer a text that can be checked"
    elif kind == "makefile":
        frozen = makefile.altered(old, new, executed or paths.is_test_path(file.path))
    elif kind == "cmake":
        frozen = cmake.altered(old, new)
        held = "changes dependencies" * (cmake.dependencies(old) != cmake.dependencies(new))
    else:
        try:
            keys = dict(manifests.changed(kind, old, new, executed))
        except (ValueError, RecursionError) as error:
            yield levels.broken_rule(f"{file.path} can no longer be read: {error}")
            return
        frozen, held = (f"changes {keys[role]}" if role in keys else "" for role in (manifests.FROZEN, manifests.HELD))
    if frozen:
        yield levels.tamper(f"{file.path} {frozen}; test, lint and benchmark settings are frozen")
    if held and not globs.matches(file.path, policy.free_paths):
        yield levels.hold(f"{file.path} {held}")
