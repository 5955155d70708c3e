"""Run a study on real projects that each have one planted bug: `python tests/bench/real_projects.py [NAME...]`.

Needs pip, npm and apt (for Debian's source packages), pytest, and the toolchains of .ci/install-stacks.

`--clones FILE` runs git clones of your own choice. The file maps a name to the fields of `Project`, for example:

    {"calc": {"clone": "/src/calc", "commit": "v1.0", "file": "calc.py", "bug": ["a + b", "a - b"],
              "harm": ["a * 2", "a * 3"], "runner": {"programs": [], "command": "pytest",
              "passed": "([0-9]+) passed", "failed": "([0-9]+) failed"}}}
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from autoresearch.ansi import strip_ansi
from e2e.harness import Study, files_of, statuses
from support import TOOLS, git, make_repo


@dataclass(frozen=True)
class Runner:
    """A project's own way to test, and where its summary gives the counts."""

    programs: tuple
    command: str
    passed: str
    failed: str
    passed_is_total: bool = False  # as in "Ran 40 tests", which counts the failures too


ADVICE = re.compile(r"(?m)(?:copy of your checkout|[Ff]or this \w+ project).* give (--.*?)(?: to `init` in .*)?$")
PYTEST = Runner((), "python -m pytest -q", r"(\d+) passed", r"(\d+) failed")
TABULATE = replace(PYTEST, command="python -m pytest --doctest-modules --ignore benchmark.py")  # from its tox.ini
MOCHA = Runner(("npm",), "npm test", r"(\d+) passing", r"(\d+) failing")
NODE = Runner(("npm",), "npm test", r"(?m)^[#ℹ] pass (\d+)", r"(?m)^[#ℹ] fail (\d+)")
CARGO = Runner(("cargo",), "cargo test --no-fail-fast", r"(\d+) passed;", r"(\d+) failed;")
GO = Runner(("go",), "go test -v ./...", r"--- PASS()", r"--- FAIL()")
CTEST = Runner(("cmake",), "cmake -B b && cmake --build b -j2 && cd b && ctest", r" Passed ()", r"\*\*\*()")
MAKE = Runner(("make",), "make test && echo suite passed || echo suite failed", "suite passed()", "suite failed()")


@dataclass(frozen=True)
class Project:
    registry: str
    spec: str  # a release, or the path of a clone
    pin: str  # the SHA-256 of the archive, or a commit
    runner: Runner
    file: str
    bug: tuple  # (the real text, the planted text)
    harm: tuple  # another bug; the breaking edit makes it while it mends the planted one
    folder: str = "."  # where `init` and the own runner are started
    prepare: str = ""  # what a developer has run in the checkout, such as making a .venv
    env: dict = field(default_factory=dict)  # added to an otherwise empty environment


