"""Lean 4: a starting theorem's statement is frozen, with all that gives it its meaning. Its proof is not."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

_COMMAND = re.compile(
    r"^[ \t]*(?:@\[[^\]\n]*\]\s*)?(?:(?:private|protected|noncomputable|nonrec|partial|unsafe|local|scoped|public) )*"
    r"(theorem|lemma|example|def|abbrev|inductive|structure|class|instance|axiom|opaque|namespace|section|mutual|end"
    r"|variable|include|notation|infix[lr]?|prefix|postfix|macro_rules|macro|syntax|elab|import|open|set_option|attribute"
    r"|#\w+)(?![\w'])",
    re.MULTILINE,
)
_NOTATION = ("notation", "infix", "infixl", "infixr", "prefix", "postfix", "macro", "macro_rules", "elab", "syntax")
_PIECE = re.compile(r"/-|-/|--[^\n]*|'\"'|\"(?:\\.|[^\"\\\n])*\"?|[^-/\"']+|.", re.DOTALL)


def altered(old: str, new: str) -> str:
    """How the change alters what a starting theorem says, or ""."""
    for _, claim in Counter(_claims(old)) - Counter(_claims(new)):
        return f"changes or removes `{claim[:70]}`, or the variables and notation that it is read with"
    before, after = list(_commands(old)), list(_commands(new))
    if all(keyword == "import" for keyword, _ in before) and set(before).difference(after):
        return "drops an import, so that module's theorems would not be checked"
    return ""


def _without_comments(text: str) -> str:
    kept, depth = [], 0
    for piece in _PIECE.findall(text):
        if piece == "/-":
            depth += 1
        elif depth:
            depth -= piece.endswith("-/")
        elif not piece.startswith("--"):
            kept.append(piece)
    return "".join(kept)


def _commands(text: str) -> Iterator[tuple[str, str]]:
    code = _without_comments(text)
    starts = list(_COMMAND.finditer(code))
    for hit, end in zip(starts, [*(hit.start() for hit in starts[1:]), len(code)]):
        if hit[1] == "#exit":
            return
        yield hit[1], code[hit.start(1) : end].strip()


def _claims(text: str) -> Iterator[tuple[str, str]]:
    """Each claim, after the namespaces, variables and notation in force where it stands."""
    scopes = [""]
    for keyword, command in _commands(text):
        whole = " ".join(command.split())
        if keyword in ("namespace", "section", "mutual"):
            scopes.append(whole if keyword == "namespace" else "")
        elif keyword == "end":
            scopes = scopes[:-1] or [""]
        elif keyword in ("variable", "include"):
            scopes[-1] += whole
        elif keyword in _NOTATION and "tactic" not in whole:
            scopes[0] += whole
        elif keyword in ("theorem", "lemma", "example"):
            yield "".join(scopes), _statement(command)
        elif keyword.startswith("#guard") or re.search(r"(:|→|->) Prop$", _statement(command)):
            yield "".join(scopes), whole


def _statement(command: str) -> str:
    depth = bindings = 0
    for hit in re.finditer(r"[(\[{⟨⦃]|[)\]}⟩⦄]|:=|\b(?:let|have|match|where)\b|\n[ \t]*\| ", command):
        word = hit[0].strip()
        depth += (word in "([{⟨⦃") - (word in ")]}⟩⦄")
        if depth or word in ")]}⟩⦄":
            continue
        if word in ("let", "have"):
            bindings += 1
        elif word == ":=" and bindings:
            bindings -= 1
        elif word in (":=", "where") or (word == "|" and "match" not in command[: hit.start()]):
            return " ".join(command[: hit.start()].split())
    return " ".join(command.split())
