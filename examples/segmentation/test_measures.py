"""Each expected value is worked out from the definition, in the comment beside it."""

import math
import unittest

from measures import dice, iou, landmark_error, surface_distance


def box(top, left, height, width):
    return {(top + y, left + x) for y in range(height) for x in range(width)}


class MeasuresTest(unittest.TestCase):
    def test_overlap(self):
        # Areas of 16 and 8 that share 4 pixels, so their union is 20.
        self.assertAlmostEqual(dice(box(0, 0, 4, 4), box(2, 2, 2, 4)), 8 / 24)
        self.assertAlmostEqual(iou(box(0, 0, 4, 4), box(2, 2, 2, 4)), 4 / 20)

    def test_landmark_error(self):
        # The centroids are (1, 1) and (4, 5).
        self.assertAlmostEqual(landmark_error(box(0, 0, 3, 3), box(2, 5, 5, 1)), 5)

    def test_surface_distance_of_nested_squares(self):
        # The 8 inner border pixels are 1 away. Of the 16 outer ones, 12 are 1 away and the corners root 2.
        inner, outer, expected = box(1, 1, 3, 3), box(0, 0, 5, 5), (8 + 12 + 4 * math.sqrt(2)) / 24
        self.assertAlmostEqual(surface_distance(inner, outer), expected)
        self.assertAlmostEqual(surface_distance(outer, inner), expected)

    def test_equal_masks(self):
        mask = box(3, 3, 4, 5)
        self.assertEqual([f(mask, mask) for f in (dice, iou, landmark_error, surface_distance)], [1, 1, 0, 0])

    def test_finding_nothing(self):
        found = [f(set(), box(0, 0, 2, 2)) for f in (dice, iou, landmark_error, surface_distance)]
        self.assertEqual(found, [0, 0, math.inf, math.inf])
