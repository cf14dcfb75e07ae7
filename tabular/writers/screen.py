"""Output on a terminal, which would obey the control codes in a user's text."""

import io
import re
from typing import Any, BinaryIO, cast

_CONTROL = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xc2[\x80-\x9f]")


class _Spelling(io.RawIOBase):
    def __init__(self, terminal: BinaryIO) -> None:
        self._terminal = terminal

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._terminal.write(_CONTROL.sub(lambda code: b"\\x%02x" % code[0][-1], bytes(data)))
        return len(data)


def harmless(terminal: BinaryIO) -> BinaryIO:
    """A file that passes text on to `terminal`, with control codes spelled out."""
    return cast(BinaryIO, _Spelling(terminal))
