"""Label new rows with a fitted model."""

from typing import Any

from ..features.model import Model
from ..partitioned.table import is_partitioned
from ..runtime.arrays import Indices
from ..runtime.threads import thread_limit
from ..tabular.read import as_table


def assign_labels(model: Model, X: Any, threads: int | None) -> Indices:
    """The labels of an array or a DataFrame, whose columns are matched to the model's.

    Those of a Dask collection are a Dask array.
    """
    with thread_limit(threads):
        if is_partitioned(X) and not model.rollup:
            from ..partitioned.backends.collection import label_chunks

            lazy: Indices = label_chunks(X, model)
            return lazy
        return model.assign(as_table(X, like=model).values).labels
