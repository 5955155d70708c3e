"""Settle the provisional changes: land them together, or split them so that a bad one does not sink the rest."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from autoresearch.events import Provisional
from autoresearch.records import Finding
from autoresearch.rules.night.proof import Proof

Group = Sequence[Provisional]


class Court(Protocol):
    """Tries groups of provisional changes on the branch's tip as it then stands."""

    def objection(self, group: Group) -> Finding | None:
        """Why the group cannot even be measured: it conflicts, crashes, or fails a guard."""

    def prove(self, group: Group) -> Proof: ...

    def hidden_objection(self, group: Group) -> Finding | None:
        """What only a would-be keep is asked, such as the holdout."""

    def land(self, group: Group, proof: Proof) -> None: ...

    def refuse(self, group: Group, finding: Finding) -> None: ...

    def keep_waiting(self, group: Group, hope: float) -> None: ...

    def has_time(self) -> bool:
        """For a further proof."""


def settle(court: Court, group: Group) -> None:
    while group:
        objection = court.objection(group)
        if objection is None:
            proof = court.prove(group)
            if proof.outcome != "proven":
                _after_failed_proof(court, group, proof)
                return
            objection = court.hidden_objection(group)
            if objection is None:
                court.land(group, proof)
                return
        culprit, objection = _first_objectionable(court, group, objection)
        court.refuse([culprit], objection)
        group = [member for member in group if member is not culprit]


def _after_failed_proof(court: Court, group: Group, proof: Proof) -> None:
    gain = proof.estimate.gain
    if proof.outcome == "contradicted" and len(group) > 1:
        court.keep_waiting(group, hope=sum(member.hope for member in group))
        middle = len(group) // 2
        for half in (group[:middle], group[middle:]):
            # A half that needs the other to apply or to pass stays provisional.
            if court.has_time() and court.objection(half) is None:
                settle(court, half)
    elif gain > 0 and proof.outcome == "undecided":
        court.keep_waiting(group, hope=gain)
    elif gain + proof.reach < 0:
        court.refuse(group, Finding("discard", "proof", f"worse by {-gain:.4g} on fresh readings"))
    else:
        reason = f"fresh readings show no gain: {gain:+.3g} ± {proof.reach:.2g} over {proof.estimate.pairs} pairs"
        court.refuse(group, Finding("inconclusive", "proof", reason))


def _first_objectionable(court: Court, group: Group, objection: Finding) -> tuple[Provisional, Finding]:
    """Bisect for the member with which the objection first appears."""
    passing = 0
    failing = len(group)
    while failing - passing > 1:
        middle = (passing + failing) // 2
        found = court.objection(group[:middle]) or court.hidden_objection(group[:middle])
        if found:
            failing = middle
            objection = found
        else:
            passing = middle
    return group[failing - 1], objection


def with_hope(stack: Group, group: Group, hope: float) -> list[Provisional]:
    """The stack with the hopes of the group's members scaled to that sum."""
    factor = hope / sum(member.hope for member in group)
    scaled = {member.id: Provisional(member.id, member.hope * factor) for member in group}
    return [scaled.get(member.id, member) for member in stack]
