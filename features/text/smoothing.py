"""A linear map that moves each text's vector towards those of similar texts.

Rows that are averaged over a neighbour graph cluster better, as the wording drops out and the
topic stays. A new text is not in that graph, so we keep the linear map that best predicts them.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from ...geometry.directions import unit_rows
from ...geometry.distinct import distinct_rows
from ...geometry.groups import any_rows
from ...neighbours.search import Scan
from ...runtime.arrays import Floats, Matrix
from ...runtime.stored import require_shape
from ...runtime.threads import parallel_map, row_blocks

_SAMPLE_ROWS = 6000  # all pairs of them are compared
_NEIGHBOURS = 15  # at most; more would join small topics
_STEPS = 8  # of averaging; more blur close topics, and fewer leave more of the wording
_RIDGE = 0.1  # of the mean variance; less lets the map learn single texts
_HEAVY = 0.03  # of all weight; a lighter row is drawn towards the topics like any other
_FEWEST_TOPICS = 3  # assumed while k is unknown; more would leave clumps of near repeats


def smoothing_map(rows: Matrix, k: int | None, masses: Floats | None = None) -> Matrix:
    """For rows of length 1: the map, with its offset as a last row."""
    rows = _sample(rows, np.ones(len(rows)) if masses is None else masses)
    unchanged = np.eye(rows.shape[1] + 1, rows.shape[1], dtype=np.float32)
    if (count := min(_NEIGHBOURS, len(rows) // (5 * (k or _FEWEST_TOPICS)))) < 2:
        return unchanged
    mean = rows.mean(axis=0)
    smooth = unit_rows(centered := rows - mean)
    nearest = Scan(smooth).search(None, count + 1)[0]
    starts = np.arange(0, nearest.size + 1, count + 1)
    links = csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), starts), [len(rows)] * 2)
    walk = diags_array(1 / (links := links + links.T).sum(axis=1)) @ links
    for _ in range(_STEPS):
        smooth = walk @ smooth
    moments = (centered.T @ centered).astype(np.float64)
    moments += (_RIDGE * moments.trace() / len(moments) or 1) * np.eye(len(moments))
    linear = np.linalg.solve(moments, centered.T @ unit_rows(smooth))
    return np.vstack([linear, -mean @ linear]).astype(np.float32) if linear.any() else unchanged


def _sample(rows: Matrix, masses: Floats) -> Matrix:
    """Without copies, except that a row as heavy as a topic gets enough to be its own neighbour."""
    if not len(rows):
        return rows
    sample = rows[any_rows(len(rows), _SAMPLE_ROWS)]
    sample = sample[distinct_rows(sample)[0]]
    is_heavy = masses > max(_HEAVY * masses.sum(), 2 * np.median(masses))
    copies = np.rint(masses[is_heavy] / masses.sum() * len(sample)).astype(np.intp)
    return np.vstack([sample, rows[is_heavy].repeat(copies, axis=0)])


def smoothed(rows: Matrix, mapping: Matrix) -> Matrix:
    # In float64, the rounding hardly depends on which rows are mapped together.
    wide, found = mapping.astype(np.float64), np.empty_like(rows)

    def convert(at: slice) -> None:
        found[at] = unit_rows(rows[at] @ wide[:-1] + wide[-1])

    parallel_map(convert, row_blocks(*rows.shape))
    return found


def check_map(mapping: Matrix, width: int) -> None:
    require_shape(mapping, (width + 1, width), "smoothing")
