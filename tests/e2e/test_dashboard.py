import json
import re
import signal
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from autoresearch.views.dashboard import shared, story
from e2e.browser import chromium
from e2e.harness import BY_SCORE, CLI, SCORE, Study, files_of, score, wait_for
from support import clean_env
from views import studies
from views.studies import AS_ONE_LINE, HOSTILE

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as browser:
        yield browser


@contextmanager
def dashboard(repo, env):
    argv = [*CLI, "dashboard", "--no-open"]
    with subprocess.Popen(argv, cwd=repo, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
        finally:
            server.terminate()


def ask(port, path, method="GET", **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        reply = connection.getresponse()
        reply.text = reply.read().decode()
        return reply


@pytest.mark.toolchain
def test_a_new_row_appears_during_a_run_and_a_click_opens_its_diff(tmp_path, browser):
    study = Study(tmp_path, SCORE).init(*BY_SCORE)
    gates = [tmp_path / "first", tmp_path / "second"]
    waits = [f"while [ ! -e '{gate}' ]; do sleep 0.1; done" for gate in gates]
    study.script(score(12, sh=waits[0], reply={"description": HOSTILE}), score(11, sh=waits[1]))
    with dashboard(study.repo, study.env) as port, study.start("run", "--max-iterations", 2) as runner:
        try:
            browser.visit(f"http://127.0.0.1:{port}/")
            browser.wait_for("#state.running")
            assert browser.texts("#rows button") == ["exp0000"]
            gates[0].touch()
            browser.wait_for('#rows tr[data-id="exp0001"]')
            assert browser.texts("#rows button") == ["exp0001", "exp0000"] and runner.poll() is None
            browser.click('#rows tr[data-id="exp0001"]')
            assert browser.wait_for("dialog[open] #diff .good") == ["+12"]
            assert browser.texts("#description") == [AS_ONE_LINE]
            assert any("10 -> 12 (+20%)" in fact for fact in browser.texts("#why dd"))
            assert browser.texts("#cards strong")[:3] == ["12", "+20%", "1"]
            assert browser.complaints() == []
        finally:
            for gate in gates:
                gate.touch()
    assert "out of date" in browser.wait_for("#problem:not([hidden])")[0]


@pytest.mark.toolchain
def test_the_shared_file_works_by_keyboard_on_a_narrow_dark_screen(tmp_path, browser):
    study = studies.Study(tmp_path / "repo").begin()
    study.add("keep", "the needle", 8.0, code="LIMIT = 1\n")
    for number in range(40):
        study.add("discard", HOSTILE * 3, 9.0 + number)
    study.add("held", "a new dependency")
    (tmp_path / "night.html").write_text(shared.html(study.lab), "utf-8")
    browser.visit((tmp_path / "night.html").as_uri(), width=360, dark=True)
    assert browser.texts("#shown") == ["25 of 43, newest first"] and browser.texts("#held button") == ["exp0042"]
    assert browser.value("document.documentElement.scrollWidth <= innerWidth")
    assert browser.value("getComputedStyle(document.body).backgroundColor") == "rgb(15, 18, 23)"
    drawn = browser.value("[...document.querySelectorAll('#chart path[stroke-width]')].map((p) => p.getAttribute('d'))")
    assert "".join(drawn).count("M") == 43
    browser.type("#search", "Needle")
    browser.press("Tab")
    browser.press("Enter")
    assert browser.wait_for("dialog[open] #diff .good") == ["+LIMIT = 1"]
    browser.press("Escape")
    assert browser.texts("dialog[open]") == [] and browser.texts(":focus") == ["exp0001"]
    assert browser.complaints() == []


def test_the_shared_file_has_no_secret_and_no_home_path(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/srv/people/kim")
    study = studies.Study(tmp_path / "repo").begin()
    paths = "/srv/people/kim/data /home/kim/data /Users/kim/data C:\\Users\\kim\\data"
    study.add("blocked", f"read {paths}", code=f"KEY = '{TOKEN}'\nDATA = '{paths}'\n", reason=f"it adds {TOKEN}")
    html = shared.html(study.lab)
    assert "kim" not in html and TOKEN not in html
    assert "+DATA = '~/data ~/data ~/data" in html and "+KEY = '[masked]'" in html
    assert not re.search(r"https?://|\bsrc=", html)


def test_a_diff_that_is_huge_or_gone_is_said_to_be(tmp_path):
    study = studies.Study(tmp_path / "repo").begin()
    huge = story.story(study.lab, study.add("held", "huge", code="line\n" * 300_000).id)
    assert len(huge.diff) == story.MAX_DIFF and "cut short" in huge.note
    assert "no longer in the repo" in story.story(study.lab, study.add("discard", "gone", commit="1" * 40).id).note


def test_the_server_only_reads_and_only_under_its_own_name(tmp_path):
    study = studies.Study(tmp_path / "repo").begin()
    study.add("blocked", "a key", code=f"KEY = '{TOKEN}'\n")
    before = files_of(study.root, skip=())
    with dashboard(study.root, clean_env(tmp_path)) as port:
        policy = ask(port, "/", Host="localhost:9000").headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'none';") and "unsafe" not in policy
        for host in ("other.test", f"127.0.0.1.other.test:{port}", ""):
            assert [ask(port, path, Host=host).status for path in ("/", "/study.json")] == [403, 403]
        for path in ("/.lab/journal.jsonl", "/../work.py", "/experiment.json?id=../x"):
            assert ask(port, path).status == 404
        assert ask(port, "/study.json", "POST").status == 501
        assert "+KEY = '[masked]'" in json.loads(ask(port, "/experiment.json?id=exp0001").text)["diff"]
    assert files_of(study.root, skip=()) == before


def test_the_page_is_sent_only_what_is_new_until_the_lab_restarts(tmp_path):
    study = studies.Study(tmp_path / "repo").begin()
    with dashboard(study.root, clean_env(tmp_path)) as port:
        version = json.loads(ask(port, "/study.json").text)["version"]
        again = f"/study.json?lab=repo&rows=1&version={version}"
        assert json.loads(ask(port, again).text) == {"version": version}
        study.add("discard", "an idea")
        assert [row[0] for row in json.loads(ask(port, again).text)["rows"]] == ["exp0001"]
        (study.root / ".lab").rename(tmp_path / "archived")
        assert "there is no lab" in ask(port, again).text
        (studies.Study(tmp_path / "another", start=3.0).root / ".lab").rename(study.root / ".lab")
        fresh = json.loads(ask(port, again).text)
        assert (fresh["known"], len(fresh["rows"]), fresh["summary"]["baseline"]) == (0, 1, 3)


def test_it_opens_the_browser_names_a_busy_port_and_ends_on_ctrl_c(tmp_path):
    study, opened = Study(tmp_path), tmp_path / "opened"
    studies.Study(study.repo)
    env = {**study.env, "BROWSER": f"sh -c 'echo %s > {opened}'"}
    # A test runner that was started in the background passes on an ignored Ctrl-C.
    listening = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*CLI, "dashboard"], cwd=study.repo, env=env, **listening) as server:
        try:
            port = wait_for(lambda: opened.exists() and re.search(r":(\d+)/\n", opened.read_text()))[1]
            assert f"cannot listen on port {port}" in study.cli("dashboard", "--port", port, code=2).stderr
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0
    assert "is no port" in study.cli("dashboard", "--port", 70000, code=2).stderr
