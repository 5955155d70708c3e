"""Each example, started by the line in its README, reaches a keep."""

import re
import shlex
import sys

import pytest

from e2e.harness import Study, files_of, statuses
from support import ROOT


def start(tmp_path, name, *programs):
    files = {path: text for path, text in files_of(ROOT / "examples" / name).items() if "cache" not in path}
    flags = shlex.split(re.search(r"`autoresearch init(.*)`", files["README.md"].decode())[1])
    return Study(tmp_path, files, programs).init(*flags)


def edit(path, *changes):
    return {"replace": [[path, old, new] for old, new in changes]}


@pytest.mark.long
def test_speed(tmp_path):
    """Real timings. Fixing two of the three slow spots is so large a gain that no busy machine hides it."""
    study = start(tmp_path, "speed")
    wrong = edit("textstats.py", ("most_common(found, 10)", "most_common(found[:100], 10)"))
    faster = edit(
        "textstats.py",
        ("for item in items}", "for item in set(items)}"),
        ("if sorted(other) ==", "if other[0] in word and sorted(other) =="),
    )
    assert statuses(study.run(wrong, faster)) in (["crash", "keep"], ["crash", "provisional", "keep"])


@pytest.mark.toolchain
def test_javascript(tmp_path):
    study = start(tmp_path, "javascript", "node", "npm")
    rows = study.run(edit("duration.js", ('parts.join(" ")', 'parts.join(" ") || "0s"')))
    assert statuses(rows) == ["keep"]
    assert "formats zero" in rows[0]["reason"]


@pytest.mark.long
def test_training(tmp_path):
    study = start(tmp_path, "training")
    assert "train.py" in study.said and "prints" in study.said
    assert statuses(study.run(edit("train.py", ("LEARNING_RATE = 0.02", "LEARNING_RATE = 0.3")))) == ["keep"]
    keep = study.events("result")[-1]
    assert keep["certificate"]["before"] > 3 > 2.4 > keep["certificate"]["after"]
    assert keep["score"]["metrics"]["num_params"] == 484


def test_segmentation(tmp_path):
    study = start(tmp_path, "segmentation")
    study.call([sys.executable, "-B", "-m", "unittest", "test_measures"])
    # From MedPy 0.5.2 (dc, jc, assd) and SciPy's center_of_mass on the same masks.
    independent = {"dice": 0.762755, "iou": 0.676229, "landmark_error": 0.302526, "surface_distance": 0.623101}
    metrics = study.events("baseline")[0]["baseline"]["score"]["metrics"]
    assert {name: metrics[name] for name in independent} == pytest.approx(independent, abs=1e-6)

    assert statuses(study.run(edit("segment.py", ("0.55", "0.48")))) == ["keep"]
    assert study.events("result")[-1]["certificate"]["interval"]["cases"] == 48
    assert "contrast=faint" in study.calls("builder")[0]["prompt"]
