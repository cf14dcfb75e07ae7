"""JSON Lines, and JSON documents that hold rows or records."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from operator import eq
from typing import Any

import pyarrow as pa

from ....runtime.errors import DataError, NoRowsError
from ...text.file import TextFile
from ..reader import SAMPLE_ROWS
from .arrays import arrow_array, spelled_array
from .frame import TableStore
from .geojson import collection_of, is_feature, records_of

_INDEX = "__index_level_0__"  # as pandas names an index in Parquet and Feather

Batches = Iterator[list[Any]]  # of rows, which are lists, or of records


def read_json(file: TextFile, header: bool | None) -> TableStore:
    """Arrow's own parser takes only lines of records, and turns some of their text into dates."""
    try:
        names, batches, collection = _contents(file, header)
        parts: list[dict[str, Any]] = []
        for items in filter(None, batches):
            parts.append(_columns(items, parts[0] if parts else None, file.name))
    except RecursionError as error:
        raise DataError(f"{file.name} is nested too deeply. Save one record a line.") from error
    fields = list(dict.fromkeys(chain.from_iterable(parts)))
    if not fields:
        raise NoRowsError(f"There are no data rows in {file.name}.")
    if names and len(names) != len(fields):
        raise _not_rows(file.name)
    lengths = [len(next(iter(part.values()))) for part in parts]
    columns = [
        _joined([part.get(field, pa.nulls(n)) for part, n in zip(parts, lengths, strict=True)])
        for field in fields
    ]
    labels = [str(name).encode(errors="replace").decode() for name in names or fields]
    store = TableStore.of(pa.table(columns, labels), file.name, flatten=True)
    return replace(store, collection=collection)


def _contents(file: TextFile, header: bool | None) -> tuple[list[Any], Batches, Any]:
    """Any names, the items, and the feature collection if they come from GeoJSON."""
    if _has_lines(file):
        batches = _line_batches(file)
        first = next(batches)
        if not (first and is_feature(first[0])):
            return *_below_names(chain([first], batches), header), None
        document = list(chain(first, *batches))
    else:
        document = _parsed(file, file.start, file.read(file.start, file.size))
    if collection := collection_of(document):
        return [], iter([records_of(collection, file.name)]), collection
    return *_document_rows(document, header, file.name), None


def _has_lines(file: TextFile) -> bool:
    """Whether the first of several lines is a whole value, as in JSON Lines."""
    with file.path.open(encoding="utf-8-sig", errors="replace") as text:
        lines = filter(str.strip, text)
        first, second = next(lines), next(lines, None)
    if second is None:
        return False
    try:
        json.loads(first)
    except ValueError:
        return False
    return True


def _line_batches(file: TextFile) -> Batches:
    for offset, data in file.chunks(file.start, file.size, None):
        items = []
        for line in data.splitlines(keepends=True):
            if line.strip():
                items.append(_parsed(file, offset, line))
            offset += len(line)
        yield items


def _parsed(file: TextFile, offset: int, data: bytes) -> Any:
    try:
        return json.loads(data.decode(errors="replace").rstrip())
    except ValueError as error:
        line = file.line_at(offset) + getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "a number is too long")
        raise DataError(
            f"{file.name}, line {line}: this is not JSON ({cause}). Correct it."
        ) from error


def _document_rows(document: Any, header: bool | None, name: str) -> tuple[list[Any], Batches]:
    """The names, unless the items are records or have none, and the items."""
    if isinstance(document, list):
        items = [item if isinstance(item, list | dict) else [item] for item in document]
        return _below_names(iter([items]), header)
    if not isinstance(document, dict):
        raise _not_rows(name)
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return _indexed(document["columns"], document["data"], document.get("index"))
    if all(isinstance(member, dict) for member in document.values()):
        index = _shared_index(list(document.values()), name)
        rows = [[cells.get(key) for cells in document.values()] for key in index]
        return _indexed(list(document), rows, index)
    return _below_names(iter([_wrapped_items(document, name)]), header)


def _shared_index(members: list[dict[str, Any]], name: str) -> list[str]:
    """The rows' keys in {column: {row: cell}}, which pandas writes by default.

    Records by key look alike. So keys that are not numbers must be the longer side, and each
    member must hold one type.
    """
    index = list(dict.fromkeys(chain.from_iterable(members)))
    if all(map(str.isdigit, index)):
        return index
    kinds = ({isinstance(v, str) for v in cells.values() if v is not None} for cells in members)
    if len(index) <= len(members) or any(len(found) > 1 for found in kinds):
        raise DataError(
            f"The objects in {name} could be columns or rows. Save one record a line, such as "
            '{"a": 1, "b": 2}. In pandas: to_json(orient="records", lines=True).'
        )
    return index


def _indexed(names: list[Any], rows: list[Any], index: Any) -> tuple[list[Any], Batches]:
    """A table as pandas writes it. An index of text becomes a last column, to name the rows."""
    is_whole = isinstance(index, list) and len(index) == len(rows)
    is_text = is_whole and any(isinstance(key, str) and not key.isdigit() for key in index)
    if is_text and all(isinstance(row, list) for row in rows):
        names = [*names, _INDEX]
        rows = [[*row, key] for row, key in zip(rows, index, strict=True)]
    return names, iter([rows])


def _wrapped_items(document: dict[str, Any], name: str) -> list[Any]:
    """The items of an object that has a list for each column, or one list of them, or is one."""
    members = list(document.values())
    tables = [m for m in members if isinstance(m, list) and m and isinstance(m[0], list | dict)]
    is_by_column = all(isinstance(m, list) and len(m) == len(members[0]) for m in members)
    if is_by_column and (len(members) > 1 or not tables):
        return [dict(zip(document, row, strict=True)) for row in zip(*members, strict=True)]
    if len(tables) == 1:
        return tables[0]
    if tables or all(isinstance(member, list | dict) for member in members):
        raise _not_rows(name)
    return [document]


def _below_names(batches: Batches, header: bool | None) -> tuple[list[Any], Batches]:
    """Bare rows declare no names. A first row of text that does not recur is taken for them."""
    items = next(batches)
    if not items or not isinstance(items[0], list) or header is False:
        return [], chain([items], batches)
    first, *rest = items
    rows = (row for row in rest[:SAMPLE_ROWS] if isinstance(row, list))
    is_text = len(first) > 1 and set(map(type, first)) == {str}
    if header or (is_text and not any(any(map(eq, first, row)) for row in rows)):
        return first, chain([rest], batches)
    return [], chain([items], batches)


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


def _joined(parts: list[Any]) -> Any:
    """One column from parts whose types may differ, as whole numbers and fractions do."""
    try:
        tables = [pa.table([part], ["cells"]) for part in parts]
        return pa.concat_tables(tables, promote_options="permissive")["cells"]
    except pa.ArrowException:
        return pa.chunked_array([spelled_array(part.to_pylist()) for part in parts])


def _not_rows(name: str) -> DataError:
    return DataError(
        f"The JSON in {name} is not one list of records, or of rows of one length. "
        'Save one record a line, such as {"a": 1, "b": 2}.'
    )
