"""Time the project on inputs drawn from AUTORESEARCH_SEED. With --answers, print its answers for them.

Rewrite the import and the first three functions for your project. The rest can stay as it is.
"""

import os
import random
import sys
import time

sys.path.insert(0, os.getcwd())  # the version under test is in the current folder

import textwrap  # noqa: E402 (an example: import the project here)


def make_inputs(rng: random.Random) -> list[object]:
    """Realistic work for about a second. Its content varies with `rng`, and its amount does not."""
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(1, 12))) for _ in range(2000)]
    return [" ".join(rng.choices(words, k=300)) for _ in range(1500)]


def edge_cases(rng: random.Random) -> list[object]:
    """Inputs that a hasty speed-up would get wrong: empty, odd, invalid, non-ASCII. They are not timed."""
    jumbles = ["".join(rng.choices("aé -\t\n", k=rng.randint(1, 200))) for _ in range(200)]
    return ["", " ", "x" * 500, None, *jumbles]


def work(item: object) -> object:
    """Call the project as its users do. Return plain, complete data: no generator, set or object with an address."""
    return textwrap.wrap(item, width=60)  # type: ignore[arg-type]


def print_answers(rng: random.Random) -> None:
    for item in [*edge_cases(rng), *make_inputs(rng)]:
        question = ascii(item)[:60]
        try:
            answer = ascii(work(item))
        except Exception as error:  # noqa: BLE001 (which error an input raises is an answer too)
            answer = f"raises {type(error).__name__}"
        print(question, "->", answer)


def print_time(rng: random.Random) -> None:
    inputs = make_inputs(rng)
    began = time.perf_counter()
    for item in inputs:
        work(item)
    print(f"METRIC seconds={time.perf_counter() - began:.6f}")


if __name__ == "__main__":
    seeded = random.Random(int(os.environ.get("AUTORESEARCH_SEED", "0")))
    if "--answers" in sys.argv:
        print_answers(seeded)
    else:
        print_time(seeded)
