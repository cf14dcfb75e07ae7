"""`--out` and `--picks`: the user's rows, or their names, with columns added."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, BinaryIO

from ..runtime.arrays import Indices
from ..tabular.options import ReadOptions
from ..tabular.sources.source import Source, open_source, scratch_file
from ..tabular.table import Table
from .outputs import write_added
from .request import Request


def write_out(
    file: BinaryIO,
    source: Source,
    request: Request,
    table: Table,
    added: Iterable[dict[str, Any]],
    chosen: Indices | None = None,
) -> None:
    """Nodes, transposed columns and sparse rows have no lines of their own to add to."""
    if not (request.is_graph or request.reading.transpose or table.is_sparse):
        write_added(file, source, request, added, chosen)
        return
    import pyarrow as pa
    from pyarrow import parquet

    rows = range(1, table.rows + 1)
    names = list(map(str, table.side[table.key].tolist())) if table.key else rows
    parquet.write_table(pa.table({table.key or "row": names}), path := scratch_file(source.cleanup))
    with open_source(str(path)) as listed:
        write_added(file, listed, replace(request, reading=ReadOptions()), added, chosen)
