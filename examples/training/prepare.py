"""The data, the training budget and the score. Experiments leave this file alone."""

import math
import os
import random

BUDGET = 6000  # training examples
CONTEXT = 8  # characters that a model may look back on
SEED = os.environ.get("AUTORESEARCH_SEED", "0")

GRAMMAR = (
    ("the", "a", "one", "that"),
    ("red", "old", "small", "tall", "quiet"),
    ("cat", "dog", "bird", "horse", "child"),
    ("sees", "hears", "follows", "likes"),
    ("me.", "us.", "them.", "nothing."),
)


def _text(seed, sentences):
    rng = random.Random(seed)
    return " ".join(rng.choice(choices) for _ in range(sentences) for choices in GRAMMAR)


_TRAIN, _VALIDATION = _text("train", 1000), _text("validation", 60)
VOCABULARY = sorted(set(_TRAIN))


def examples():
    """The whole budget of (context, index of the next character), drawn by this run's seed."""
    rng = random.Random(SEED)
    for _ in range(BUDGET):
        at = rng.randrange(CONTEXT, len(_TRAIN))
        yield _TRAIN[at - CONTEXT : at], VOCABULARY.index(_TRAIN[at])


def evaluate_bpb(predict):
    """Bits per byte on unseen text. `predict(context)` gives a weight for each character of VOCABULARY."""
    bits = []
    for at in range(CONTEXT, len(_VALIDATION)):
        weights = predict(_VALIDATION[at - CONTEXT : at])
        if len(weights) != len(VOCABULARY) or min(weights) < 0:
            raise ValueError("predict must give one weight, 0 or more, for each character")
        bits.append(-math.log2(weights[VOCABULARY.index(_VALIDATION[at])] / sum(weights)))
    return sum(bits) / len(bits)
