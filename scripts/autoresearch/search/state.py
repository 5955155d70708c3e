"""What is waiting to be tried, and how each source of topics has paid: a fold over the journal."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field

from autoresearch.memory.sanitise import claim
from autoresearch.records import KEPT, Json


def key_of(text: str) -> str:
    """Equal for texts that differ only in case, spacing or a final stop."""
    return hashlib.sha256(" ".join(text.casefold().split()).rstrip(".").encode(errors="replace")).hexdigest()[:12]


@dataclass
class Search:
    ideas: dict[str, dict[str, Json]] = field(default_factory=dict)  # source -> key -> text, origin; untried
    tried: dict[str, str] = field(default_factory=dict)  # topic key -> the experiment that took it
    arms: dict[str, list[int]] = field(default_factory=dict)  # source -> [experiments, keeps]
    age: int = 0
    asked_at: int | None = None  # the age at which the researcher was last asked

    def waiting(self, source: str) -> dict[str, Json]:
        return self.ideas.get(source, {})

    def parked(self) -> list[Json]:
        """Every idea that is still untried."""
        return [idea for ideas in self.ideas.values() for idea in ideas.values()]

    def apply(self, event: Json) -> None:
        if event["type"] == "result":
            self._on_result(event["experiment"], event.get("topic") or {}, event.get("reply") or {})
        elif event["type"] == "ask":
            self.asked_at = self.age
        elif event["type"] == "ideas":
            for idea in event["ideas"]:
                self._add(event["source"], idea["text"], idea["origin"])

    def _on_result(self, row: Json, topic: Json, reply: Json) -> None:
        self.age += 1
        if row["cause"] == "conflict":
            return
        if topic.get("source") and not row["approves"]:
            arm = self.arms.setdefault(topic["source"], [0, 0])
            arm[0] += 1
            arm[1] += row["status"] in KEPT
        if topic.get("key"):
            self.tried[topic["key"]] = row["id"]
        for ideas in self.ideas.values():
            ideas.pop(topic.get("key", ""), None)
            ideas.pop(key_of(row["description"]), None)  # the builder took it up unasked
        if row["cause"] == "near_miss" and topic.get("source") != "follow_up" and claim(row["description"]):
            self._add("follow_up", f"Follow up a near miss: {row['description']}", row["id"])
        if row["status"] != "blocked":
            for text in reply.get("parked", ()):
                self._add("parked", text, row["id"])

    def _add(self, source: str, text: str, origin: str) -> None:
        key = key_of(text)
        if key not in self.tried and not any(key in ideas for ideas in self.ideas.values()):
            self.ideas.setdefault(source, {})[key] = {"text": text, "origin": origin}

    def dump(self) -> Json:
        return dict(vars(self))

    @classmethod
    def load(cls, data: Json) -> Search:
        return cls(**data)
