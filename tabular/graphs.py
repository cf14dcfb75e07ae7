"""Graphs that users bring: a square matrix, dense or sparse, or a list of edges."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..kinds.kind import TEXT
from .edges import Edges, edge_columns, read_edges, starts_with_an_edge, without_attributes
from .options import AUTOMATIC, ReadOptions
from .read import as_table, read_table
from .readers.formats import open_reader, reader_of, stored_reader
from .readers.reader import Reader
from .readers.sparse import SPARSE_FORMATS, read_sparse
from .sources.source import Source
from .table import Table

KEY = "node"


def read_graph(source: Source, options: ReadOptions = AUTOMATIC, edges: bool = True) -> Table:
    """A table whose values are the matrix, and whose key names the nodes if the file does."""
    if source.format in SPARSE_FORMATS:
        return _graph(read_sparse(source), None)
    if edges and (listed := _listed_edges(source, options)):
        return _from_edges(listed)
    reader = open_reader(source, options)
    if options.header is None and _has_numbers_for_labels(reader):
        return read_graph(source, replace(options, header=True), edges=False)
    return _square(read_table(source, options, _every_number(reader)), reader)


def as_graph(X: Any, options: ReadOptions, edges: bool = True) -> Table:
    """The same from Python, where only a DataFrame can be a list of edges."""
    if isinstance(X, Table):
        return X
    if hasattr(X, "nnz"):
        return _graph(X, None)
    if not hasattr(X, "columns"):
        return _graph(as_table(np.asarray(X)).values, None)
    reader = reader_of(X)
    if edges and (columns := edge_columns(reader, options)):
        return _from_edges(read_edges(reader, columns, "X"))
    return _square(as_table(X, like=_every_number(reader)), reader)


def _graph(matrix: Any, nodes: list[str] | None) -> Table:
    side = {KEY: np.array(nodes, object) if nodes else np.arange(1, matrix.shape[0] + 1)}
    return Table(matrix, (), False, kinds={KEY: TEXT}, side=side, key=KEY)


def _has_numbers_for_labels(reader: Reader) -> bool:
    """Whether the first row repeats the first column, past a corner that is no number."""
    heading = reader.heading
    if heading.named or heading.plain or heading.not_numeric or heading.width < 3:
        return False
    down = reader.whole([0], ()).values[:, 0]
    if not len(down) or np.isfinite(down[0]):
        return False
    across = next(own for own, _ in reader.blocks(range(heading.width), ()) if len(own))[0]
    return np.array_equal(down[1:], across[1:])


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


def _listed_edges(source: Source, options: ReadOptions) -> Edges | None:
    if source.format == "text":
        source = without_attributes(source)
    reader = stored_reader(source, options)
    if not (columns := edge_columns(reader, options)):
        return None
    edges, heading = read_edges(reader, columns, source.name), reader.heading
    # Above columns of words, any first row passes for a header.
    has_only_words = heading.width in (2, len(heading.not_numeric))
    may_be_edge = source.format == "text" and has_only_words and options.header is None
    if may_be_edge and heading.named and starts_with_an_edge(edges, source.name):
        return _listed_edges(source, replace(options, header=False))
    return edges._replace(notes=(*heading.notes, *edges.notes))


def _from_edges(edges: Edges) -> Table:
    graph = _graph(edges.matrix, edges.nodes)
    return replace(graph, columns=edges.used, named=True, ignored=edges.ignored, notes=edges.notes)
