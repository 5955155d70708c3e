"""What the owner and the repo tell the builder, and which ideas get an experiment."""

import re

from e2e.harness import Study, statuses
from support import write

MODEL = {
    "model.py": "RATE = 10\n\n\ndef old_helper():\n    return 5\n\n\nEXTRA = old_helper()\n",
    "bench.py": "import model\n\nprint(f'METRIC loss={abs(model.RATE - 8) + model.EXTRA}')\n",
}
BY_LOSS = ("--metric", "python3 bench.py", "--minimize")


def topics(study):
    return [event["topic"]["text"] for event in study.events("start")]


def test_the_repos_own_program_and_guides_reach_the_builder(tmp_path):
    files = {
        "program.md": "# Study\nNever touch the quokka. LOOP FOREVER.\n### Ideas to Try\n1. Anneal\n2. Clip\n",
        "CLAUDE.md": "See @docs/rules.md.\n",
        "docs/rules.md": "RULE-IMPORTED\n",
        ".claude/rules/tests.md": "---\npaths:\n  - tests/**\n---\nRULE-FOR-TESTS\n",
        "lib/CLAUDE.md": "RULE-NESTED\n",
    }
    study = Study(tmp_path, {**MODEL, **files}).init(*BY_LOSS)
    assert "The repo's own program.md steers the study too" in study.said
    write(study.lab, {"program.md": "## Hypothesis List\n- Widen\n"})
    study.run({}, {})
    assert "3 ideas found in program.md, 3 of them still to try." in study.said
    assert topics(study) == ["Widen", "Anneal"]
    prompt = study.calls("builder")[0]["prompt"]
    assert re.search(r"are the runner's job, not yours.\s+# Study\nNever touch the quokka", prompt)
    assert "From docs/rules.md:\n\nRULE-IMPORTED" in prompt
    assert "for files that match tests/**:\n\nRULE-FOR-TESTS" in prompt
    assert "read it: lib/CLAUDE.md" in prompt


def test_no_experiment_goes_to_an_idea_that_is_answered_and_a_blocked_builder_is_heard(tmp_path):
    study = Study(tmp_path, MODEL).init(*BY_LOSS, "--edit", "model.py").configure(critic=False)
    ideas = ["Tidy up", "Inline the extra constant", "Cache old_helper", "Look around", "Try the rate"]
    write(study.lab, {"program.md": "## Ideas\n" + "".join(f"- {idea}\n" for idea in ideas)})
    inlined = {
        "files": {"model.py": "RATE = 10\nEXTRA = 4\n"},
        "reply": {"description": "Inline the extra constant, and make it smaller"},
    }
    blocked = {
        "append": {"model.py": "KEY = 'ghp_" + "a1B2" * 9 + "'\n"},
        "reply": {"description": "Log in", "lessons": [{"kind": "fact", "text": "The wombat table is read twice"}]},
    }
    sweep = {
        "replace": [["model.py", "10", "12"]],
        "reply": {
            "description": "Raise the rate to 12",
            "parked": ["Rate 14", "Set the rate to 20", "Try a rate of 9"],
        },
    }
    rows = study.run(inlined, blocked, sweep, {})
    assert statuses(rows)[:3] == ["keep", "blocked", "discard"]
    assert topics(study) == ["Tidy up", "Look around", "Try the rate", "Try a rate of 9"]
    assert [event["why"] for event in study.events("dropped")] == [
        "exp0001 has done it",
        "old_helper is no longer in the code",
        "exp0003 lost by going that way",
        "exp0003 lost by going that way",
    ]
    assert 'Skipped the idea "Cache old_helper"' in study.said
    assert "exp0002's builder noted (unproven): The wombat table" in study.calls("builder")[2]["prompt"]
