"""A few far rows can be all that the rule for k sees, so they are counted apart from the rest."""

import numpy as np

from ...geometry.bulk import FAR, bulk_of
from ...geometry.distances import distances_to, squared_distances
from ...geometry.merging import merge_tree
from ...geometry.points import Points
from ...runtime.arrays import Floats
from ..coreset import coreset

_MOST_ROWS = 1000  # that set the scale, and that are merged


def split_off_far(points: Points, centers: Floats) -> tuple[Points, Points] | None:
    """The near rows and the far ones, if these have drawn one of the `centers` to them."""
    # A sample may favour far rows, so the bulk is that of rows drawn by their weight.
    totals, count = points.weights.cumsum(), min(len(points), _MOST_ROWS)
    drawn = totals.searchsorted((np.arange(count) + 0.5) * totals[-1] / count)
    if points.sparse or not (bulk := bulk_of(points.rows[drawn])):
        return None
    middle, limit = bulk[0], FAR**2 * bulk[1]
    is_far = distances_to(points.rows, middle) > limit
    if not is_far.any() or distances_to(centers, middle).max() <= limit:
        return None
    return points.take(~is_far), points.take(is_far)


def k_with(far: Points, clusters: Points) -> int:
    """The least k at which k-means on all rows keeps apart the `clusters` of the near ones.

    It spends centers on the `far` rows for as long as that saves more than a merger costs.
    """
    far = coreset(far, _MOST_ROWS, np.random.default_rng(0))[0]
    means = np.r_[clusters.rows, far.rows]
    tree = merge_tree(squared_distances(means, means), np.r_[clusters.weights, far.weights])
    holds_cluster = [node < len(clusters) for node in range(len(means))]
    for merger, (a, b) in enumerate(tree[:, :2].astype(np.intp).tolist()):
        if holds_cluster[a] and holds_cluster[b]:
            return len(means) - merger
        holds_cluster.append(holds_cluster[a] or holds_cluster[b])
    return 1
