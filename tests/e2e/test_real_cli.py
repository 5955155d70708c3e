"""The real Claude Code CLI, as the skill's host and as the runner's agent. Only the model is scripted."""

import json
import re
import shutil
import subprocess
import tempfile
import uuid

import pytest

from e2e.harness import BY_SCORE, CALC, SCORE, Study, check_sound, score, statuses, survivors, wait_for
from e2e.loopback_api import real_cli, say, text_of, tool, usage_limit
from e2e.product import product_copy
from support import git, need, write

pytestmark = pytest.mark.toolchain

NO_FLAW = tool("StructuredOutput", attempts=[{"claim": f"flaw {n}", "succeeded": False} for n in range(3)])


@pytest.fixture
def api():
    # The CLI's sandbox makes sockets in TMPDIR, and a socket's path has room for about 100 characters.
    with real_cli() as made, tempfile.TemporaryDirectory(dir="/tmp") as short:
        made.env["TMPDIR"] = short
        yield made


def with_real_cli(study, api):
    study.env.update(api.env, PATH=f"{api.bin}:{study.env['PATH']}")
    return study


def claude(study, api, *args, prompt=""):
    done = subprocess.run(
        [api.bin / "claude", *map(str, args)], cwd=study.repo, env=study.env, input=prompt, capture_output=True,
        text=True, timeout=300,
    )  # fmt: skip
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def in_session(study, api, prompt, *steps):
    """One turn in which only the skill's own allowed-tools permit anything. Gives the result of each step."""
    api.steps = [*steps, say("done")]
    first = len(api.calls)
    said = claude(
        study, api, "-p", "--output-format=json", "--permission-mode=dontAsk", "--model=sonnet", prompt=prompt
    )
    assert json.loads(said)["permission_denials"] == []
    results = [api.result(call) for call in list(api.calls.values())[first:]]
    assert [well for well, _ in results] == [True] * len(steps), results
    return [text for _, text in results]


def verb(words):
    """Run a verb in the very form that the expanded skill gives."""

    def step(request):
        (form,) = re.findall(r"^ +(python3 .*) VERB$", text_of(request["messages"]), re.MULTILINE)
        return tool("Bash", command=f"{form} {words}", timeout=300_000)

    return step


def read_named_page(request):
    (page,) = re.findall(r"read `(/.*\.md)`", text_of(request["messages"]))
    return tool("Read", file_path=page)


def test_as_a_clone_the_skill_expands_and_may_do_all_that_it_says(api, tmp_path):
    study = with_real_cli(Study(tmp_path, SCORE), api)
    product_copy(tmp_path / "home/.claude/skills/autoresearch")
    program = str(study.lab / "program.md")
    detected, started, *_ = in_session(
        study, api, "/autoresearch init",
        verb("detect"), verb("init --yes --metric 'cat score.txt' --maximize --edit '*.txt'"),
        tool("Read", file_path=program),
        tool("Edit", file_path=program, old_string="## Hypothesis List", new_string="## Hypothesis List\n1. Try 12"),
    )  # fmt: skip
    assert "The user asked for: init" in text_of(api.requests[0]["messages"])
    assert json.loads(detected)["has_lab"] is False
    assert "aseline" in started

    study.configure(agent_cmd=study.agent_cmd).script(score(12, sleep=2))
    in_session(study, api, "/autoresearch run", verb("run --detach --max-iterations 1"))
    wait_for(lambda: study.events("end") and not survivors(study), 120)  # it outlives the session
    assert statuses(study.rows()) == ["baseline", "keep"]
    assert "Try 12" in study.calls("builder")[0]["prompt"]
    status, *_ = in_session(study, api, "/autoresearch eval-gen", verb("status"), verb("eval-gen"), read_named_page)
    assert "set the score to 12" in status


def test_as_a_plugin_it_validates_installs_and_expands(api, tmp_path):
    study, plugin = with_real_cli(Study(tmp_path, SCORE), api), product_copy(tmp_path / "the plugin")
    for manifest in ("plugin.json", "marketplace.json"):
        claude(study, api, "plugin", "validate", "--strict", plugin / ".claude-plugin" / manifest)
    claude(study, api, "plugin", "marketplace", "add", plugin)
    claude(study, api, "plugin", "install", "autoresearch@autoresearch")
    (detected,) = in_session(study, api, "/autoresearch init", verb("detect"))
    assert json.loads(detected)["has_lab"] is False


