"""How well two masks agree. A mask is a set of (row, column); distances are in pixels."""

import math


def dice(found, truth):
    """Twice the overlap over the sum of the areas. Two empty masks agree."""
    return 2 * len(found & truth) / (len(found) + len(truth)) if found or truth else 1.0


def iou(found, truth):
    """The overlap over the union. Two empty masks agree."""
    return len(found & truth) / len(found | truth) if found or truth else 1.0


def landmark_error(found, truth):
    """The distance between the centroids; infinite if a mask is empty."""
    return math.dist(_centroid(found), _centroid(truth)) if found and truth else math.inf


def surface_distance(found, truth):
    """The average symmetric surface distance; infinite if a mask is empty.

    It is the mean, over the border pixels of both masks together, of the distance to the other border.
    """
    if not found or not truth:
        return math.inf
    first, second = _border(found), _border(truth)
    distances = [
        min(math.dist(pixel, other) for other in there)
        for here, there in ((first, second), (second, first))
        for pixel in here
    ]
    return math.fsum(distances) / len(distances)


def _centroid(mask):
    return [sum(axis) / len(mask) for axis in zip(*mask)]


def _border(mask):
    return [(y, x) for y, x in mask if not {(y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)} <= mask]
