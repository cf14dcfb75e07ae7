"""A text file as UTF-8, cut into chunks of whole records."""

import codecs
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ...runtime.errors import DataError, UsageError
from .. import limits
from ..sources.source import NO_ROOM, Source, no_temporary_room, scratch_file

CHUNK_BYTES = 1 << 21  # a thread has a few in hand, parsed and not, within its memory budget
# Each column of each chunk costs Arrow a fixed time, so a wide table takes larger chunks: by one
# size for this many columns, up to what fits a thread's share of the memory budget.
_COLUMNS_PER_SIZE, _MOST_SIZES = 500, 4
_ENCODING_SAMPLE = 1 << 20  # a bound on the time that the detection takes
_LOOK_BACK = 512  # bytes; a few cells, among which one quote is usually unambiguous
BOM = codecs.BOM_UTF8
# A quoted cell goes on after \", which cannot be the end of a path such as "C:\".
_ESCAPED_QUOTE = re.compile(
    rb'"(?<![^,;|\t\r\n]")[^"\r\n]*+(?<=\\)"'
    rb'(?:[^,;|\t\r\n"]|"(?![^,;|\t\r\n])|[,;|] [^"\r\n]*+"(?![^,;|\t\r\n]))'
)


class Chunk(NamedTuple):
    offset: int
    data: bytes

    @property
    def text(self) -> str:
        return decode(self.data)


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 survive, so that `encode` hands them back as they came."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def readable(text: str) -> str:
    """With a replacement mark for any bytes that `decode` could not read."""
    return text if text.isascii() else encode(text).decode(errors="replace")


def with_quotes_doubled(data: bytes) -> bytes:
    r"""With `""` for `\"`, where a cell shows that quotes are escaped so. The length stays."""
    if b"\\" not in data or not _ESCAPED_QUOTE.search(data):
        return data
    return b"\\\\".join(part.replace(b'\\"', b'""') for part in data.split(b"\\\\"))


