"""A fit as the user sees it: numbered, in their units, with a label for every input row."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..features.model import Model
from ..kmeans.solution import Solution
from ..partitioned.dataset import Labels, Prepared, largest_first
from ..runtime.arrays import Floats, Indices, Matrix
from ..runtime.errors import kernel_faults
from .assign import assign_labels


@dataclass(frozen=True, eq=False)
class Clustering:
    """The result of a fit.

    Attributes:
        labels: One per input row; -1 for a skipped row. A Dask array if the input came from Dask.
        centers: One row per cluster, in the units of the input.
        sizes: The number of rows in each cluster.
        cost: The weighted sum of squared distances to the centers, after `scale` and `metric`.
        iterations: Lloyd steps in the last refinement.
        converged: Whether that refinement came to rest.
        seed_rows: The input rows that the seeder picked, in order; None with `init`.
        notes: What was approximated or assumed.
    """

    labels: Indices
    centers: Floats
    sizes: Indices
    cost: float
    iterations: int
    converged: bool
    seed_rows: Indices | None
    notes: tuple[str, ...]
    model: Model = field(repr=False)
    prepared: Prepared = field(repr=False)
    labelling: Labels = field(repr=False)

    @property
    def k(self) -> int:
        return len(self.centers)

    def assign(self, X: Any, threads: int | None = None) -> Indices:
        """Label new rows. A DataFrame's columns are matched by name."""
        return assign_labels(self.model, X, threads)


def model_of(
    data: Prepared, centers: Floats, anchors: tuple[Matrix, Indices] | None = None
) -> Model:
    table = data.table
    model = Model(table.columns, table.named, data.space, centers, input_width=table.input_width)
    return replace(model, anchors=anchors[0], anchor_labels=anchors[1]) if anchors else model


def present(data: Prepared, model: Model, solution: Solution, renumber: bool = True) -> Clustering:
    """Return a solution to the user's rows and units."""
    labels = data.labels(model, solution)
    if renumber and not data.held and solution.masses is not None:
        # Nearly always the final order, which saves a pass over the rows.
        labels = labels.renumbered(np.argsort(-solution.masses, kind="stable"))
    labels, tally = largest_first(labels) if renumber else (labels, labels.tally())
    slow = tuple(
        f"The compiled kernels are not available ({fault.strip()[:80]!r}), so large jobs run on "
        "NumPy alone, which is slower."
        for fault in kernel_faults[:1]
    )
    return Clustering(
        labels.array(),
        data.space.restore(labels.model.centers),
        tally.sizes,
        tally.cost,
        solution.iterations,
        solution.converged,
        solution.seed_rows,
        solution.notes + slow,
        labels.model,
        data,
        labels,
    )
