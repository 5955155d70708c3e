"""Each way to log in, through the real CLI: the run against plain `claude -p`. Every credential is a dummy."""

import json
import subprocess

import pytest

from e2e.harness import BY_SCORE, SCORE, Study
from e2e.loopback_api import real_cli, say, tool
from support import write

pytestmark = pytest.mark.toolchain

PERSONAL = "sk-ant-oat01-personal"
SUBSCRIPTION = {
    "claudeAiOauth": {
        "accessToken": PERSONAL,
        "refreshToken": "dummy",
        "expiresAt": 4102444800000,
        "scopes": ["user:inference"],
        "subscriptionType": "max",
    }
}


def set_up(study, user, local):
    """Write the user's settings, with a hook that no run may load, and those of the checkout."""
    hook = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {study.scratch}/hooked"}]}]}
    write(study.env["HOME"], {".claude/settings.json": json.dumps({**user, "hooks": hook})})
    write(study.repo, {".claude/settings.local.json": json.dumps(local)})


def test_a_run_logs_in_where_plain_claude_does_or_stops_with_the_reason(tmp_path):
    study = Study(tmp_path, SCORE).init(*BY_SCORE, critic=False, builder_shell=False)
    write(study.env["HOME"], {".claude/.credentials.json": json.dumps(SUBSCRIPTION)})
    # A helper runs in the checkout and in the user's environment, which lacks this variable of the tree's.
    write(study.repo, {"get-key.sh": "echo helpers-key$GIT_CEILING_DIRECTORIES\n"})
    with real_cli() as api:
        del api.env["CLAUDE_CODE_OAUTH_TOKEN"]
        study.env.update(api.env, PATH=f"{api.bin}:{study.env['PATH']}")
        # The servers are told apart by the path of their URL.
        gateway = {"ANTHROPIC_BASE_URL": api.env["ANTHROPIC_BASE_URL"] + "/gateway", "ANTHROPIC_AUTH_TOKEN": "token"}
        overridden = {"env": {**gateway, "ANTHROPIC_AUTH_TOKEN": "old"}}
        ways = {  # the environment, the user's settings, the checkout's, and the server and credential that they mean
            "subscription": ({}, {}, {}, ("", PERSONAL)),
            "key": ({"ANTHROPIC_API_KEY": "key"}, {}, {}, ("", "key")),
            "key helper": ({}, {"apiKeyHelper": "sh get-key.sh"}, {}, ("", "helpers-key")),
            "gateway by environment": (gateway, {}, {}, ("/gateway", "token")),
            "gateway by settings": ({}, overridden, {"env": {"ANTHROPIC_AUTH_TOKEN": "token"}}, ("/gateway", "token")),
        }
        for way, (env, user, local, (server, credential)) in ways.items():
            set_up(study, user, local)
            api.steps = [say("hello")]
            plain = [api.bin / "claude", "-p", "hello"]
            subprocess.run(plain, cwd=study.repo, env={**study.env, **env}, input=b"", capture_output=True, check=True)
            assert api.logins.pop() == (server, {credential}), way
            (tmp_path / "hooked").unlink()

            study.configure(use_api_key=False)
            if way != "subscription":
                assert "use_api_key" in study.cli("run", "--max-iterations", 1, code=1, **env).stderr, way
                study.configure(use_api_key=True)
            api.steps = [tool("StructuredOutput", description="nothing", gave_up=True)]
            study.cli("run", "--max-iterations", 1, **env)
            assert api.logins == [(server, {credential})], way
            assert not (tmp_path / "hooked").exists()
            api.logins.clear()


def test_doctor_asks_with_the_runs_own_settings(tmp_path):
    study = Study(tmp_path, SCORE)
    set_up(study, {"apiKeyHelper": "echo helpers-key"}, {})
    with real_cli() as api:
        del api.env["CLAUDE_CODE_OAUTH_TOKEN"], api.env["ANTHROPIC_BASE_URL"]
        study.env.update(api.env, PATH=f"{api.bin}:{study.env['PATH']}")
        said = study.cli("doctor", code=1).stdout
        assert "FAIL claude is not logged in" in said and "apiKeyHelper is not passed on" in said
        study.init(*BY_SCORE, use_api_key=True)
        assert "logged in; billing: API key (apiKeyHelper)" in study.cli("doctor").stdout