@dataclass(frozen=True)
class TextFile:
    name: str
    path: Path  # in UTF-8
    encoding: str = "utf-8"  # of the original

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    @property
    def start(self) -> int:
        """The offset of the text, after any byte order mark."""
        return len(BOM) if self.read(0, len(BOM)) == BOM else 0

    def read(self, start: int, end: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(end - start)

    def chunks(
        self, start: int, end: int, delimiter: str | None, width: int = 1
    ) -> Iterator[Chunk]:
        """Consecutive chunks of whole records, or of whole lines with no `delimiter`."""
        size = usual = CHUNK_BYTES * min(1 + width // _COLUMNS_PER_SIZE, _MOST_SIZES)
        with self.path.open("rb") as file:
            while start < end:
                file.seek(start)
                data = file.read(min(size, end - start))
                data = with_quotes_doubled(data) if delimiter else data
                last = len(data) < size or start + size == end
                cut = len(data) if last else _line_start(data, len(data) - 1)
                if delimiter:
                    cut = self._outside_quotes(Chunk(start, data), cut, delimiter, last)
                if cut:
                    yield Chunk(start, data[:cut])
                    start, size = start + cut, usual
                elif last:
                    raise DataError(f"{self.name} changed while it was read. Try again.")
                elif size < limits.LINE_BYTES:
                    size = min(2 * size, limits.LINE_BYTES)
                else:
                    raise DataError(
                        f"{self.name}, line {self.line_at(start)}: the line, or a quote that it "
                        f"opens, runs past the limit of {limits.LINE_BYTES >> 20} MiB. "
                        "Close the quote, or save the table as NPY or Parquet."
                    )

    def _outside_quotes(self, chunk: Chunk, cut: int, delimiter: str, is_last: bool) -> int:
        """The last start of a line, up to `cut`, that lies in no quoted cell."""
        while (closed := _closed_length(chunk.data, cut, delimiter)) < cut:
            if is_last:
                line = self.line_at(chunk.offset + closed)
                raise DataError(f"{self.name}, line {line}: a quote is never closed. Close it.")
            cut = _line_start(chunk.data, closed)
        return cut

    def convertible(self, chunk: Chunk) -> Chunk:
        """The chunk as valid UTF-8. Text further down may contradict the file's start."""
        if self.encoding != "utf-8":
            return chunk._replace(data=chunk.data.decode(errors="replace").encode())
        try:
            chunk.data.decode()
        except UnicodeDecodeError as error:
            raise DataError(
                f"{self.name}, line {self.line_at(chunk.offset + error.start)}: the text is not "
                "UTF-8, so --out cannot convert it. Give its --encoding, such as cp1252."
            ) from error
        return chunk

    def line_at(self, offset: int) -> int:
        """The number, from 1, of the line that holds a byte."""
        return 1 + sum(
            data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
            for _, data in self.chunks(0, offset, None)
        )


def as_text(source: Source, encoding: str | None) -> TextFile:
    """The source's text, through a temporary copy if it is not UTF-8."""
    try:
        codec = codecs.lookup(encoding or _find_encoding(source)).name
        if codec in ("utf-8", "utf-8-sig", "ascii"):
            return TextFile(source.name, source.path)
        copy = scratch_file(source.cleanup)
        # Windows-1252 lacks five bytes. They pass as they are, and read as a replacement mark.
        errors = "surrogateescape" if codec == "cp1252" else "strict"
        with (
            source.path.open(encoding=codec, errors=errors, newline="") as original,
            copy.open("w", encoding="utf-8", errors=errors, newline="") as recoded,
        ):
            shutil.copyfileobj(original, recoded)
    except LookupError as error:
        raise UsageError(f"--encoding {encoding} is unknown. Try utf-8 or cp1252.") from error
    except UnicodeError as error:
        raise DataError(f"{source.name} is not {codec} text. Give its --encoding.") from error
    except OSError as error:
        if error.errno in NO_ROOM:
            raise no_temporary_room(f"a copy of {source.name}", error) from error
        raise
    return TextFile(source.name, copy, codec)


def _find_encoding(source: Source) -> str:
    from charset_normalizer import from_bytes

    with source.path.open("rb") as file:
        sample = file.read(_ENCODING_SAMPLE)
    if len(sample) == _ENCODING_SAMPLE:  # end between characters: before an even ASCII byte
        sample = sample[: next((i for i in range(len(sample) - 2, 0, -2) if sample[i] < 128), 0)]
    unicode = from_bytes(sample, cp_isolation=["utf_8", "utf_16"]).best()
    return unicode.encoding if unicode else "cp1252"


def _line_start(data: bytes, at: int) -> int:
    """Where the line that holds byte `at` begins."""
    newline = data.rfind(b"\n", 0, at)
    end = at - 1 if data[at] == ord("\n") else at  # the \r of this line's own \r\n starts none
    return max(newline, data.rfind(b"\r", newline + 1, end)) + 1


def _closed_length(data: bytes, end: int, delimiter: str) -> int:
    """How much of `data[:end]` comes before a quoted cell that it leaves open."""
    last = data.rfind(b'"', 0, end)
    if last < 0 or delimiter.startswith(" "):
        return end
    # A quote opens a cell only at the cell's start. So none is open after a lone quote elsewhere,
    # whether that one closes a cell or is a character, as in 5" nails.
    mark = re.escape(delimiter.encode())
    lone = re.compile(rb'[^%s\r\n "]"(?!")' % mark).search(data, max(0, last - _LOOK_BACK), end)
    opens = rb"(?:(?<![^%s\r\n])|(?<=%s ))" % (mark, mark)
    cells = re.compile(rb'(?:[^"]++|%s"(?:[^"]++|"")*+"|(?!%s)")*+' % (opens, opens))
    closed = cells.match(data, lone.end() if lone else 0, end)
    return closed.end() if closed else 0
