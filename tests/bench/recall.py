"""Is the needed record in the builder's prompt? 102 model-labelled queries over 1,000 experiments.

Each row of a .tsv is an experiment and a later topic that needs it. The other experiments are generated, about the
same files and functions. Every third row of recall_queries.tsv is held back; recall_blind.tsv was written without
sight of the ranking or the thesaurus. `--misses` prints those of the tuning part alone, so the others stay fair.
"""

import csv
import random
import sys
import tempfile
from pathlib import Path
from unittest import mock

import history

from autoresearch.loop import guidance

EXPERIMENTS, TARGET, SEEDS = 1000, 0.90, (1, 2, 3)


def study(root, queries, seed):
    """The lab, and the experiment that each query needs."""
    chance, lab, needed = random.Random(seed), history.bare_lab(root), {}
    places = dict(zip(chance.sample(range(EXPERIMENTS), len(queries)), queries))
    for number in range(EXPERIMENTS):
        query = places.get(number)
        if query:
            row = history.add(lab, query["status"], query["file"], {"description": query["record"]}, chance)
            needed[query["query"]] = row.id
        else:
            status = "keep" if chance.random() < 0.1 else history.a_miss(chance)
            history.add(lab, status, *history.invent(chance), chance)
    return lab, needed


def read(name):
    with Path(__file__).with_name(name).open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def main():
    first, blind = read("recall_queries.tsv"), read("recall_blind.tsv")
    tuning = [query for at, query in enumerate(first) if at % 3 != 2]
    queries, parts = first + blind, {"tuning": tuning, "held back": first[2::3], "blind": blind}
    missed = False
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as root, mock.patch("os.fsync"):
            lab, needed = study(Path(root), queries, seed)
        last = {row.id for row in lab.state.recent(20)}
        print(f"seed {seed}: {len(lab.memory.records):,} records, builder on {lab.memory.strategy('builder')}")
        for name, part in parts.items():
            hits, sizes = 0, []
            for query in part:
                shown = guidance.recall(lab, "builder", query["query"]).why["records"]
                found = any(record["origin"] == needed[query["query"]] for record in shown)
                hits, sizes = hits + found, [*sizes, len(shown)]
                if not found and name == "tuning" and "--misses" in sys.argv:
                    print(f"    missed: {query['query']} | {query['record']}")
            window = sum(needed[query["query"]] in last for query in part)
            print(
                f"  {name:<9}  {hits}/{len(part)} = {hits / len(part):.0%} (target {TARGET:.0%}) among "
                f"{sum(sizes) / len(sizes):.0f} records; the last 20 rows: {window}/{len(part)}"
            )
            missed |= hits < TARGET * len(part)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
