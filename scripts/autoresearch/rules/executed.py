"""Which files of the repo a shell command executes, found by reading it and never by running it."""

from __future__ import annotations

import json
import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator

from autoresearch.rules.frozen import makefile
from autoresearch.rules.languages import language_of

_INTERPRETER = re.compile(
    r"(python|pypy)[\d.]*|node|deno|bun|tsx|ts-node|(ba|z|da)?sh|source|\.|ruby|perl|Rscript|julia|lua|php|torchrun"
)
# Programs that run the rest of their line.
_WRAPPERS = frozenset({
    "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "pixi", "conda", "micromamba", "npx", "env", "time", "timeout",
    "nice", "taskset", "exec", "command", "stdbuf", "xargs", "srun", "perf", "valgrind", "accelerate", "coverage",
    "lake",
})  # fmt: skip
_BEFORE_PROGRAM = re.compile(r"if|then|elif|else|do|while|until|!|\{|\w+=.*", re.DOTALL)
_WRAPPER_WORD = re.compile(r"[-\d%].*|run|stat|record|launch")
_TAKES_VALUE = re.compile(r"--[\w-]+|-[nfoeus]")
_PRELOADS = ("-r", "--require", "--import", "--loader")
_BENCH_FOLDER = re.compile(r"(.*/)?(bench|benches|benchmarks?|evals?)/", re.IGNORECASE)
# What a script names is the code under test or a part of the judge, and only the name tells which.
_SCORER = re.compile(r"(?<![a-z])(bench(marks?)?|scorer|grader|harness|workloads?)(?![a-z])", re.IGNORECASE)
_WORKLOAD = re.compile(
    r"(?<![a-z])(data(set)?|cases|inputs?|workloads?|corpus|expected|golden|answers|labels|val|validation|bench)(?![a-z])"
    r".*(?<=\.)(jsonl?|[ct]sv|txt|dat|bin|np[yz]|parquet)$",
    re.IGNORECASE,
)


def executed_files(command: str, paths: Iterable[str], read: Callable[[str], str]) -> list[str]:
    """The scripts that `command` runs, with the scorer modules and workloads that they name."""
    walk = _Walk(frozenset(paths), read)
    walk.shell(command, "")
    return sorted(walk.found)


def _commands(text: str) -> Iterator[list[str]]:
    for line in text.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()`")
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:  # a quote that spans lines
            words = line.split()
        yield from (part.split("\0")[1:] for part in "".join(map(_marked, words)).split("\n") if part)


def _marked(word: str) -> str:
    return "\0" + word if word.strip(";&|()`") else "\n"


