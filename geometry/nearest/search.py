"""Each row's nearest center. The answer is that of direct subtraction, ties to the lowest index."""

from importlib import import_module
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Floats, Indices
from ...runtime.compiled import readiness
from ...runtime.errors import kernel_faults
from ..distances import own_distances, sparse_targets
from ..points import Points
from ..rows import Rows, dense
from .assignment import Assignment
from .pruned import PrunedSearch
from .running import RunningAssignment
from .work import is_wide, search_work

_COMPILED_FROM = 2e9  # the `search_work` from which bounds repay their upkeep
_LABELS_FROM = 2e7  # the same for labels alone, which need no upkeep
_FRESH_STEPS = 2  # on wide rows, bounds spare little in so few
_FRESH_CELLS = 5e5  # of the centers; fewer stay in cache while rows with bounds meet them
_PRUNED_SECONDS = 1.2e-11  # of a unit of that work without kernels, over a run of steps
_PRUNED_VALUES = 5e7  # the search without kernels copies the rows: 200 MB in float32


class Nearest(NamedTuple):
    labels: Indices  # (rows,)
    distances: Floats  # (rows,), squared


def assignment_for(points: Points, k: int, steps: float, margins: bool = True) -> Assignment:
    """The one choice of search, for a job of about `steps` searches among k centers.

    All searches give the same labels. Rough `margins` differ, so then the job's size alone decides.
    A caller that needs none is spared the wait for kernels, and gets the same totals to the digit.
    """
    if points.sparse:
        from ..sparse.assignment import SparseAssignment

        return SparseAssignment(points)
    work = search_work(len(points), points.width, k) * steps
    return (
        Assignment(points)
        if work < _COMPILED_FROM
        else _bounded(points, work, margins, _is_fresh(points, k, steps))
    )


def nearest_centers(rows: Rows, centers: Rows, repeats: float = 1) -> Nearest:
    """Each row's nearest center and squared distance. `repeats` counts the job's like searches."""
    if not isinstance(rows, np.ndarray):
        return Nearest(*sparse_targets(centers).nearest(rows))
    centers, points = dense(centers), Points(rows, np.empty(0))
    work = search_work(len(rows), points.width, len(centers)) * repeats
    if len(centers) == 1:
        labels: Indices = np.zeros(len(rows), np.int32)
    else:  # a first search can skip no distance, so it takes as long as several later ones
        is_small = work < _LABELS_FROM
        is_fresh = _is_fresh(points, len(centers), 1)
        search = (
            Assignment(points) if is_small else _bounded(points, 3 * work, False, is_fresh, repeats)
        )
        labels = search.label(centers)
    return Nearest(labels, own_distances(rows, centers, labels))


def kernels_import() -> bool:
    """Whether the kernels' modules load. If not, `kernel_faults` has the reason."""
    if not kernel_faults:
        try:
            import_module(".bounded", __package__)
        except Exception as error:  # a Numba that does not suit raises nearly anything
            kernel_faults.append(str(error))
    return not kernel_faults


def _is_fresh(points: Points, k: int, steps: float) -> bool:
    return steps <= _FRESH_STEPS and k * points.width >= _FRESH_CELLS and is_wide(points.width, k)


def _bounded(
    points: Points, work: float, margins: bool, is_fresh: bool, parts: float = 1
) -> Assignment:
    may_prune = not margins and points.rows.size <= _PRUNED_VALUES
    is_due = not may_prune or readiness.worth_loading(work * _PRUNED_SECONDS, parts)
    if is_due and kernels_import():
        from .bounded import BoundedSearch
        from .fresh import FreshSearch

        return RunningAssignment(points, FreshSearch if is_fresh and not margins else BoundedSearch)
    return RunningAssignment(points, PrunedSearch) if may_prune else Assignment(points)
