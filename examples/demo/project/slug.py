import re


def slugify(title):
    """Turn a title into the last part of a URL."""
    return re.sub(r"[^a-z0-9]", "-", title.lower())
