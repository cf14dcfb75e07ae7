"""A graph that the user brings, as a square matrix of similarities or of distances."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, issparse
from scipy.sparse.csgraph import connected_components

from ...geometry.groups import any_rows
from ...runtime.arrays import Floats, Indices, Mask, Matrix
from ...runtime.errors import DataError
from ...runtime.notes import Note, option
from ...runtime.threads import row_blocks
from .weighted import Graph, edge_sources, group_sums

_ROUNDING = 1e-5  # the error that writing a matrix out may cause, as a share of its peak
_FAINTEST = 1e-150  # of the peak; the square of anything less would underflow
_INSPECTED_ROWS = 300  # to tell distances from similarities, in time that grows as the cube
_FILLED = 0.6  # distances are 0 only between repeats; a bipartite graph fills up to half its cells
_CHANCE_SKEW = 8  # over rows^1.5: more than a matrix of random weights shows
_TINY = 0.05  # of an average cluster
# Of all edges. Without k, the first costs at most its square in modularity.
_MOST_STRAY, _MOST_WITH_K = 0.05, 0.5


class Unlinked(NamedTuple):
    """How many rows are `lone` or in stray pieces, and the `edges` of those pieces."""

    lone: int
    strays: int
    edges: int

    @property
    def notes(self) -> list[Note]:
        texts = {
            "Rows linked to no other are skipped": self.lone,
            "Nodes in tiny pieces, with no link to the rest, are skipped": self.strays,
        }
        return [Note(f"{text}: {rows:,} (label -1).") for text, rows in texts.items() if rows]


def checked_similarities(matrix: Any) -> csr_array:
    """A dense or sparse matrix as a sparse one of peak 1, or an error that names a bad cell."""
    _check_square(matrix, "--affinity")
    cells = csr_array(matrix.astype(np.float64))
    cells.sum_duplicates()
    if (wrong := ~np.isfinite(cells.data) | (cells.data < 0)).any():
        row, column = _place(cells, wrong.argmax())
        raise DataError(
            f"Row {row + 1}, column {column + 1} holds {cells[row, column]:g}, but "
            f"{option('affinity', True)} needs similarities that are not negative, blank or "
            "infinite. Write 0 for no link."
        )
    cells.eliminate_zeros()
    peak, mirrored = cells.data.max(initial=0), cells.T.tocsr()
    parts = "indptr", "indices", "data"
    if not all(np.array_equal(getattr(cells, part), getattr(mirrored, part)) for part in parts):
        if (excess := cells - mirrored).max() > _ROUNDING * peak:
            raise _asymmetry(cells, *_place(excess, excess.data.argmax()), "--affinity")
        cells = cells.maximum(mirrored)
    cells.data /= peak
    if cells.data.min(initial=1) < _FAINTEST:
        cells.data[cells.data < _FAINTEST] = 0
        cells.eliminate_zeros()
    if _holds_distances(cells):
        raise DataError(
            "This matrix holds distances: its diagonal is 0, and rows that are alike have small "
            f"values. {option('affinity', True)} needs similarities. Use "
            f"{option('metric', 'precomputed')} in its place."
        )
    return cells


def checked_distances(matrix: Any) -> Matrix:
    """A dense matrix of distances as floats, or an error that names a bad cell."""
    flag = option("metric", "precomputed")
    if issparse(matrix):
        raise DataError(
            f"{flag} needs the distance of every pair, but this matrix is sparse. "
            f"Use {option('affinity', True)} if it holds similarities."
        )
    _check_square(matrix, flag)
    cells: Matrix = matrix.astype(np.promote_types(matrix.dtype, np.float32), copy=False)
    if not (cells.min() >= 0 and np.isfinite(peak := cells.max())):
        row, column = divmod(int((~np.isfinite(cells) | (cells < 0)).argmax()), len(cells))
        raise DataError(
            f"Row {row + 1}, column {column + 1} holds {cells[row, column]:g}, but {flag} "
            "needs distances that are not negative, blank or infinite."
        )
    for at in row_blocks(*cells.shape):
        if (excess := cells[at] - cells[:, at].T).max() > _ROUNDING * peak:
            row, column = divmod(int(excess.argmax()), len(cells))
            raise _asymmetry(cells, at.start + row, column, flag)
    # A distance is the root of a square that was rounded.
    if cells[row := int(cells.diagonal().argmax()), row] > _ROUNDING**0.5 * peak:
        raise DataError(
            f"{flag} needs a diagonal of 0, but row {row + 1}, column {row + 1} holds "
            f"{cells[row, row]:g}. Use {option('affinity', True)} if the matrix holds similarities."
        )
    return cells


def given_graph(similarities: csr_array, k: int | None) -> tuple[Graph, Indices, Unlinked]:
    """The graph less lone rows and stray pieces, and each row's node in it: -1 for those."""
    loops, links = similarities.diagonal(), similarities
    if loops.any():
        links = similarities - diags_array(loops)
    if not links.nnz:
        raise DataError("The matrix links no two rows: all is 0 off its diagonal.")
    degrees = np.diff(links.indptr)
    # On a symmetric matrix, strong components are the same, and need no transpose.
    pieces = connected_components(links, connection="strong")[1]
    is_stray = _are_stray(group_sums(pieces, degrees.astype(np.float64)), k)[pieces] & (degrees > 0)
    if np.count_nonzero(degrees) - np.count_nonzero(is_stray) < (k or 1):
        is_stray[:] = False
    kept = (degrees > 0) & ~is_stray
    nodes = np.where(kept, kept.cumsum(dtype=links.indices.dtype) - 1, -1)
    if not kept.all():
        rows = links[kept]
        links = csr_array((rows.data, nodes[rows.indices], rows.indptr), (rows.shape[0],) * 2)
    lone, strays = np.count_nonzero(degrees == 0), np.count_nonzero(is_stray)
    unlinked = Unlinked(int(lone), int(strays), int(degrees[is_stray].sum()) // 2)
    return Graph(links, loops[kept], np.ones(links.shape[0])), nodes, unlinked


def _are_stray(volumes: Floats, k: int | None) -> Mask:
    """Of pieces with so many edge ends: the tiny ones, unless they are what the graph is made of.

    Modularity cannot resolve a piece under the root of all (Fortunato and Barthélemy 2007).
    """
    total, (sizes, of_size) = volumes.sum(), np.unique(volumes, return_inverse=True)
    is_tiny = sizes < min(total**0.5, _TINY * total / (k or 1))
    are_few = np.bincount(of_size, volumes).cumsum() <= total * (_MOST_WITH_K if k else _MOST_STRAY)
    stray: Mask = (is_tiny & are_few)[of_size]
    return stray


def _holds_distances(cells: csr_array) -> bool:
    """Whether the diagonal is empty, the rest full, and the main eigenvalues negative.

    Once rows and columns are centered, groups give similarities large positive eigenvalues, and
    distances large negative ones. The sum of their cubes tells which, for any metric or its square.
    """
    count = cells.shape[0]
    if cells.nnz <= _FILLED * count**2 or cells.diagonal().max() > _ROUNDING:
        return False
    rows = any_rows(count, _INSPECTED_ROWS)
    sample = cells[rows][:, rows].toarray()
    # This centering leaves the diagonal out: its zeros would pass for negative eigenvalues.
    sums, size = sample.sum(axis=1), len(rows)
    sample -= np.add.outer(sums, sums) / (size - 2) - sums.sum() / (size - 1) / (size - 2)
    np.fill_diagonal(sample, 0)
    norm = float(np.linalg.norm(sample))
    skew = np.vdot(sample @ sample, sample) / max(norm, _ROUNDING) ** 3
    return bool(skew < -_CHANCE_SKEW / size**1.5)


def _check_square(matrix: Any, flag: str) -> None:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        shape = " x ".join(map(str, matrix.shape))
        raise DataError(
            f"{flag} needs a square matrix, but this one is {shape}. "
            f"Leave out {flag} if the rows are points."
        )
    if matrix.dtype.kind not in "biuf":
        raise DataError(f"{flag} needs real numbers, but the matrix holds {matrix.dtype}.")


def _asymmetry(cells: Any, row: int, column: int, flag: str) -> DataError:
    return DataError(
        f"{flag} needs a symmetric matrix, but row {row + 1}, column {column + 1} holds "
        f"{cells[row, column]:g} and row {column + 1}, column {row + 1} holds "
        f"{cells[column, row]:g}. Add the matrix to its transpose first."
    )


def _place(matrix: csr_array, entry: np.intp) -> tuple[int, int]:
    return int(edge_sources(matrix)[entry]), int(matrix.indices[entry])