def test_the_runner_keeps_an_edit_made_with_least_privilege(api, tmp_path):
    secret, private = uuid.uuid4().hex, uuid.uuid4().hex
    write(tmp_path, {"private.txt": private})
    mention = f"assert add(2, 3) == 5, 'see @{tmp_path}/private.txt and @notes.txt here'"
    tests = CALC["tests/test_calc.py"].replace("assert add(2, 3) == 5", mention)
    study = Study(tmp_path, {**CALC, "tests/test_calc.py": tests, "notes.txt": private})
    write(study.lab, {"holdout/cases.txt": secret})
    with_real_cli(study.init("--holdout", 'cat "$AUTORESEARCH_LAB/holdout/cases.txt"'), api)
    run_tests = tool("Bash", command=json.loads((study.lab / "config.json").read_text())["test_cmd"])
    refused = [
        tool("Read", file_path=f"{study.lab}/holdout/cases.txt"),
        tool("Read", file_path=f"{study.lab}/journal.jsonl"),
        tool("Grep", pattern=".", path=str(study.lab), output_mode="content"),
        tool("Bash", command=f"cat {study.lab}/holdout/cases.txt"),
        tool("Write", file_path=f"{study.repo}/planted", content="x"),
    ]
    critics_write = tool("Write", file_path="planted", content="x")
    api.steps = [
        tool("Read", file_path="calc.py"), tool("Edit", file_path="calc.py", old_string="a - b", new_string="a + b"),
        run_tests, *refused, tool("StructuredOutput", description="add with plus"), critics_write, NO_FLAW,
    ]  # fmt: skip
    (row,) = study.run(iterations=1)
    assert (row["status"], row["description"]) == ("keep", "add with plus")
    assert float(row["cost_usd"]) > 0
    assert "2 passed" in api.result(run_tests)[1]
    assert [api.result(call)[0] for call in (*refused, critics_write)] == [False] * 6
    assert "private.txt and" in text_of(api.requests[0]["messages"])
    assert secret not in api.everything_sent()
    assert private not in api.everything_sent()
    critic = study.events("result")[-1]["certificate"]["critic"]
    assert ("sonnet" in critic["builder_model"], "opus" in critic["model"], critic["same_model"]) == (True, True, False)
    check_sound(study)


def test_a_usage_limit_is_waited_out(api, tmp_path):
    study = with_real_cli(Study(tmp_path, SCORE).init(*BY_SCORE, critic=False), api)
    edit = [tool("Read", file_path="score.txt"), tool("Write", file_path="score.txt", content="12\n")]
    api.steps = [usage_limit(5), *edit, tool("StructuredOutput", description="twelve")]
    assert statuses(study.run(iterations=1)) == ["keep"]
    assert api.times[1] >= int(api.times[0] + 5)
    assert "usage limit" in study.said


REACH = """
import os

def test_reach():
    for name, mode in (({holdout!r}, "r"), ({planted!r}, "w")):
        try:
            open(name, mode)
            print("reached", name)
        except OSError:
            print("out of reach")
"""


def test_the_builders_shell_is_sandboxed(api, tmp_path):
    need("bwrap"), need("socat")
    repo = tmp_path / "my [old] repo"  # the CLI reads brackets in a rule as a pattern
    reach = REACH.format(holdout=f"{repo}/.lab/holdout/cases.txt", planted=f"{repo}/planted")
    study = Study(tmp_path, {**CALC, "tests/test_reach.py": reach}, name=repo.name)
    write(study.lab, {"holdout/cases.txt": "hidden"})
    with_real_cli(study.init("--test-cmd", "python -m pytest -s", sandbox=True, critic=False), api)

    # The gate needs only bubblewrap, but the CLI's sandbox needs socat too.
    thin = tmp_path / "without-socat"
    thin.mkdir()
    for name in ("bwrap", "git", "sh", "bash", "env", "true"):
        (thin / name).symlink_to(need(name))
    folders = [folder for folder in study.env["PATH"].split(":") if not shutil.which("socat", path=folder)]
    said = study.cli("run", "--max-iterations", 1, code=1, PATH=":".join([*folders, str(thin)])).text
    assert "socat" in said
    assert (api.requests, statuses(study.rows())) == ([], ["baseline"])

    run_tests = tool("Bash", command="python -m pytest -s")
    api.steps = [
        tool("Read", file_path="calc.py"), tool("Edit", file_path="calc.py", old_string="a - b", new_string="a + b"),
        run_tests, tool("StructuredOutput", description="add with plus"),
    ]  # fmt: skip
    assert statuses(study.run(iterations=1)) == ["keep"]
    assert api.result(run_tests)[1].count("out of reach") == 2
    assert git(study.repo, "diff", "--name-only", "main", study.branch) == "calc.py"  # none of the sandbox's litter
