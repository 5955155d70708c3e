"""Whether there is room in `TMPDIR`, which holds every program's output and most programs' scratch files."""

from __future__ import annotations

import errno
import os
import tempfile

from autoresearch.errors import Outage

_ROOM_NEEDED = 256 << 10


def require_room() -> None:
    """Raise `Outage` if the folder is full. It tries a write, since a quota does not show as a lack of free space."""
    try:
        with tempfile.TemporaryFile(dir=_folder()) as file:
            file.write(bytes(_ROOM_NEEDED))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise Outage(f"the temporary folder {_folder()} is full; free some space there") from None
        raise


def _folder() -> str:
    """Python passes over a `TMPDIR` that is full when it starts, but the programs that we run do not."""
    named = os.environ.get("TMPDIR", "")
    return named if os.access(named, os.W_OK) and os.path.isdir(named) else tempfile.gettempdir()
