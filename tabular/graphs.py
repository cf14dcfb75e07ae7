"""Graphs that users bring: a square matrix, dense or sparse, or a list of edges."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..kinds.kind import TEXT
from ..runtime.errors import DataError
from ..runtime.notes import option
from .columns.finder import Finder
from .options import AUTOMATIC, ReadOptions
from .read import as_table, read_table
from .readers.formats import open_reader, reader_of
from .readers.reader import Reader
from .readers.sparse import SPARSE_FORMATS, read_sparse
from .sources.source import Source
from .table import Table

KEY = "node"


def read_graph(source: Source, options: ReadOptions = AUTOMATIC, edges: bool = True) -> Table:
    """A table whose values are the matrix, and whose key names the nodes if the file does."""
    if source.format in SPARSE_FORMATS:
        return _graph(read_sparse(source), None)
    reader = open_reader(source, options)
    if edges and (columns := _edge_columns(reader, options)):
        graph, heading = _from_edges(reader, columns, source.name), reader.heading
        # Above two columns of words, any first row passes for a header.
        may_be_edge = source.format == "text" and len(columns) == 2 and options.header is None
        if may_be_edge and heading.named and set(heading.names) & set(graph.side[KEY]):
            reader = open_reader(source, replace(options, header=False))
            return _from_edges(reader, columns, source.name)
        return graph
    like = _every_number(reader)
    return _square(read_table(source, replace(options, missing="error"), like), reader)


def as_graph(X: Any, options: ReadOptions, edges: bool = True) -> Table:
    """The same from Python, where only a DataFrame can be a list of edges."""
    if isinstance(X, Table):
        return X
    if hasattr(X, "nnz"):
        return _graph(X, None)
    if not hasattr(X, "columns"):
        return _graph(as_table(np.asarray(X)).values, None)
    reader = reader_of(X)
    if edges and (columns := _edge_columns(reader, options)):
        return _from_edges(reader, columns, "X")
    return _square(as_table(X, like=_every_number(reader)), reader)


def _graph(matrix: Any, nodes: list[str] | None) -> Table:
    names = nodes or list(map(str, range(1, matrix.shape[0] + 1)))
    side = {KEY: np.array(names, object)}
    return Table(matrix, ("x1",), False, kinds={KEY: TEXT}, side=side, key=KEY)


def _every_number(reader: Reader) -> Table:
    """No column is taken for an identifier."""
    heading = reader.heading
    numeric = tuple(name for c, name in enumerate(heading.names) if c not in heading.not_numeric)
    return Table(np.empty((0, len(numeric))), numeric, named=False)


def _square(table: Table, reader: Reader) -> Table:
    """Less a column of row numbers that makes the matrix too wide."""
    extra = int(reader.heading.named and len(table.columns) == table.rows + 1)
    is_square = reader.heading.named and len(table.columns) - extra == table.rows
    return _graph(table.values[:, extra:], list(table.columns[extra:]) if is_square else None)


def _edge_columns(reader: Reader, options: ReadOptions) -> list[int]:
    """The two ends and any weight, unless the table has the shape of a matrix."""
    heading = reader.heading
    if options.columns:
        chosen = Finder(heading.names).many(options.columns, "columns")
        if len(chosen) not in (2, 3):
            raise DataError(
                f"With {option('affinity', True)}, {option('columns')} names an edge's two nodes "
                "and its weight."
            )
        return chosen
    width, numbers = len(heading.names), len(heading.names) - len(heading.not_numeric)
    if width not in (2, 3):
        return []
    rows = len(reader.whole((), [0]).values) if reader.expected_rows < 100 else -1
    return [] if rows == numbers > 1 else list(range(width))


def _from_edges(reader: Reader, columns: list[int], name: str) -> Table:
    """Nodes are in the order of their first mention. An edge listed again adds to its weight."""
    from scipy.sparse import coo_array

    values, texts = reader.whole(columns[2:], columns[:2])
    weights = values[:, 0].astype(np.float64) if columns[2:] else np.ones(len(values))
    ends = np.stack([np.array([s.strip() for s in t.spellings], object)[t.codes] for t in texts], 1)
    faults = np.c_[ends == "", ~(np.isfinite(weights) & (weights >= 0))]
    if faults.any():
        row, column = divmod(int(faults.argmax()), 3)
        where, cell = reader.locate(row, columns[column])
        raise DataError(
            f"{name}, {where}: an edge needs two nodes, and any weight must be a number of 0 or "
            f"more, not {cell[:40]!r}. Leave out {option('affinity', True)} if the rows are points."
        )
    nodes: dict[str, int] = {}
    numbers = np.array([nodes.setdefault(end, len(nodes)) for end in ends.ravel().tolist()])
    matrix = coo_array((weights, (numbers[::2], numbers[1::2])), (len(nodes), len(nodes))).tocsr()
    return _graph(matrix.maximum(matrix.T), list(nodes))  # an edge may be listed both ways