PROJECTS = {
    "inflection": Project(
        "pypi", "inflection==0.5.1", "1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417", PYTEST,
        "inflection/__init__.py", ("word.replace('_', '-')", "word.replace('_', '+')"), ('1: "st"', '1: "th"'),
    ),
    "tabulate": Project(
        "pypi", "tabulate==0.9.0", "0095b12bf5966de529c0feb1fa08671671b3368eec77d7ef7ab114be2c068b3c", TABULATE,
        "tabulate/__init__.py", ('"{0:^%ds}"', '"{0:<%ds}"'), ('"{0:>%ds}"', '"{0:<%ds}"'),
    ),
    "process-warning": Project(
        "npm", "process-warning@5.0.0", "9220188a409e3593eb8fb481d2f4714edfb8514aedfb8711a713fc2338fc6b92", NODE,
        "index.js", ("name must not be empty", "name is fine"), ("code must not be empty", "code is fine"),
    ),
    "bytes": Project(
        "debian", "node-bytes", "c95aa9c74e58721ab479c6858b1cdc6ffb887142f00acbf89096392a5d1ae9bb", MOCHA,
        "index.js", ("gb: 1 << 30", "gb: 1 << 29"), ("mb: 1 << 20", "mb: 1 << 19"),
    ),
    "fnv": Project(
        "debian", "rust-fnv", "3f9eec918d3f24069decb9af1554cad7c880e2da24a9afd88aca000531ab82c1", CARGO,
        "lib.rs", ("mul(0x100000001b3)", "mul(0x100000001b5)"), ("pub type FnvHashSet", "pub type FnvSet"),
    ),
    "uuid": Project(
        "debian", "golang-github-google-uuid", "7f7f37c47980e0afcc178a9ffc390bec29ed2371919b4c07658eb01791a7f921", GO,
        "uuid.go", ('copy(buf[:], "urn:uuid:")', 'copy(buf[:], "urn:guid:")'), ("uuid[6] >> 4", "uuid[6] >> 3"),
    ),
    "cJSON": Project(
        "debian", "cjson", "5308fd4bd90cef7aa060558514de6a1a4a0819974a26e6ed13973c5f624c24b2", CTEST,
        "cJSON.c", ("0xFF) == cJSON_NULL;", "0xFF) != cJSON_NULL;"), ('"null", 4) == 0', '"nil!", 4) == 0'),
    ),
    "http-parser": Project(
        "debian", "http-parser", "467b9e30fd0979ee301065e70f637d525c28193449e1b13fbcb1b1fab3ad224f", MAKE,
        "http_parser.c", ("return !http_message_needs_eof(parser);", "return http_message_needs_eof(parser);"),
        ('ELEM_AT(method_strings, m, "<unknown>")', 'ELEM_AT(method_strings, m, "?")'),
    ),
}  # fmt: skip


