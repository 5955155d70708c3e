"""The manual's walk-throughs, run as they are written, with the scripted edits that their output was recorded with.

The gains are many times the noise, and only what reaches the user's branch is checked, so a busy machine does no harm.
To record a page's output again, run its test with `-s`.
"""

import re

from e2e.harness import Study
from support import ROOT, fenced_blocks, git, write


def edit(description, path, *changes):
    return {"replace": [[path, old, new] for old, new in changes], "reply": {"description": description}}


def without_figures(text):
    return re.sub(r"[\d.]+", "N", text)


def follow(study, page):
    """Paste the page's `sh` blocks into one shell, which starts in a clone of the product."""
    blocks = fenced_blocks(page)
    commands = "".join(text for language, text in blocks if language == "sh")
    write(study.env["HOME"], {".gitconfig": "[user]\nname = Test\nemail = test@example.com\n"})
    study.repo.mkdir()
    (study.repo / "examples").symlink_to(ROOT / "examples")
    printed = study.call(["sh", "-ec", f"exec 2>&1\n{commands}"], timeout=1500).stdout
    print(printed)
    for language, shown in blocks:
        if language == "text":
            first_line = shown.splitlines()[0]
            assert without_figures(first_line) in without_figures(printed)


def test_making_a_library_faster(tmp_path):
    study = Study(tmp_path)
    forgets_the_import = edit(
        "Count the words with Counter",
        "textstats.py",
        ("{item: items.count(item) for item in items}", "Counter(items)"),
    )
    adds_the_import = edit(
        "Count the words with Counter",
        "textstats.py",
        ('text."""\n', 'text."""\n\nfrom collections import Counter\n'),
    )
    wrong = edit(
        "Look for anagrams in the first 100 words", "textstats.py", ("anagrams(found)", "anagrams(found[:100])")
    )
    study.script(forgets_the_import, wrong)
    study.script(adds_the_import, role="repair")

    follow(study, "walkthrough-speed.md")

    study.repo = tmp_path / "home/textstats"
    merged = (study.repo / "textstats.py").read_text()
    assert "import Counter" in merged and "Counter(items)" in merged
    assert "found[:100]" not in merged
    assert "Count in one pass" in study.calls("builder")[0]["prompt"]
    assert git(study.repo, "status", "--porcelain") == ""


def test_tuning_a_training_script(tmp_path):
    study = Study(tmp_path)
    study.script(
        edit("Raise the learning rate to 0.3", "train.py", ("RATE = 0.02", "RATE = 0.3")),
        edit("Triple the training budget", "prepare.py", ("BUDGET = 6000", "BUDGET = 18000")),
        edit("Look back two characters", "train.py", ("ORDER = 1", "ORDER = 2")),
        edit("Raise the learning rate to 5", "train.py", ("RATE = 0.3", "RATE = 5")),
    )

    follow(study, "walkthrough-training.md")

    study.repo = tmp_path / "home/charmodel"
    merged = (study.repo / "train.py").read_text()
    assert "LEARNING_RATE = 0.3\n" in merged and "ORDER = 2 " in merged
    assert "BUDGET = 6000" in (study.repo / "prepare.py").read_text()
    assert git(study.repo, "status", "--porcelain") == ""
