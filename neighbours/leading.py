"""Wide rows in their leading principal components, where neighbours are truer and found sooner."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..geometry.directions import have_one_length, unit_rows
from ..geometry.groups import any_rows
from ..geometry.points import Points
from ..geometry.projection import Components, principal_components
from ..geometry.rows import Rows, dense
from ..runtime.arrays import Matrix
from ..runtime.progress import announce
from ..runtime.threads import parallel_map, row_blocks

FEWEST_COMPONENTS = 64  # fewer would drop more noise, and blur hundreds of clusters together
_MOST_COMPONENTS = 256  # more take long to find, and leave little of the search to save
_KEPT_SHARE = 0.75  # of the variance; the rest is mostly noise in images and embeddings
_SAMPLE_ROWS, _SPARSE_SAMPLE_ROWS = 2000, 50_000  # more steady the axes, in more time
_SPARSE_COLUMNS = 30_000  # each takes 4 kB while the components are found
_LARGEST_SINGLE = 1e15  # sums of the squares of larger values may overflow float32
_RESOLVED = 1e-10  # of the first variance; rounding decides the axes of smaller ones


def leading_rows(points: Points) -> Matrix:
    """Dense rows to find neighbours among: the points' own, unless half the columns will do."""
    if (
        not points.sparse
        and points.rows.dtype == np.float32
        and _peak(points.rows) > _LARGEST_SINGLE
    ):
        points = replace(points, rows=dense(points.rows))
    if points.width < 2 * FEWEST_COMPONENTS:
        return dense(points.rows) if points.sparse else points.rows
    announce("finding principal components")
    if points.sparse:
        narrow = replace(points, rows=_in_main_columns(points.rows))
        sample = narrow.take(any_rows(len(points), _SPARSE_SAMPLE_ROWS))
        rows: Matrix = principal_components(sample, FEWEST_COMPONENTS).project(narrow.rows)
    else:
        sample = points.take(any_rows(len(points), _SAMPLE_ROWS))
        components = principal_components(sample, _MOST_COMPONENTS)
        count = _enough(components)
        if count > min(len(sample), points.width) // 2:
            return points.rows
        rows = projected(points.rows, components, count)
    if points.spherical or have_one_length(points.rows):
        parallel_map(lambda at: np.copyto(rows[at], unit_rows(rows[at])), row_blocks(*rows.shape))
    return rows


def projected(rows: Matrix, components: Components, count: int) -> Matrix:
    """The rows in the first components, as (rows, count); in float64 only if they are."""
    dtype = np.promote_types(rows.dtype, np.float32)
    mean, axes = components.mean.astype(dtype), components.axes[:, :count].astype(dtype)
    found: Matrix = np.empty((len(rows), axes.shape[1]), dtype)
    parallel_map(
        lambda at: np.matmul(rows[at] - mean, axes, out=found[at]), row_blocks(*rows.shape)
    )
    return found


def _in_main_columns(rows: Any) -> Rows:
    """Sparse rows in the columns with the largest sums of squares."""
    energies = np.bincount(rows.matrix.indices, rows.matrix.data**2, rows.shape[1])
    count = int(np.clip(np.count_nonzero(energies), 1, _SPARSE_COLUMNS))
    narrow: Rows = replace(
        rows, matrix=rows.matrix[:, np.sort((-energies).argsort(kind="stable")[:count])]
    )
    return narrow


def _peak(rows: Matrix) -> float:
    return float(max(rows.max(), -rows.min()))


def _enough(components: Components) -> int:
    """How many components to keep; all columns' worth where rounding has blurred them."""
    shares = components.shares
    if not shares[:FEWEST_COMPONENTS][-1] > _RESOLVED * shares[0]:
        return len(components.axes)
    return max(FEWEST_COMPONENTS, int(np.searchsorted(shares.cumsum(), _KEPT_SHARE)))
