"""Profiles a Python process of the project, whatever command starts it.

This file is copied to `sitecustomize.py` in a folder on PYTHONPATH, so Python runs it at start-up. It must work on
any Python 3 that a project may use, and imports nothing from the package.
"""

import atexit
import cProfile
import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))


def _run_the_sitecustomize_that_this_hides() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        sys.modules["sitecustomize"] = this


def _save(profiler: cProfile.Profile) -> None:
    """Each row is a file, a line, a function, its calls, its own seconds and its seconds with its callees."""
    profiler.create_stats()
    import json  # only now, so that the project's own import of it is profiled

    rows = []
    for (path, line, function), (_, calls, own, with_callees, _) in profiler.stats.items():
        if os.path.isfile(path):
            path = os.path.realpath(path)
        rows.append([path, line, function, calls, own, with_callees])
    with open(os.path.join(FOLDER, str(os.getpid()) + ".python.json"), "w") as file:
        json.dump(rows, file)


if __name__ == "sitecustomize":
    _run_the_sitecustomize_that_this_hides()
    _profiler = cProfile.Profile()
    atexit.register(_save, _profiler)
    _profiler.enable()