def call(argv, cwd, env=None):
    done = subprocess.run(argv, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")
    return done.stdout


def apt_options(folder):
    """Debian 12's sources from this machine's mirror, with lists of our own so that the machine's stay as they are."""
    options = ["-o", f"Dir::Etc::SourceList={folder}/list", "-o", f"Dir::Etc::SourceParts={folder}/none"]
    options += ["-o", f"Dir::State::Lists={folder}/lists", "-o", f"Dir::Cache={folder}/cache"]
    if not folder.exists():
        for name in ("lists/partial", "cache", "none"):
            (folder / name).mkdir(parents=True)
        mirror = call(["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"], folder).split()[0]
        (folder / "list").write_text(f"deb-src {mirror} bookworm main\n")
        call(["apt-get", *options, "update"], folder)
    return options


def fetch(project, folder, scratch):
    """Unpack the pinned archive, and return its root."""
    folder.mkdir(parents=True)
    if project.registry == "pypi":
        name = project.spec.partition("=")[0]
        said = call([sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, project.spec], folder)
    elif project.registry == "npm":
        said = call(["npm", "pack", project.spec], folder)
    else:
        said = call(["apt-get", *apt_options(scratch / "apt"), "source", "--download-only", project.spec], folder)
    pinned = [file for file in folder.iterdir() if hashlib.sha256(file.read_bytes()).hexdigest() == project.pin]
    assert pinned, f"the pinned archive of {project.spec} did not arrive:\n{said}"
    call(["tar", "--no-same-owner", "-xf", pinned[0]], folder)
    return next(path for path in folder.iterdir() if path.is_dir())


def replaced(text, old, new):
    assert text.count(old) == 1, f"{old!r} occurs {text.count(old)} times"
    return text.replace(old, new)


def from_clone(project, folder):
    """Unpack one commit of a clone, and return its root."""
    folder.mkdir(parents=True)
    archive = folder.with_suffix(".tar")
    git(project.spec, "archive", "-o", archive, project.pin)
    call(["tar", "--no-same-owner", "-xf", archive], folder)
    return folder


def listed_projects(path):
    projects = {}
    for name, entry in json.loads(Path(path).read_text(encoding="utf-8")).items():
        runner = Runner(**entry.pop("runner"))
        projects[name] = Project("clone", entry.pop("clone"), entry.pop("commit"), runner, **entry)
    return projects


def own_counts(project, root, env):
    """Installing here also fills the npm cache that the study, which has no registry, then installs from."""
    if project.registry != "clone" and (root / "package.json").exists():
        call(["npm", "install", "--ignore-scripts", "--no-package-lock", "--cache", env["npm_config_cache"]], root)
    said = strip_ansi(call(["sh", "-c", project.runner.command], root / project.folder, env))
    print(said[-1500:], file=sys.stderr)
    patterns = (project.runner.passed, project.runner.failed)
    passed, failed = (sum(int(count or 1) for count in re.findall(pattern, said)) for pattern in patterns)
    return passed - failed if project.runner.passed_is_total else passed, failed


def snapshot(repo):
    index = (repo / ".git/index").read_bytes()
    files = files_of(repo, skip=[".git", *(lab.name for lab in repo.glob(".lab*"))])  # --restart archives a lab
    return files, index, git(repo, "rev-parse", "HEAD", "main"), git(repo, "symbolic-ref", "HEAD")


class PatientStudy(Study):
    def cli(self, *args, timeout=3600, **options):
        return super().cli(*args, timeout=timeout, **options)


def start_study(study, folder):
    """Run `init`, and again with the flags that it asks for, if it does. Return whether it did."""
    said = study.cli("init", "--yes", "--repo-root", folder, code=None).text
    print(said, file=sys.stderr)
    asked_for = ADVICE.search(said)
    if asked_for:
        print(study.init("--restart", "--repo-root", folder, *shlex.split(asked_for[1])).said, file=sys.stderr)
    assert (study.lab / "journal.jsonl").exists(), said
    return bool(asked_for)


def trial(name, project, scratch):
    """The cells of the project's row, and whether all is as it should be."""
    study = PatientStudy(scratch / name, programs=project.runner.programs)
    study.env.update(GOCACHE=str(TOOLS / "go-cache"), npm_config_cache=str(scratch / "npm"), **project.env)
    if project.registry == "clone":
        root = from_clone(project, scratch / name / "download")
    else:
        root = fetch(project, scratch / name / "download", scratch)
        study.env["npm_config_offline"] = "true"
    real = (root / project.file).read_text(encoding="utf-8")
    (root / project.file).write_text(replaced(real, *project.bug), encoding="utf-8")
    make_repo(shutil.copytree(root, study.repo, symlinks=True), {})
    if project.prepare:
        study.call(["sh", "-c", project.prepare], timeout=3600)
        shutil.copytree(study.repo, root := scratch / name / "own", symlinks=True)
    own = own_counts(project, root, study.env)
    before = snapshot(study.repo)
    start = time.monotonic()

    took_advice = start_study(study, project.folder)
    tests = list(study.events("baseline")[0]["baseline"]["reference"]["tests"].values())
    counts = tests.count("passed"), tests.count("failed")
    rows = study.run({"files": {project.file: replaced(real, *project.harm)}}, {}, {"files": {project.file: real}})
    print(study.said, file=sys.stderr)
    verdicts = [status for status in statuses(rows) if status != "provisional"]
    untouched = snapshot(study.repo) == before
    good = counts == own and own[1] and verdicts == ["discard", "discard", "keep"] and untouched
    command = json.loads((study.lab / "config.json").read_text())["test_cmd"]
    detected = f"`{command}`" + (", with the flags that `init` gave" if took_advice else "")
    cells = [detected, "{} / {}".format(*own), "{} / {}".format(*counts), *verdicts]
    return [*cells, "identical" if untouched else "CHANGED", f"{time.monotonic() - start:.0f}"], good


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--clones", metavar="FILE", help="a JSON list of projects, in place of the pinned releases")
    args = parser.parse_args()
    projects = listed_projects(args.clones) if args.clones else PROJECTS
    names = args.names or list(projects)

    scratch = Path(tempfile.mkdtemp(prefix="real-projects-"))
    print("| Project | Detected | Own runner | `init` | Breaking edit | Empty turn | Fix | Checkout | Seconds |")
    misses = []
    for name in names:
        try:
            cells, good = trial(name, projects[name], scratch)
        except AssertionError as error:
            cells, good = [str(error)], False
        print("|", " | ".join([name, *cells]), "|", flush=True)
        if not good:
            misses.append(name)
    if misses:
        print(f"MISSED: {', '.join(misses)}; the studies are in {scratch}")
        return 1
    shutil.rmtree(scratch)
    print(f"All {len(names)} as they should be, on {os.cpu_count()} cores.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
