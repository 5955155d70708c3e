"""Builder steps that replay what the real CLI printed."""

import json
import time

from support import ROOT

CAPTURES = ROOT / "tests/data/claude-replies"


def captured(name, code=1, resets_in=None, **step):
    text = (CAPTURES / name).read_text()
    if name.endswith(".json"):
        text = json.dumps(json.loads(text))
    if resets_in is not None:
        text = text.replace("1798229019", str(int(time.time() + resets_in)))
    return {"stdout": text, "exit": code, **step}
