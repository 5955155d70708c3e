"""The study's state: a fold over the journal. Each event type has one method, which shows its fields."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field, replace

from autoresearch.records import KEPT, Experiment, Goal, Json, Score

WEEK = 7 * 86400


@dataclass(frozen=True)
class Baseline:
    """A starting measurement, and the judge that took it."""

    id: str
    commit: str
    goal: Goal
    score: Score
    pins: dict[str, str]
    reference: Json  # the starting tests and other facts that later evals are scored against
    self_scored: list[str]  # editable files that the metric command executes
    holdout: Json  # whether it passed, prints the metric and is noisy; empty without a holdout
    seconds: float  # of one eval


@dataclass(frozen=True)
class Line:
    """A branch of the study, and its incumbent."""

    name: str
    start: str  # the commit that the branch began at
    origin: str  # the experiment that it began at
    baseline: str  # the experiment that its gain is measured from
    tip: str
    tip_id: str
    score: Score
    forked: bool = False  # the user chose its start


@dataclass
class State:
    id: str = ""
    experiments: dict[str, Experiment] = field(default_factory=dict)  # in the order that they ended
    baselines: dict[str, Baseline] = field(default_factory=dict)
    lines: dict[str, Line] = field(default_factory=dict)  # "" until the first run names a branch
    branch: str = ""
    certificates: dict[str, int] = field(default_factory=dict)  # keep id -> offset of its event in the journal
    flight: dict[str, Json] = field(default_factory=dict)  # unfinished: their start, built and intent fields
    held: dict[str, str] = field(default_factory=dict)  # id -> "waiting" or "approved"
    patches: dict[str, str] = field(default_factory=dict)  # base and patch digest -> the experiment that judged it
    run: Json = field(default_factory=dict)  # the last `run` event, with done, usd, tokens, last_t and end
    calls: list[Json] = field(default_factory=list)  # of the last week: call, t, usd, tokens
    spend_usd: float = 0.0
    spend_tokens: int = 0
    modes: dict[str, Json] = field(default_factory=dict)  # cause -> mode, why, lift, until, at
    signals: dict[str, str] = field(default_factory=dict)  # name -> detail
    imported: int = 0
    reviews: int = 0
    planted: list[bool] = field(default_factory=list)  # whether the critic caught each planted flaw
    trusted_from: int = 0  # experiments before this one no longer count towards low_risk
    rescored_at: int = 0
    stale: bool = False  # the incumbent's score predates a change in the tests that count
    measured_t: float = 0.0  # when the incumbent's score was last taken
    drift: Json = field(default_factory=dict)  # the last re-score that moved
    tampered: Json = field(default_factory=dict)  # {"paths": [...]} until undone or accepted
    finalized: Json = field(default_factory=dict)  # the last `finalize` event

    @property
    def line(self) -> Line:
        return self.lines[self.branch]

    @property
    def baseline(self) -> Baseline:
        return self.baselines[self.line.baseline]

    def next_id(self) -> str:
        """The lowest free one: with several workers, an abandoned experiment leaves a gap to fill."""
        near_the_end = max(0, len(self.experiments) - self.imported - 256)
        names = (f"exp{number:04d}" for number in itertools.count(near_the_end))
        return next(name for name in names if name not in self.experiments and name not in self.flight)

    def recent(self, count: int) -> list[Experiment]:
        """The last experiments that this lab ran, oldest first; no baselines and no imported history."""
        found: list[Experiment] = []
        for experiment in reversed(self.experiments.values()):
            if len(found) == count:
                break
            if experiment.status != "baseline" and experiment.source != "import":
                found.append(experiment)
        return found[::-1]

    def keeps(self) -> list[Experiment]:
        """The keeps between the current baseline and the tip, oldest first."""
        found, at = [], self.experiments[self.line.tip_id]
        while at.status in KEPT:
            found.append(at)
            at = self.experiments[at.parent]
        return found[::-1]

    def apply(self, event: Json, offset: int) -> None:
        handler = getattr(self, f"_on_{event['type']}", None)
        if handler:
            handler(event)
        if "certificate" in event and event["type"] == "result":
            self.certificates[event["experiment"]["id"]] = offset
        if self.run and event["type"] in ("start", "reserve", "settle"):  # only a live run writes these
            self.run["last_t"] = event["t"]

    def _on_lab(self, event: Json) -> None:
        self.id = event["id"]

    def _on_baseline(self, event: Json) -> None:
        row, baseline = Experiment(**event["experiment"]), load_baseline(event["baseline"])
        self.experiments[row.id], self.baselines[row.id] = row, baseline
        old = self.lines.get(row.branch) if row.branch else None
        start, origin = (old.start, old.origin) if old else (row.commit, row.id)
        self.lines[row.branch] = Line(row.branch, start, origin, row.id, row.commit, row.id, baseline.score)
        self.branch, self.rescored_at = row.branch, len(self.experiments)
        self.measured_t, self.stale = event["t"], False
        self.patches, self.signals, self.drift, self.tampered = {}, {}, {}, {}

    def _on_branch(self, event: Json) -> None:
        """A new branch at the experiment `origin`, which becomes the current one."""
        origin = self.experiments[event["origin"]]
        self.lines.pop("", None)
        if event["forked"]:
            self.measured_t, self.signals = 0.0, {}
        self.branch = event["name"]
        at, score = (origin.commit, origin.id), Score(**event["score"])
        self.lines[self.branch] = Line(self.branch, *at, event["baseline"], *at, score, event["forked"])

    def _on_rescore(self, event: Json) -> None:
        self.rescored_at, self.measured_t = len(self.experiments), event["t"]
        self.drift = event.get("drift") or self.drift
        if "score" in event:
            self.stale = False
            self.lines[self.branch] = replace(self.line, score=Score(**event["score"]))
        if "goal" in event:
            self.baselines[self.line.baseline] = replace(self.baseline, goal=Goal(**event["goal"]))

    def _on_flaky(self, event: Json) -> None:
        reference, self.stale, self.patches = self.baseline.reference, True, {}
        reference["flaky"] = sorted({*reference.get("flaky", ()), *event["tests"]})

    def _on_run(self, event: Json) -> None:
        """Its fields are the limits: iterations, seconds, budget_usd, stall, workers; and `carried` spend."""
        self.run = {**event, "done": 0, "end": {}, "last_t": event["t"], **event["carried"]}

    def _on_end(self, event: Json) -> None:
        self.run.update(last_t=event["t"], end={key: event[key] for key in ("reason", "interrupted")})

    def _on_start(self, event: Json) -> None:
        self.flight[event["id"]] = {**{key: event[key] for key in ("id", "t", "topic", "approves")}, "usd": 0.0}

    def _on_built(self, event: Json) -> None:
        self.flight[event["id"]].update({key: event[key] for key in ("base", "commit", "reply", "recalled")}, deaths=[])

    def _on_retry(self, event: Json) -> None:
        self.flight[event["id"]]["deaths"].append(self.run["seq"])

    def _on_intent(self, event: Json) -> None:
        self.flight[event["result"]["experiment"]["id"]]["intent"] = event["result"]

    def _on_void(self, event: Json) -> None:
        del self.flight[event["id"]]

    def _on_result(self, event: Json) -> None:
        """Fields: experiment, topic, reply, recalled; for a keep also score and certificate."""
        row = Experiment(**event["experiment"])
        self.experiments[row.id] = row
        self.flight.pop(row.id, None)
        self.held.pop(row.approves, None)
        if self.run:
            self.run["done"] += 1
        if row.status == "held":
            self.held[row.id] = "waiting"
        if row.patch and row.cause != "repeat":
            self.patches[f"{row.base}:{row.patch}"] = row.id
        if row.status in KEPT:
            line, self.measured_t = self.lines[row.branch], row.time
            self.lines[row.branch] = replace(line, tip=row.commit, tip_id=row.id, score=Score(**event["score"]))

    def _on_import(self, event: Json) -> None:
        self.imported += len(event["experiments"])
        self.experiments.update((row["id"], Experiment(**row)) for row in event["experiments"])

    def _on_reserve(self, event: Json) -> None:
        """Also has role, model, prompt (a hash), level, approval and id. It counts as spent until it is settled."""
        while self.calls and self.calls[0]["t"] < event["t"] - WEEK:
            del self.calls[0]
        self.calls.append({"call": event["seq"], "t": event["t"], "id": event["id"], "usd": 0.0, "tokens": 0})
        self._charge(self.calls[-1], event)

    def _on_settle(self, event: Json) -> None:
        """Also has outcome, and the model that answered."""
        for call in reversed(self.calls):
            if call["call"] == event["call"]:
                self._charge(call, event)
                return

    def _charge(self, call: Json, event: Json) -> None:
        usd, tokens = event["usd"] - call["usd"], event["tokens"] - call["tokens"]
        call.update(usd=event["usd"], tokens=event["tokens"])
        self.spend_usd, self.spend_tokens = round(self.spend_usd + usd, 8), self.spend_tokens + tokens
        if self.run:
            self.run.update(usd=round(self.run["usd"] + usd, 8), tokens=self.run["tokens"] + tokens)
        if call["id"] in self.flight:
            self.flight[call["id"]]["usd"] = round(self.flight[call["id"]]["usd"] + usd, 8)

    def _on_approve(self, event: Json) -> None:
        self.held[event["id"]] = "approved"

    def _on_reject(self, event: Json) -> None:
        self.held.pop(event["id"], None)

    def _on_mode(self, event: Json) -> None:
        entry = {key: event[key] for key in ("mode", "why", "lift", "until")}
        self.modes[event["cause"]] = {**entry, "at": len(self.experiments)}

    def _on_lift(self, event: Json) -> None:
        if self.modes.pop(event["cause"], {}).get("mode") == "low_risk":
            self.trusted_from = len(self.experiments)

    def _on_signals(self, event: Json) -> None:
        self.signals = event["signals"]

    def _on_review(self, event: Json) -> None:
        self.reviews += 1

    def _on_planted(self, event: Json) -> None:
        self.planted.append(event["caught"])

    def _on_tamper(self, event: Json) -> None:
        self.tampered = {"paths": event["paths"]} if event["paths"] else {}

    def _on_finalize(self, event: Json) -> None:
        self.finalized = event


def load_baseline(data: Json) -> Baseline:
    return Baseline(**{**data, "goal": Goal(**data["goal"]), "score": Score(**data["score"])})


def dump_baseline(baseline: Baseline) -> Json:
    return {**vars(baseline), "goal": vars(baseline.goal), "score": vars(baseline.score)}


def dump(state: State) -> Json:
    return {
        **vars(state),
        "experiments": [list(vars(row).values()) for row in state.experiments.values()],
        "baselines": [dump_baseline(baseline) for baseline in state.baselines.values()],
        "lines": [{**vars(line), "score": vars(line.score)} for line in state.lines.values()],
    }


def _quick_experiment(cells: list[object]) -> Experiment:
    """Twice as quick as a frozen dataclass's own constructor, which `status` would wait for."""
    row = object.__new__(Experiment)
    vars(row).update(zip(Experiment.__dataclass_fields__, cells))
    return row


def load(data: Json) -> State:
    parts = {
        "experiments": {row[0]: _quick_experiment(row) for row in data["experiments"]},
        "baselines": {item["id"]: load_baseline(item) for item in data["baselines"]},
        "lines": {item["name"]: Line(**{**item, "score": Score(**item["score"])}) for item in data["lines"]},
    }
    return State(**{**data, **parts})
