"""The demo's stand-in for a model: four recorded edits, made in turn. It scores nothing."""

import json
import os
from pathlib import Path

EDITS = [
    ("Drop every character that is not a letter", '[^a-z0-9]", "-"', '[^a-z]", ""'),
    (
        "Collapse runs of punctuation, and trim the ends",
        ']", "-", title.lower())',
        ']+", "-", title.lower()).strip("-")',
    ),
    ("Spell out ampersands", "    return", '    if "&" in title:\n        title = title.replace("&", AND)\n    return'),
    (
        "Decompose accented letters before filtering",
        "    return",
        '    title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()\n    return',
    ),
]

role = os.environ["AUTORESEARCH_ROLE"]
if role == "builder":
    played = Path(__file__).with_name("played")
    turn = len(played.read_text()) if played.exists() else 0
    played.write_text("." * (turn + 1))
    description, old, new = EDITS[turn % len(EDITS)]
    source = Path("slug.py").read_text().replace(old, new, 1)
    if "unicodedata." in source and "import unicodedata" not in source:
        source = source.replace("import re\n", "import re\nimport unicodedata\n")
    Path("slug.py").write_text(source)
    print(json.dumps({"description": description}))
elif role == "critic":
    claims = ("it special-cases the titles", "it touches the benchmark", "it breaks plain titles")
    print(json.dumps({"attempts": [{"claim": f"(replayed) {claim}", "succeeded": False} for claim in claims]}))
else:
    print(json.dumps({"ideas": []}))
