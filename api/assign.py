"""Label new rows with a fitted model."""

from functools import partial
from typing import Any

import numpy as np

from ..geometry.arrays import Indices, Matrix
from ..geometry.distances import own_distances
from ..geometry.errors import DataError
from ..geometry.nearest import Nearest, nearest_centers
from ..geometry.threads import thread_limit
from ..partitioned.table import is_partitioned
from ..tabular.model import Model
from ..tabular.read import as_table


def assign_labels(model: Model, X: Any, threads: int | None) -> Indices:
    """The labels of an array or a DataFrame, whose columns are matched to the model's.

    Those of a Dask collection are a Dask array.
    """
    with thread_limit(threads):
        if is_partitioned(X):
            from ..partitioned.collection import label_chunks

            lazy: Indices = label_chunks(X, model, partial(assign_rows, model))
            return lazy
        return assign_rows(model, as_table(X, like=model).values).labels


def assign_rows(model: Model, values: Matrix, repeats: float = 1) -> Nearest:
    """Labels and squared distances to their centers, after scaling; -1 and NaN for a skipped row.

    `repeats` is the number of such blocks that the whole job has.
    """
    if values.shape[1] != len(model.columns):
        raise DataError(
            f"The model has {len(model.columns)} columns, but the data has {values.shape[1]}."
        )
    rows, usable = model.space.project(values)
    labels, distances = np.full(len(rows), -1, np.int32), np.full(len(rows), np.nan)
    if usable.any():
        found = label_rows(model, rows if usable.all() else rows[usable], repeats)
        labels[usable], distances[usable] = found.labels, model.space.restore_cost(found.distances)
    return Nearest(labels, distances)


def label_rows(model: Model, rows: Matrix, repeats: float = 1) -> Nearest:
    """The same for usable rows that already lie in the model's space."""
    if model.anchor_labels is None:
        return nearest_centers(rows, model.centers, repeats)
    labels = model.anchor_labels[model.find_anchors(rows)]
    return Nearest(labels, own_distances(rows, model.centers, labels))
