"""JSON Lines, and JSON documents that hold rows or records."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa

from ....runtime.errors import DataError, NoRowsError
from ...text.file import TextFile
from .arrays import arrow_array, spelled_array
from .frame import TableStore


def read_json(file: TextFile, header: bool | None) -> TableStore:
    """Arrow's own parser takes only lines of records, and turns some of their text into dates."""
    names: list[str] = []
    pieces: list[dict[str, Any]] = []
    try:
        for items in _batches(file):
            if not pieces and _starts_with_names(items, header):
                names = list(map(str, items.pop(0)))
            if items:
                pieces.append(_columns(items, pieces[0] if pieces else None, file.name))
    except RecursionError as error:
        raise DataError(f"{file.name} is nested too deeply. Save one record a line.") from error
    fields = list(dict.fromkeys(chain.from_iterable(pieces)))
    if not fields:
        raise NoRowsError(f"There are no data rows in {file.name}.")
    if names and len(names) != len(fields):
        raise _not_rows(file.name)
    lengths = [len(next(iter(piece.values()))) for piece in pieces]
    columns = [
        _joined([piece.get(field, pa.nulls(n)) for piece, n in zip(pieces, lengths, strict=True)])
        for field in fields
    ]
    labels = [name.encode(errors="replace").decode() for name in names or fields]
    return TableStore.of(pa.table(columns, labels), file.name, flatten=True)


def _batches(file: TextFile) -> Iterator[list[Any]]:
    """The rows or records, a chunk of lines at a time if each has a line of its own."""
    with file.path.open("rb") as stream:
        stream.seek(file.start)
        lines = filter(bytes.strip, stream)
        first, second = next(lines), next(lines, None)
    if second is None or not _is_whole(first):
        yield _items(_parsed(file, file.start, file.read(file.start, file.size)), file.name)
        return
    for offset, data in file.chunks(file.start, file.size, None):
        items = []
        for line in data.splitlines(keepends=True):
            if line.strip():
                items.append(_parsed(file, offset, line))
            offset += len(line)
        yield items


def _is_whole(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _parsed(file: TextFile, offset: int, data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace").rstrip())
    except ValueError as error:
        line = file.line_at(offset) + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "a number is too long")
        raise DataError(
            f"{file.name}, line {line}: this is not JSON ({cause}). Correct it."
        ) from error


def _items(document: Any, name: str) -> list[Any]:
    """The rows or records of a whole document, which an object may wrap or hold by column."""
    if isinstance(document, list):
        return [item if isinstance(item, list | dict) else [item] for item in document]
    if not isinstance(document, dict):
        raise _not_rows(name)
    members = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return [document["columns"], *document["data"]]
    if all(isinstance(m, dict) and all(map(str.isdigit, m)) for m in members):  # as pandas writes
        rows = dict.fromkeys(chain.from_iterable(members))
        return [{field: cells.get(row) for field, cells in document.items()} for row in rows]
    tables = [m for m in members if isinstance(m, list) and m and isinstance(m[0], list | dict)]
    is_by_column = all(isinstance(m, list) and len(m) == len(members[0]) for m in members)
    if is_by_column and (len(members) > 1 or not tables):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if len(tables) == 1:
        return tables[0]
    if tables or all(isinstance(member, list | dict) for member in members):
        raise _not_rows(name)
    return [document]


def _starts_with_names(items: list[Any], header: bool | None) -> bool:
    if not items or not isinstance(items[0], list) or header is False:
        return False
    first, *rest = items[:50]
    recurs = any(
        isinstance(row, list) and any(a == b for a, b in zip(first, row, strict=False))
        for row in rest
    )
    return bool(header) or (len(first) > 1 and set(map(type, first)) == {str} and not recurs)


def _columns(items: list[Any], earlier: dict[str, Any] | None, name: str) -> dict[str, Any]:
    if all(isinstance(item, dict) for item in items):
        if fields := dict.fromkeys(chain.from_iterable(items)):
            return {field: arrow_array([item.get(field) for item in items]) for field in fields}
    else:
        lengths = {len(item) if isinstance(item, list) else 0 for item in items}
        if 0 not in lengths and lengths == {len(earlier or items[0])}:
            return {
                str(at): arrow_array(cells) for at, cells in enumerate(zip(*items, strict=True))
            }
    raise _not_rows(name)


def _joined(pieces: list[Any]) -> Any:
    """One column from pieces whose types may differ, as whole numbers and fractions do."""
    try:
        tables = [pa.table([piece], ["cells"]) for piece in pieces]
        return pa.concat_tables(tables, promote_options="permissive")["cells"]
    except pa.ArrowException:
        return pa.chunked_array([spelled_array(piece.to_pylist()) for piece in pieces])


def _not_rows(name: str) -> DataError:
    return DataError(
        f"The JSON in {name} is not one list of records, or of rows of one length. "
        'Save one record a line, such as {"a": 1, "b": 2}.'
    )
