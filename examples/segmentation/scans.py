"""Generated scans: a bright ellipse on a darker ground, under noise."""

import itertools
import random

SIDE = 24
RADII = {"small": (3, 4.5), "large": (6, 8)}
BRIGHTNESS = {"faint": 0.52, "clear": 0.8}
GROUND, NOISE = 0.25, 0.1


def scans(seed=0, repeats=12):
    """Yield (id, slices, image, true mask). An image is a list of rows; a mask is a set of (row, column)."""
    rng = random.Random(seed)
    for number, (_, size, contrast) in enumerate(itertools.product(range(repeats), RADII, BRIGHTNESS)):
        y, x = rng.uniform(9, SIDE - 10), rng.uniform(9, SIDE - 10)
        height, width = rng.uniform(*RADII[size]), rng.uniform(*RADII[size])
        pixels = itertools.product(range(SIDE), repeat=2)
        mask = {(row, column) for row, column in pixels if ((row - y) / height) ** 2 + ((column - x) / width) ** 2 <= 1}
        image = [
            [rng.gauss(BRIGHTNESS[contrast] if (row, column) in mask else GROUND, NOISE) for column in range(SIDE)]
            for row in range(SIDE)
        ]
        yield f"scan{number:02d}", {"size": size, "contrast": contrast}, image, mask
