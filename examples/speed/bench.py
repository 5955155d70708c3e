"""Time the report on a generated text, and refuse a wrong answer."""

import os
import random
import sys
import time
from collections import Counter

import textstats

rng = random.Random(os.environ.get("AUTORESEARCH_SEED", "0"))
vocabulary = ["".join(rng.choices("aeilnrst", k=4)) for _ in range(200)]
sample = rng.choices(vocabulary, k=3000)
text = ", ".join(sample).title()

start = time.perf_counter()
result = textstats.report(text)
seconds = time.perf_counter() - start

top = sorted(Counter(sample).items(), key=lambda pair: (-pair[1], pair[0]))[:10]
groups = {}
for word in sorted(set(sample)):
    groups.setdefault(tuple(sorted(word)), []).append(word)
if result != {"words": len(sample), "top": top, "anagrams": sorted(g for g in groups.values() if len(g) > 1)}:
    sys.exit("the report is wrong")
print(f"METRIC seconds={seconds:.6f}")
