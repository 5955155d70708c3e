"""Predict the next character with a softmax over n-gram features, trained by gradient descent."""

import math
import time
from collections import defaultdict

from prepare import VOCABULARY, evaluate_bpb, examples

LEARNING_RATE = 0.02
ORDER = 1  # the longest n-gram that is a feature

weights = defaultdict(lambda: [0.0] * len(VOCABULARY))


def features(context):
    return [context[-length:] for length in range(1, ORDER + 1)]


def predict(context):
    logits = [sum(column) for column in zip(*(weights[feature] for feature in features(context)))]
    largest = max(logits)
    odds = [math.exp(logit - largest) for logit in logits]
    total = sum(odds)
    return [value / total for value in odds]


def learn(context, target):
    gradient = predict(context)
    loss = -math.log(gradient[target])
    gradient[target] -= 1
    for feature in features(context):
        weights[feature] = [weight - LEARNING_RATE * slope for weight, slope in zip(weights[feature], gradient)]
    return loss


def main():
    start, smoothed = time.perf_counter(), 0.0
    for step, (context, target) in enumerate(examples(), 1):
        smoothed += (learn(context, target) - smoothed) / min(step, 200)
        if step % 1000 == 0:
            print(f"\rstep {step:05d} | loss: {smoothed:.4f}", end="", flush=True)
    seconds = time.perf_counter() - start
    print("\n---")
    print(f"val_bpb:          {evaluate_bpb(predict):.6f}")
    print(f"training_seconds: {seconds:.2f}")
    print(f"num_params:       {len(weights) * len(VOCABULARY)}")


if __name__ == "__main__":
    main()
