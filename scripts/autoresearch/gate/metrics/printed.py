"""What one run of a metric command printed, as text that can be searched in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from autoresearch.ansi import strip_ansi
from autoresearch.system.process import Output, ProcessResult

Stream = Literal["stdout", "stderr"]
STREAMS: tuple[Stream, ...] = ("stdout", "stderr")

BLOCK_BYTES = 1 << 20
MAX_LINE = 1 << 16  # a longer line is cut short
TAIL_BYTES = 1 << 16


@dataclass(frozen=True)
class Printed:
    """The text has no colours, and every line has a newline on both sides, so a pattern can start with one."""

    ran: ProcessResult
    command: str  # it may name a file that holds its report
    cwd: Path
    editable: bool = False  # the command's script may be edited, and so may change the length of its log

    def blocks(self, *streams: Stream) -> Iterator[str]:
        """Whole lines, many at a time, so that regular expressions do the scanning."""
        for stream in streams:
            output = self._output(stream)
            offset = 0
            unfinished = b""
            while data := output.read(offset, BLOCK_BYTES):
                offset += len(data)
                lines, newline, unfinished = (unfinished + data).replace(b"\r", b"\n").rpartition(b"\n")
                unfinished = unfinished[:MAX_LINE]
                if newline:
                    yield _clean(lines.decode(errors="replace"))
            yield _clean(unfinished.decode(errors="replace"))

    def tail(self, stream: Stream) -> str:
        """The last lines, where a program prints its summary."""
        output = self._output(stream)
        text = output.tail(TAIL_BYTES).replace("\r", "\n")
        if output.size > TAIL_BYTES:
            text = text.partition("\n")[2]  # the first line has lost its start
        return _clean(text)

    def _output(self, stream: Stream) -> Output:
        return self.ran.stdout if stream == "stdout" else self.ran.stderr


def _clean(text: str) -> str:
    return "\n" + strip_ansi(text).lstrip("\ufeff") + "\n"