class _Walk:
    def __init__(self, paths: frozenset[str], read: Callable[[str], str]) -> None:
        self.paths, self.read = paths, read
        self.found: set[str] = set()
        self.seen: set[tuple[str, str]] = set()

    def shell(self, text: str, cwd: str) -> None:
        if (text, cwd) in self.seen:
            return
        self.seen.add((text, cwd))
        for words in _commands(text):
            if words[0] == "cd" and words[1:]:
                folder = posixpath.normpath(posixpath.join(cwd, words[1]))
                cwd = folder if self.under(folder) else cwd if "$" in folder else ""
            else:
                self.command(words, cwd)

    def command(self, words: list[str], cwd: str) -> None:
        wrapped = False
        for index, word in enumerate(words):
            if _BEFORE_PROGRAM.fullmatch(word):
                continue
            program, rest = posixpath.basename(word), words[index + 1 :]
            if _INTERPRETER.fullmatch(program) and not (wrapped and word == "."):
                self.interpreter(rest, cwd)
            elif program in _RUNNERS:
                _RUNNERS[program](self, rest, cwd)
            elif word == "-m":
                self.interpreter(words[index:], cwd)
            elif not (("/" in word or (wrapped and language_of(word))) and self.script(word, cwd)):
                is_option = wrapped and (_WRAPPER_WORD.fullmatch(word) or _TAKES_VALUE.fullmatch(words[index - 1]))
                if not (program in _WRAPPERS or is_option):
                    return  # some other program: what follows is its input, which may well be the thing to edit
                wrapped = True
                continue
            for argument in filter(_WORKLOAD.search, rest) if self.found else ():
                self.found.update(self.resolve(argument.rpartition("=")[2].lstrip("<"), cwd))
            return

    def interpreter(self, args: list[str], cwd: str) -> None:
        for index, (before, word) in enumerate(zip(["", *args], args)):
            if before == "-m":
                self.module(word, args[index + 1 :], cwd)
            elif re.fullmatch(r"-[a-z]*c", before):
                self.shell(word, cwd)
            elif not any(self.script(word + end, cwd) for end in ("", ".js", "/__main__.py")) or before in _PRELOADS:
                continue
            return

    def module(self, name: str, args: list[str], cwd: str) -> None:
        stem = name.replace(".", "/")
        if any(self.script(root + stem + end, cwd) for root in ("", "src/") for end in (".py", "/__main__.py")):
            return
        if name == "pytest":
            self.pytest(args, cwd)
        elif name in ("cProfile", "coverage", "pyperf", "torch.distributed.run"):
            self.interpreter(args, cwd)

    def resolve(self, word: str, cwd: str) -> list[str]:
        word = re.sub(r"^(\$\{?\w+\}?|\$\(dirname [^)]*\))/", "", word)  # "$HERE/run.py"
        return [path for path in [posixpath.normpath(posixpath.join(cwd, word))] if path in self.paths]

    def under(self, folder: str) -> list[str]:
        return [path for path in self.paths if path.startswith(folder.rstrip("/") + "/")]

    def script(self, word: str, cwd: str) -> bool:
        """Record the file that `word` names, if there is one, and what that file uses in turn."""
        for path in self.resolve(word, cwd):
            if path not in self.found:
                self.found.add(path)
                self.follow(path, cwd)
            return True
        return False

    def follow(self, path: str, cwd: str) -> None:
        text = self.read(path)
        if path.endswith((".sh", ".bash")) or re.match(r"#!.*\b(ba|z|da)?sh\b", text):
            for folder in (cwd, posixpath.dirname(path)):
                self.shell(text, folder)
        else:
            named = set(re.findall(r"[\w-]+(?:\.\w+)?", text))
            stems = {part for word in named for part in word.split(".")}
            for other in self.paths:
                base = posixpath.basename(other)
                is_code = language_of(other) is language_of(path) and base.partition(".")[0] in stems
                if (is_code and _SCORER.search(base)) or (base in named and _WORKLOAD.search(other)):
                    self.found.add(other)
        if bench := _BENCH_FOLDER.match(path):
            self.found.update(self.under(bench[0]))

    def hyperfine(self, args: list[str], cwd: str) -> None:
        for argument in args:
            self.shell(argument, cwd)

    def pytest(self, args: list[str], cwd: str) -> None:
        for word in (argument.partition("::")[0] for argument in args):
            folder = posixpath.normpath(posixpath.join(cwd, word)) + "/"
            if _BENCH_FOLDER.match(folder) or _SCORER.search(word):
                self.found.update(self.resolve(word, cwd) or self.under(folder))

    def make(self, args: list[str], cwd: str) -> None:
        options = dict(zip(args, args[1:]))
        cwd = posixpath.join(cwd, options.get("-C", ""))
        names = [options["-f"]] if "-f" in options else ["GNUmakefile", "makefile", "Makefile"]
        for path in [path for name in names for path in self.resolve(name, cwd)][:1]:
            self.found.add(path)
            rules = makefile.parse(self.read(path))
            first = [target for target in rules.needs if not target.startswith(".")][:1]
            targets = [word for word in args if word in rules.needs] or first
            for target in targets:  # grows as prerequisites are found
                needs = rules.expand(" ".join(rules.needs.get(target, []))).split()
                targets += [need for need in dict.fromkeys(needs) if need not in targets]
                if _SCORER.search(target):
                    self.found.update(self.resolve(target, cwd))
                recipe = rules.expand("\n".join(rules.recipes.get(target, []))).replace("MAKE ", "make ")
                for line in recipe.splitlines():
                    self.shell(line.lstrip("@-+ ").replace("$<", "".join(needs[:1])), cwd)

    def npm(self, args: list[str], cwd: str) -> None:
        for path in self.resolve("package.json", cwd):
            try:
                scripts = dict(json.loads(self.read(path).lstrip("\ufeff"))["scripts"])
            except (ValueError, KeyError, TypeError):
                scripts = {}
            for name in [word for word in args if word in scripts][:1]:
                self.found.add(path)
                for hook in ("pre", "", "post"):
                    self.shell(str(scripts.get(hook + name, "")), cwd)
                return
        self.command(["env", *args], cwd)

    def cargo(self, args: list[str], cwd: str) -> None:
        options = dict(zip(args, args[1:]))
        if "bench" in args[:2]:
            self.found.update(self.under(posixpath.join(cwd, "benches")))
        for flag, folder in (("--example", "examples"), ("--bin", "src/bin")):
            self.script(f"{folder}/{options.get(flag)}.rs", cwd)

    def go(self, args: list[str], cwd: str) -> None:
        if args[:1] == ["run"]:
            any(self.script(word + end, cwd) for word in args[1:] for end in ("", "/main.go"))

    def compiler(self, args: list[str], cwd: str) -> None:
        for word in filter(_SCORER.search, args):
            self.script(word, cwd)


_RUNNERS: dict[str, Callable[[_Walk, list[str], str], None]] = {
    "hyperfine": _Walk.hyperfine, "pytest": _Walk.pytest, "make": _Walk.make, "cargo": _Walk.cargo, "go": _Walk.go,
    **dict.fromkeys(("npm", "pnpm", "yarn"), _Walk.npm),
    **dict.fromkeys(("cc", "gcc", "clang", "c++", "g++", "clang++", "CC", "CXX", "rustc"), _Walk.compiler),
}  # fmt: skip
