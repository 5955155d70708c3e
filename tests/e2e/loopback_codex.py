"""The real Codex CLI, with a dummy key, talking to a scripted Responses API in a namespace with no way out."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import ThreadingHTTPServer

from e2e.loopback_api import Turn
from e2e.machines import machine
from support import TOOLS, missing, write

CLI = TOOLS / "codex-cli/node_modules/.bin/codex"
TOKENS_A_TURN = 1100

CONFIG = """model = "scripted"
model_provider = "loopback"
[model_providers.loopback]
name = "loopback"
base_url = "http://127.0.0.1:{port}/v1"
env_key = "LOOPBACK_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


def shell(command):
    arguments = json.dumps({"cmd": command, "yield_time_ms": 30_000})
    return {"type": "function_call", "name": "exec_command", "arguments": arguments, "call_id": uuid.uuid4().hex}


def answer(**reply):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": json.dumps(reply)}]}


def error(status, kind):
    return {"type": "error", "status": status, "kind": kind}


class Response(Turn):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        step = self.server.steps.pop(0) if self.server.steps else error(401, "no_step_left")
        if step["type"] == "error":
            body = json.dumps({"error": {"type": step["kind"], "message": "scripted"}})
            self.send(step["status"], body, {"content-type": "application/json"})
            return
        usage = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": TOKENS_A_TURN}
        usage["input_tokens_details"] = {"cached_tokens": 400}
        events = {
            "response.created": {"response": {"id": "r"}},
            "response.output_item.done": {"item": step},
            "response.completed": {"response": {"id": "r", "usage": usage}},
        }
        lines = [f"event: {name}\ndata: {json.dumps({'type': name, **data})}\n\n" for name, data in events.items()]
        self.send(200, "".join(lines), {"content-type": "text/event-stream"})


class Api(ThreadingHTTPServer):
    """Answers each request with the next of `steps`."""

    def __init__(self, listener):
        super().__init__(None, Response, bind_and_activate=False)
        self.socket.close()
        self.socket = listener
        self.steps = []
        self.requests = []

    def output(self, step):
        """What the CLI told the model of a `shell` step."""
        items = (item for request in self.requests for item in request["input"])
        return next(item["output"] for item in items if item.get("call_id") == step["call_id"] and "output" in item)


@contextmanager
def real_codex(env):
    """Gives the API, and puts a `codex` that can reach nothing else on the PATH of `env`."""
    if not CLI.exists():
        missing("the Codex CLI of .ci/install-codex")
    with machine() as box, Api(box.listener()) as api:
        box.offer("codex", str(CLI), remote=False)
        write(env["HOME"], {".codex/config.toml": CONFIG.format(port=api.socket.getsockname()[1])})
        env.update(PATH=f"{box.bin}:{env['PATH']}", LOOPBACK_KEY="dummy")
        threading.Thread(target=api.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()
