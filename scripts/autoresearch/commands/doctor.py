from __future__ import annotations

import argparse
import os
import re
import shutil
from collections.abc import Iterator

from autoresearch.agent import client
from autoresearch.commands import own_engine
from autoresearch.errors import LabError
from autoresearch.gate import baseline, editable, selftest
from autoresearch.gate.bench import Bench
from autoresearch.gate.evaluator import Evaluator
from autoresearch.lab import config, folder, lock
from autoresearch.lab.clone import Clone
from autoresearch.lab.store import Lab
from autoresearch.rules import modes, verdict
from autoresearch.system import isolate, process
from autoresearch.views.text import number, plain

OLDEST_GIT = (2, 32)  # the first whose `apply --3way` works without a work tree
Check = tuple[str, str]  # "ok", "warn" or "FAIL", and what was found


def configure(parser: argparse.ArgumentParser) -> None:
    """`doctor` has no flags of its own."""


def main(args: argparse.Namespace) -> int:
    found = folder.find(args.repo_root)
    has_lab = found.journal.exists()
    if has_lab:
        own_engine.enter(args)
    settings = config.load(found.config) if has_lab else config.Config()
    failed = 0
    for checks in (_machine(found, settings), _gate(found, settings) if has_lab else [("warn", "no lab yet")]):
        for state, text in checks:
            print(f"{state:<5}{plain(text)}", flush=True)
            failed += state == "FAIL"
    if failed:
        raise LabError(f"{failed} of the checks failed; mend what is marked FAIL")
    return 0


def _verdict(problem: str, good: str, bad: str = "FAIL") -> Check:
    return (bad, problem) if problem else ("ok", good)


def _machine(found: folder.Folder, settings: config.Config) -> Iterator[Check]:
    version = found.git("version")
    old = tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_GIT
    yield _verdict(f"{version} is too old; install {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later" if old else "", version)
    absent = client.missing(settings.agent_cmd)
    yield _verdict(absent, "agent_cmd is set" if settings.agent_cmd else "claude is on PATH")
    if not absent and not settings.agent_cmd:
        login = client.login_problem(client.environment(os.environ, settings.use_api_key), found.root)
        yield _verdict(login, f"logged in; billing: {client.billing(os.environ, settings.use_api_key, '')}")
    cache = next(path for path in found.cache("any").parents if path.exists())
    free = min(shutil.disk_usage(path).free for path in (found.root, cache))
    yield _verdict(modes.shortage(0.0, free), f"the disk has {free / 1e9:.1f} GB free")
    if settings.sandbox:
        yield _verdict(isolate.sandbox_problem(), "the sandbox works")
    elif settings.offline:
        problem = isolate.offline_problem()
        yield _verdict(problem and f"gates can reach the network: {problem}", "gates run with no network", "warn")


def _gate(found: folder.Folder, settings: config.Config) -> Iterator[Check]:
    lab = Lab(found, light=True)
    if lock.holder(found.path):
        yield "warn", "the gate was not tested, as that would disturb the active run"
        return
    clone, commit = Clone(found, lab.state.id), lab.state.current.tip
    with lock.hold(found.path), process.guarded(clone.cache.name):
        try:
            bench = Bench(Evaluator(clone, settings, "run"))
            selftest.check_tree(bench, commit)
            start, _ = baseline.measure(bench, "", commit)
        except LabError as error:
            yield "FAIL", str(error)
            return
        if not start.goal.noisy:
            yield "ok", f"the same code scores the same: {start.goal.name} {number(start.score.value)}"
        yield from (("warn", text) for text in selftest.observations(start))
        rules = editable.policy_for(clone, settings, commit)
        yield _verdict(selftest.blindness(bench, start, rules), "deliberately broken source is noticed")
        why = verdict.ceiling(bench.kind, start.score)
        yield _verdict(why and selftest.no_headroom(bench.evaluator, why, start), "there is room to gain", "warn")
