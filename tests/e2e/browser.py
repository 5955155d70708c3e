"""Real headless Chromium, driven through chromedriver's HTTP protocol."""

import base64
import json
import os
import re
import signal
import subprocess
import time
import urllib.request
from contextlib import contextmanager

from e2e.harness import CLI
from support import clean_env, need

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]  # fmt: skip
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "Escape": "\ue00c"}
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Browser:
    def __init__(self, url):
        self.url = url

    def call(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Content-Type": "application/json"}, method=method)
        with direct.open(request, timeout=120) as reply:
            return json.load(reply)["value"]

    def visit(self, url, width=1280, height=900, dark=False):
        self.devtools(
            "Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False
        )
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.devtools("Emulation.setEmulatedMedia", features=[scheme])
        self.complaints()
        self.call("/url", {"url": "about:blank"})  # an address that differs only after "#" would load nothing
        self.call("/url", {"url": url})

    def reload(self):
        self.call("/refresh", {})

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def value(self, expression, *arguments):
        return self.call("/execute/sync", {"script": f"return {expression}", "args": arguments})

    def texts(self, selector):
        return self.value("[...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def wait_for(self, selector, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := self.texts(selector)):
            assert time.monotonic() < deadline, f"{selector} never appeared: {self.complaints()}"
            time.sleep(0.1)
        return found

    def element(self, selector):
        return "/element/" + next(iter(self.call("/element", {"using": "css selector", "value": selector}).values()))

    def click(self, selector):
        self.call(self.element(selector) + "/click", {})

    def type(self, selector, text):
        self.call(self.element(selector) + "/value", {"text": text})

    def press(self, key):
        strokes = [{"type": kind, "value": KEYS[key]} for kind in ("keyDown", "keyUp")]
        self.call("/actions", {"actions": [{"type": "key", "id": "keys", "actions": strokes}]})

    def box(self, selector):
        """Where an element is on the screen: top, bottom, left, right, width and height."""
        return self.value("document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)

    def complaints(self):
        """Script errors and refusals by the content security policy, since the last call."""
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"}) if entry["level"] == "SEVERE"]

    def screenshot(self):
        return base64.b64decode(self.call("/screenshot"))


@contextmanager
def chromium(scratch):
    flags = [*FLAGS, f"--user-data-dir={scratch / 'profile'}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    options = {
        "goog:chromeOptions": {"binary": need("chromium"), "args": flags},
        "goog:loggingPrefs": {"browser": "ALL"},
    }
    # Chromium puts a socket in TMPDIR, whose path must be short.
    env = {name: value for name, value in clean_env(scratch).items() if name != "TMPDIR"}
    argv = [need("chromedriver"), "--port=0"]
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True) as driver:
        try:
            port = next(found[1] for line in driver.stdout if (found := re.search(r"successfully on port (\d+)", line)))
            browser = Browser(f"http://127.0.0.1:{port}/session")
            browser.url += "/" + browser.call("", {"capabilities": {"alwaysMatch": options}})["sessionId"]
            yield browser
            browser.call("", method="DELETE")
        finally:
            os.killpg(driver.pid, signal.SIGKILL)


@contextmanager
def dashboard(repo, env):
    """Serve a lab's page, and yield the port."""
    argv = [*CLI, "dashboard", "--no-open"]
    with subprocess.Popen(argv, cwd=repo, env=env, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())[1])
        finally:
            server.terminate()
