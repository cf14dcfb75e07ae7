"""An array as the points of a few shards, for tests of the steps that run on them."""

from contextlib import contextmanager

import numpy as np

from kseed.api.prepare import prepare
from kseed.features.preparation import Preparation


@contextmanager
def in_shards(X, weights=None):
    import dask
    import dask.array as da

    rows = len(X) // 3 + 1
    weights = None if weights is None else da.from_array(np.asarray(weights, float), rows)
    with dask.config.set(scheduler="synchronous"):
        yield prepare(da.from_array(X, (rows, -1)), Preparation(weights=weights)).points
