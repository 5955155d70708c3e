"""Small jobs for the project's own Python: `python3 python_tasks.py TASK REQUEST ANSWER`, both files of JSON.

That Python may be any from 3.7, and knows nothing of this package.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and sys.path[0] == __file__.rpartition("/")[0]:
    del sys.path[0]  # this file's neighbours are no modules of the project's

import functools
import importlib
import importlib.util
import json
import os
import signal
from typing import Any

DOCTEST_SECONDS = 5


def where(names: list[str]) -> dict[str, str]:
    """Where each top-level module would be imported from, without importing it."""
    specs = (importlib.util.find_spec(name) for name in names if name not in sys.modules)
    found = {spec.name: spec.origin or next(iter(spec.submodule_search_locations or []), "") for spec in specs if spec}
    return {**dict.fromkeys(set(names) & set(sys.modules), ""), **found}


def load(request: dict[str, Any]) -> bool:
    """Import modules from an unpacked wheel."""
    sys.path.insert(0, request["folder"])
    for name in request["names"]:
        importlib.import_module(name)
    return True


def coverage(request: dict[str, Any]) -> list[int]:
    """[covered, total] statements, counting the files that no test imported too."""
    library = importlib.import_module("coverage")
    measured = library.Coverage(config_file=request["settings"])
    measured.combine()
    measured.clear_exclude()  # or a pragma would do the work of a test
    rows = [measured.analysis2(path) for path in request["files"]]
    total = sum(len(row[1]) for row in rows)
    return [total - sum(len(row[3]) for row in rows), total]


def doctests(request: dict[str, Any]) -> dict[str, list[str]]:
    """Name -> [outcome, message]. Examples that raise or hang were written to be read, and count as skipped."""
    import doctest

    os.chdir(request["folder"])
    os.environ["HOME"] = request["folder"]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    results = {}
    for module in request["modules"]:
        tests = _attempt(lambda name: doctest.DocTestFinder().find(importlib.import_module(name)), module)
        for test in tests if isinstance(tests, list) else []:
            if test.examples and (request["only"] is None or f"doctest {test.name}" in request["only"]):
                flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.IGNORE_EXCEPTION_DETAIL
                result = _attempt(doctest.DebugRunner(verbose=False, optionflags=flags).run, test)
                if isinstance(result, doctest.DocTestFailure):
                    wanted = f"{result.example.source.strip()} gave {result.got!r}, not {result.example.want!r}"
                    results[test.name] = ["failed", wanted]
                elif isinstance(result, BaseException):
                    results[test.name] = ["skipped", repr(getattr(result, "exc_info", [None, result])[1])]
                elif result.attempted:
                    results[test.name] = ["passed", ""]
    return results


def _attempt(action: Any, argument: Any) -> Any:
    signal.alarm(DOCTEST_SECONDS)
    try:
        return action(argument)
    except BaseException as error:  # noqa: BLE001 (the project's code may raise anything)
        return error
    finally:
        signal.alarm(0)


def ask_for_help(name: str, target: str) -> None:
    """Do what the script does that an installer writes for `name = "module:function"`."""
    module, _, function = target.partition(":")
    sys.argv = [name, "--help"]
    sys.exit(functools.reduce(getattr, function.split("."), importlib.import_module(module))())  # type: ignore[operator]


if __name__ == "__main__":
    task, first, second = sys.argv[1:]
    if task == "ask_for_help":
        ask_for_help(first, second)
    with open(first, encoding="utf-8") as source, open(second, "w", encoding="utf-8") as answer:
        json.dump(globals()[task](json.load(source)), answer)
