"""Score `segment` on every scan: one CASE line each, then the means."""

import json
import math
from statistics import fmean

import measures
from scans import SIDE, scans
from segment import segment

FARTHEST = math.hypot(SIDE, SIDE)  # what an empty answer costs, so that finding nothing never lowers a mean


def main():
    rows = []
    for name, slices, image, truth in scans():
        found = set(segment(image))
        row = {
            "dice": measures.dice(found, truth),
            "iou": measures.iou(found, truth),
            "landmark_error": min(measures.landmark_error(found, truth), FARTHEST),
            "surface_distance": min(measures.surface_distance(found, truth), FARTHEST),
        }
        print("CASE", json.dumps({"id": name, "score": row["dice"], "slices": slices}))
        rows.append(row)
    for measure in rows[0]:
        print(f"METRIC {measure}={fmean(row[measure] for row in rows):.6f}")


if __name__ == "__main__":
    main()
