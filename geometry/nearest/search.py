"""Each row's nearest center. The answer is that of direct subtraction, ties to the lowest index."""

import sys
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.errors import kernel_faults
from ..distances import own_distances, sparse_targets
from ..points import Points
from ..rows import Rows, dense
from .assignment import Assignment
from .work import search_work

_COMPILED_FROM = 2e9  # the `search_work` that repays loading the kernels


class Nearest(NamedTuple):
    labels: Indices
    distances: Floats  # squared


def assignment_for(points: Points, k: int, steps: float) -> Assignment:
    """The one choice of search, for a job of about `steps` searches among k centers."""
    if points.sparse:
        from ..sparse.assignment import SparseAssignment

        return SparseAssignment(points)
    if search_work(len(points), points.width, k) * steps < _COMPILED_FROM or kernel_faults:
        return Assignment(points)
    try:
        from .running import BoundedAssignment
    except Exception as error:  # a Numba that does not suit raises nearly anything
        kernel_faults.append(str(error))
        return Assignment(points)
    return BoundedAssignment(points)


def nearest_centers(rows: Rows, centers: Rows, repeats: float = 1) -> Nearest:
    """Each row's nearest center and squared distance. `repeats` counts the job's like searches."""
    if not isinstance(rows, np.ndarray):
        return Nearest(*sparse_targets(centers).nearest(rows))
    centers = dense(centers)
    if len(centers) == 1:
        labels: Indices = np.zeros(len(rows), np.int32)
    else:
        # All searches give the same labels, so kernels that are loaded anyway serve smaller jobs.
        repeats *= 100 if "numba" in sys.modules else 1
        labels = assignment_for(Points(rows, np.empty(0)), len(centers), repeats).label(centers)
    return Nearest(labels, own_distances(rows, centers, labels))
